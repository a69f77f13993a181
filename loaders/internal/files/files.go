// Package files loads config entities, each from a YAML or JSON file of its own.
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"
	"toolctl/loaders/source"
)

// repository reads the files that one pattern matches.
type repository struct {
	entityType     *definitions.EntityType
	folder, shown  string   // the pattern's folder, as a full path and as messages show it
	prefix, suffix string   // what stands around the ID in a file's name
	hiddenFound    sync.Map // the names in `hidden` that some file is known to have
}

// New returns the repository of a type that has Files.
func New(root string, t *definitions.EntityType) source.Repository {
	r := &repository{entityType: t, shown: filepath.Dir(t.Files)}
	r.folder = r.shown
	if !filepath.IsAbs(r.folder) {
		r.folder = filepath.Join(root, r.folder)
	}
	r.prefix, r.suffix, _ = strings.Cut(filepath.Base(t.Files), "*")
	return r
}

// ids lists the IDs in order. They come from the folder's entries, so no ID can lead out of it.
func (r *repository) ids() ([]string, error) {
	entries, err := os.ReadDir(r.folder)
	if err != nil {
		return nil, &source.Unavailable{Message: fmt.Sprintf("The folder '%s', which holds the entities of type %s, cannot be read: %v.",
			r.shown, r.entityType.ID, definitions.WithoutPath(err))}
	}
	var ids []string
	for _, entry := range entries {
		rest, starts := strings.CutPrefix(entry.Name(), r.prefix)
		id, ends := strings.CutSuffix(rest, r.suffix)
		if starts && ends && id != "" && !entry.IsDir() && (r.prefix != "" || id[0] != '.') {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// Load reads the file that has this ID in its name.
func (r *repository) Load(_ context.Context, id string) (*definitions.Entity, error) {
	ids, err := r.ids()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(ids, id) {
		return nil, source.ErrNotFound
	}
	return r.read(id)
}

func (r *repository) read(id string) (*definitions.Entity, error) {
	fields, err := r.readFields(id)
	if err != nil {
		return nil, err
	}
	t := r.entityType
	if err := r.checkHidden(fields); err != nil {
		return nil, err
	}
	for _, hidden := range t.Hidden {
		delete(fields, hidden)
	}
	uuid, _ := fields["uuid"].(string)
	return &definitions.Entity{Type: t.ID, Bundle: t.ID, ID: id, UUID: uuid, Label: t.LabelOf(id, fields), Config: true, Fields: fields}, nil
}

// checkHidden refuses to show a key that `hidden` seems to misspell: one close to a name there which no file has.
func (r *repository) checkHidden(fields map[string]any) error {
	t := r.entityType
	for _, hidden := range t.Hidden {
		if _, found := r.hiddenFound.Load(hidden); found {
			continue
		}
		near := suggest.Nearest(hidden, slices.Sorted(maps.Keys(fields)))
		if len(near) == 0 || slices.Contains(t.Hidden, near[0]) {
			continue
		}
		ids, _ := r.ids() // the caller has just listed them
		hasIt := func(id string) bool {
			others, _ := r.readFields(id)
			_, has := others[hidden]
			return has
		}
		if !slices.ContainsFunc(ids, hasIt) {
			return t.Keys["hidden"].Errorf("No file has the top-level key '%s', so it hides nothing. Did you mean '%s'?", hidden, near[0])
		}
		r.hiddenFound.Store(hidden, true)
	}
	return nil
}

func (r *repository) readFields(id string) (map[string]any, error) {
	name := r.prefix + id + r.suffix
	at := definitions.Position{File: filepath.ToSlash(filepath.Join(r.shown, name))}
	value, err := parse(filepath.Join(r.folder, name), at.File)
	fields, isMap := value.(map[string]any)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, source.ErrNotFound
	case definitions.Mistakes(err) != nil:
		return nil, err
	case err != nil:
		return nil, at.Errorf("The file cannot be read: %v.", definitions.WithoutPath(err))
	case value == nil:
		fields = map[string]any{}
	case !isMap:
		return nil, at.Errorf("A config entity's file must hold a map of fields.")
	}
	return fields, nil
}

func parse(path, shown string) (any, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := definitions.ReadText(file, definitions.MaxInputBytes)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(path), ".json") {
		return jsonvalue.ParseStored(text)
	}
	document, err := definitions.ParseYAML(shown, text)
	if err != nil {
		return nil, err
	}
	return document.As(&definitions.Value{Type: definitions.TypeAny}), nil
}

// Bundles returns the type's one bundle.
func (r *repository) Bundles(context.Context) ([]definitions.Bundle, error) {
	return []definitions.Bundle{{ID: r.entityType.ID, Label: r.entityType.Label}}, nil
}

func (r *repository) Write(context.Context, source.Write) (before, after *definitions.Entity, err error) {
	return nil, nil, &source.Denied{Message: "Config entities are read-only. Edit the file in '" + r.shown + "'."}
}
