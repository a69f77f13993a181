package program

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/placeholders"
	"toolctl/validation"
)

// argumentList builds a command's arguments, and beside them the same list with its secrets masked.
type argumentList struct {
	scope        placeholders.Scope
	real, masked []string
	pastOptions  bool // the manifest has put a -- before this point
	violations   validation.Violations
}

// binding gives the value of a placeholder within one repetition of a group, and the path to blame for it.
type binding func(*definitions.Placeholder) (value any, path string)

func (l *argumentList) addGroup(group definitions.Group) {
	if group.If != nil && l.scope.Value(group.If) != true {
		return
	}
	var list *definitions.Placeholder
	for _, template := range group.Arguments {
		for _, p := range template.Placeholders() {
			value := l.scope.Value(p)
			if value == nil {
				if !group.Bracketed {
					l.violate(inputPath(p), "The command needs a value here, and it is null or absent.")
				}
				return
			}
			if _, isList := value.([]any); isList && list == nil && (group.Bracketed || template.Alone() != nil) {
				list = p
			}
		}
	}

	whole := func(p *definitions.Placeholder) (any, string) { return l.scope.Value(p), inputPath(p) }
	if list == nil {
		l.addAll(group.Arguments, whole)
		return
	}
	for i, item := range l.scope.Value(list).([]any) {
		l.addAll(group.Arguments, func(p *definitions.Placeholder) (any, string) {
			if slices.Equal(p.Path, list.Path) {
				return item, inputPath(p) + "." + strconv.Itoa(i)
			}
			return whole(p)
		})
	}
}

func (l *argumentList) addAll(templates []definitions.Template, bind binding) {
	for _, template := range templates {
		argument := placeholders.Fill(template, func(p *definitions.Placeholder) string {
			value, _ := bind(p)
			return jsonvalue.AsText(value)
		})
		l.check(template, argument, bind)
		l.real = append(l.real, argument)
		l.masked = append(l.masked, placeholders.Fill(template, func(p *definitions.Placeholder) string {
			if p.Value.Contains((*definitions.Value).IsSecret) {
				return validation.Mask
			}
			value, _ := bind(p)
			return jsonvalue.AsText(value)
		}))
		if text, whole := template.Literal(); whole && text == "--" {
			l.pastOptions = true
		}
	}
}

func (l *argumentList) check(template definitions.Template, argument string, bind binding) {
	if !l.pastOptions && strings.HasPrefix(argument, "-") {
		if path, found := optionMaker(template, bind); found {
			l.violate(path, "Must not start the argument with -, which the program would take for an option.")
		}
	}
	if problem := cannotCarry(argument); problem != "" && template.Placeholders() != nil {
		l.violate(culprit(template, bind), "A command line cannot carry this value: "+problem+". "+useStdin)
	}
}

// optionMaker finds the value that made an argument start with a dash, unless the manifest's author foresaw it.
func optionMaker(template definitions.Template, bind binding) (path string, found bool) {
	for _, segment := range template {
		if segment.Placeholder == nil {
			break
		}
		value, at := bind(segment.Placeholder)
		declared := segment.Placeholder.Value.Leaf()
		if _, isNumber := value.(json.Number); isNumber || declared.Type == definitions.TypeDecimal || declared.Choices != nil {
			return "", false
		}
		path, found = at, true
		if value != "" {
			break
		}
	}
	return path, found
}

func (l *argumentList) violate(path, message string) {
	l.violations = append(l.violations, validation.Violation{Path: path, Message: message})
}

func inputPath(p *definitions.Placeholder) string {
	return strings.TrimPrefix(validation.Path(p.Path).String(), "inputs.")
}
