package validation

import (
	"encoding/json"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"toolctl/definitions"
)

// Unknown stands where no value can be known, such as a secret or an ID. It is printed as it is, in capitals.
type Unknown string

// UnknownFor returns the Unknown for a value of that name.
func UnknownFor(name string) Unknown { return Unknown(strings.ToUpper(name)) }

// Sample returns a small value that passes the definition, with an Unknown for each part that cannot be made up.
func Sample(v *definitions.Value) any { return sample(v, maxSampled) }

// sample shares room for items among nested lists, whose sizes multiply.
func sample(v *definitions.Value, room int) any {
	switch {
	case v.Secret, v.IsEntity():
		return UnknownFor(v.Name)
	case len(v.Examples) > 0 && !v.Contains((*definitions.Value).IsSecret):
		return v.Examples[0]
	case len(v.Choices) > 0:
		return v.Choices[0]
	case v.Type == definitions.TypeList:
		return sampleList(v, room)
	case v.Type == definitions.TypeMap:
		return sampleMap(v, room)
	}
	bare := *v
	bare.Locked = false
	checker := Compile(&bare, View{})
	for _, candidate := range candidates(v) {
		if accepted, err := checker.accept(candidate); err == nil && accepted != nil {
			return accepted
		}
	}
	return UnknownFor(v.Name)
}

// maxSampled bounds the size of a sample, whatever the least that a definition allows.
const maxSampled = 200

func sampleList(v *definitions.Value, room int) any {
	if v.Count.Max == "0" || size(v.Count.Min) == 0 && v.Contains((*definitions.Value).IsEntity) {
		return []any{}
	}
	count := max(size(v.Count.Min), 1)
	if count > room {
		return UnknownFor(v.Name)
	}
	return slices.Repeat([]any{sample(v.Items, room/count)}, count)
}

func sampleMap(v *definitions.Value, room int) any {
	members := map[string]any{}
	for _, member := range v.Properties {
		if member.Required() {
			members[member.Name] = sample(member, room)
		}
	}
	least := min(size(v.Count.Min), maxSampled)
	for _, member := range v.Properties {
		if len(members) < least && !member.Required() && !member.Locked && !member.IsEntity() {
			members[member.Name] = sample(member, room)
		}
	}
	for v.Properties == nil && len(members) < least {
		members[fmt.Sprint("key", len(members)+1)] = "value"
	}
	return members
}

func candidates(v *definitions.Value) []any {
	if v.Type.IsNumber() {
		low, _ := v.Range.Min.Float64()
		high, _ := v.Range.Max.Float64()
		return []any{json.Number("1"), string(v.Range.Min), string(v.Range.Max), fmt.Sprint(int64(low) + 1), fmt.Sprint(int64(high) - 1)}
	}
	typical := map[definitions.Type]string{
		definitions.TypeBoolean: "true", definitions.TypeDecimal: "1.50", definitions.TypeEmail: "user@example.com",
		definitions.TypeURI: "https://example.com", definitions.TypeDate: "2025-01-31", definitions.TypeDatetime: "2025-01-31T09:00:00Z",
		definitions.TypePath: ".",
	}
	least := min(size(v.Length.Min), maxSampled)
	all := []any{"example", strings.Repeat("x", max(least, 1)), strings.Repeat("1", max(least, 1))}
	if text, ok := typical[v.Type]; ok {
		all = append([]any{text}, all...)
	}
	if pattern, err := syntax.Parse(v.Pattern, syntax.Perl); err == nil {
		all = append(all, matching(pattern, 1), matching(pattern, least))
	}
	return all
}

// matching returns text that the pattern is likely to match, taking each open repetition that many times.
func matching(pattern *syntax.Regexp, times int) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, plain := range "a1A" {
			for i := 0; i < len(pattern.Rune); i += 2 {
				if pattern.Rune[i] <= plain && plain <= pattern.Rune[i+1] {
					return string(plain)
				}
			}
		}
		return string(pattern.Rune[:min(len(pattern.Rune), 1)])
	case syntax.OpCapture, syntax.OpAlternate:
		return matching(pattern.Sub[0], times)
	case syntax.OpStar, syntax.OpPlus:
		return strings.Repeat(matching(pattern.Sub[0], 1), times)
	case syntax.OpRepeat:
		return strings.Repeat(matching(pattern.Sub[0], 1), pattern.Min)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range pattern.Sub {
			text.WriteString(matching(part, times))
		}
		return text.String()
	}
	return ""
}
