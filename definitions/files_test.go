package definitions

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"toolctl/definitions/jsonvalue"
)

// ReadAsEveryKind reads text as settings, as an entity type and as a manifest. It returns the values of each
// reading that had no mistake, and the errors of the others.
func ReadAsEveryKind(text []byte) (sound []Values, errs []error) {
	p := &Project{Settings: &Settings{Sources: map[string]Source{"db": {URL: "${URL}"}}}}
	if _, err := parseSettings(text); err != nil {
		errs = append(errs, err)
	}
	if t, err := p.parseEntityType("node", "node.yaml", text); err != nil {
		errs = append(errs, err)
	} else {
		sound = append(sound, t.Fields)
		for _, bundle := range t.Bundles {
			sound = append(sound, bundle.Fields)
		}
	}
	t, err := readManifest(p, string(text))
	if err != nil {
		return sound, append(errs, err)
	}
	return append(sound, t.Inputs, t.Outputs), errs
}

func readManifest(p *Project, text string) (*Tool, error) {
	return p.parseTool("t", "t.yaml", []byte(text), func(id string) (*Tool, error) {
		if id != "other" {
			return nil, fs.ErrNotExist
		}
		return newTool(id), nil
	})
}

func TestNoLineEndingShowsASecretDefault(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r", "\u0085", "\u2028"} {
		_, err := readManifest(&Project{}, "labl: x"+ending+"inputs:"+ending+" a: {type: string, secret: true, default: hunter2}")
		for _, mistake := range Mistakes(err) {
			if strings.Contains(mistake.Position.Text, "hunter2") {
				t.Errorf("%q: %v shows the secret", ending, mistake)
			}
		}
	}
}

func TestManyMistakesMakeAReportInProportion(t *testing.T) {
	var inputs, unknown, optional strings.Builder
	for i := range 300 {
		fmt.Fprintf(&inputs, "a%d: {type: text, required: false},", i)
		fmt.Fprintf(&unknown, "{{inputs.b%d}}", i)
		fmt.Fprintf(&optional, "{{inputs.a%d}}", i)
	}
	text := fmt.Sprintf("{inputs: {%s}, message: '%s', run: {command: [echo, '%s']}}", &inputs, &unknown, &optional)
	_, err := readManifest(&Project{}, text)
	size := 0
	for _, mistake := range Mistakes(err) {
		size += len(mistake.Message) + len(mistake.Position.Text)
	}
	if size > 5*len(text) {
		t.Errorf("%d bytes got a report of %d", len(text), size)
	}
}

func TestAliasesAreHeldToTheLimitsWithoutBeingCopied(t *testing.T) {
	bomb := "- &a0 []\n"
	for i := range 30 {
		bomb += fmt.Sprintf("- &a%d [*a%d, *a%d]\n", i+1, i, i)
	}
	nested := func(inner string) string { return strings.Repeat("[", 40) + inner + strings.Repeat("]", 40) }
	for text, limit := range map[string]jsonvalue.LimitError{
		bomb:         ErrTooLarge,
		"&a {x: *a}": jsonvalue.ErrTooDeep,
		"- &a " + nested("") + "\n- " + nested("*a"): jsonvalue.ErrTooDeep,
	} {
		var err error
		allocations := testing.AllocsPerRun(1, func() { _, err = ParseYAML("f", []byte(text)) })
		if err == nil || !strings.Contains(err.Error(), string(limit)) || allocations > 10_000 {
			t.Errorf("%.20q: got %v after %v allocations", text, err, allocations)
		}
	}
}
