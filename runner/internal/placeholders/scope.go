// Package placeholders fills templates with the values of a call.
package placeholders

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// Scope holds what placeholders can name: "inputs", and as they become known, "steps" and "outputs".
type Scope map[string]any

// Value returns what a placeholder names, or nil if that is absent.
func (s Scope) Value(p *definitions.Placeholder) any {
	value, _ := validation.Lookup(map[string]any(s), p.Path)
	return value
}

// CheckedValue is Value, with the error of CheckFields.
func (s Scope) CheckedValue(p *definitions.Placeholder) (any, error) {
	return s.Value(p), s.CheckFields(definitions.Template{{Placeholder: p}})
}

// CheckFields returns an error if a template names a field that its entity turns out not to have, or not to show.
func (s Scope) CheckFields(templates ...definitions.Template) error {
	for _, template := range templates {
		for _, p := range template.Placeholders() {
			for i, part := range p.Path {
				owner, _ := validation.Lookup(map[string]any(s), p.Path[:i])
				entity, ok := owner.(*definitions.Entity)
				if !ok || part != "fields" {
					continue
				}
				if err := entities.CheckVisible(entity); err != nil {
					return err
				} else if i+1 == len(p.Path) {
					continue
				}
				field := p.Path[i+1]
				if _, has := entity.Fields[field]; !has {
					return fmt.Errorf("The placeholder %s names the field '%s', which this %s does not have. %s",
						p, field, entity.Type, suggest.Sentence(field, slices.Sorted(maps.Keys(entity.Fields))))
				}
			}
		}
	}
	return nil
}

// Text fills a template, with nothing for an absent value.
func (s Scope) Text(template definitions.Template) string {
	return Fill(template, func(p *definitions.Placeholder) string { return jsonvalue.AsText(s.Value(p)) })
}

// Shown formats a placeholder for people to read: a secret is masked, and an entity is shown by its label.
func (s Scope) Shown(p *definitions.Placeholder) string {
	label := func(entity *definitions.Entity) any { return entity.Label }
	return jsonvalue.AsText(validation.ReplaceEntities(p.Value, validation.Masked(p.Value, s.Value(p)), label))
}

// Fill joins a template's text and what format makes of each placeholder. Nothing is expanded twice.
func Fill(template definitions.Template, format func(*definitions.Placeholder) string) string {
	var text strings.Builder
	for _, segment := range template {
		text.WriteString(segment.Text)
		if segment.Placeholder != nil {
			text.WriteString(format(segment.Placeholder))
		}
	}
	return text.String()
}
