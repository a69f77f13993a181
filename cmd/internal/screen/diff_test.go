package screen

import (
	"testing"

	"toolctl/definitions"
)

func TestQuestionNamesALabelOnlyIfItSaysMoreThanTheID(t *testing.T) {
	got := OnSubjects([]*definitions.Entity{{Type: "visit", ID: "1", Label: "1"}, {Type: "patient", ID: "2", Label: "Ada"}})
	if want := " on visit 1 and patient 2 (Ada)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
