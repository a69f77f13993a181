package drupaltest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"toolctl/definitions/jsonvalue"

	"github.com/google/uuid"
)

// aliasType is the resource type of URL aliases, which every site has.
const aliasType = "path_alias--path_alias"

func aliasBundle() Bundle {
	return Bundle{Type: aliasType, Key: "id", Attributes: map[string]any{"alias": nil, "path": nil, "langcode": nil}}
}

// saveAlias changes the alias whose pid is given, and otherwise makes another. Like Drupal, it checks nothing.
func (s *Server) saveAlias(owner *record, path map[string]any) {
	i := slices.IndexFunc(s.records, func(r *record) bool {
		return r.Type == aliasType && jsonvalue.AsText(r.fields[r.key()]) == jsonvalue.AsText(path["pid"])
	})
	alias, _ := path["alias"].(string)
	if alias == "" {
		if i >= 0 {
			s.records = slices.Delete(s.records, i, i+1)
		}
		path["alias"], path["pid"] = nil, nil
		return
	}
	if i < 0 {
		made := &record{Bundle: aliasBundle(), uuid: uuid.NewString()}
		made.fields = map[string]any{
			made.key(): number(s.nextID(aliasType)), "langcode": cmp.Or(owner.fields["langcode"], any("und")),
			"path": fmt.Sprintf("/%s/%s", strings.ReplaceAll(owner.entityType(), "_", "/"), owner.fields[owner.key()]),
		}
		i, s.records = len(s.records), append(s.records, made)
	}
	saved := s.records[i]
	saved.fields["alias"] = strings.TrimRight(strings.TrimSpace(alias), `\/`)
	path["alias"], path["pid"], path["langcode"] = saved.fields["alias"], saved.fields[saved.key()], saved.fields["langcode"]
}

// Aliases returns every URL alias of the site, in order.
func (s *Server) Aliases() (aliases []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, r := range s.records {
		if r.Type == aliasType {
			aliases = append(aliases, jsonvalue.AsText(r.fields["alias"]))
		}
	}
	slices.Sort(aliases)
	return aliases
}
