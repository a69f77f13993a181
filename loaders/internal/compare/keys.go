package compare

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// KeySet is keys that one statement looks up. It hands each entity that comes back to the key that it is for.
type KeySet struct {
	Keys   []source.Key
	Fields []string // nil for IDs
	// Found has the entity of each key, or none.
	Found []source.Locked

	types  []definitions.Type
	places map[string]int
}

// NewKeySet takes the first keys, up to one that has other fields or may be for the same entity as an earlier one.
func NewKeySet(keys []source.Key, declared definitions.Values) *KeySet {
	s := &KeySet{Fields: slices.Sorted(maps.Keys(keys[0].Values)), places: make(map[string]int, len(keys))}
	for _, field := range s.Fields {
		s.types = append(s.types, declared.AsMap().Member(field).Type)
	}
	for i, key := range keys {
		if len(key.Values) != len(s.Fields) || slices.ContainsFunc(s.Fields, func(field string) bool { return key.Values[field] == nil }) {
			break
		}
		name := s.name(key.ID, key.Values)
		if _, repeats := s.places[name]; repeats {
			break
		}
		s.places[name] = i
	}
	s.Keys, s.Found = keys[:len(s.places)], make([]source.Locked, len(s.places))
	return s
}

// name ignores case, accents and trailing spaces in a field, as its collation may.
func (s *KeySet) name(id string, fields map[string]any) string {
	if s.Fields == nil {
		return id
	}
	var name []byte
	for i, field := range s.Fields {
		value := fields[field]
		if text, isText := value.(string); isText && IsPlainText(s.types[i]) {
			value = Fold(strings.Map(dropAccent, norm.NFD.String(strings.TrimRight(text, " "))))
		}
		name = appendRank(name, value, s.types[i])
	}
	return string(name)
}

func dropAccent(char rune) rune {
	if char > unicode.MaxASCII && unicode.Is(unicode.Mn, char) {
		return -1
	}
	return char
}

// Add passes over an entity that has none of the IDs. It fails for one that only the database could assign, or that is the
// second for its key.
func (s *KeySet) Add(found source.Locked) error {
	place, isWanted := s.places[s.name(found.Entity.ID, found.Entity.Fields)]
	if !isWanted && s.Fields == nil {
		return nil
	} else if !isWanted || s.Found[place].Entity != nil || found.Entity.IsNew() {
		return errors.New("The keys do not each lead to one entity.")
	}
	s.Found[place] = found
	return nil
}
