package revision

import (
	"testing"
	"toolctl/definitions"
	"toolctl/runner/internal/cells"
)

func exportOf(t *testing.T, text string) Revision {
	var b builder
	b.start("7")
	b.add(hashName("other"), nil, "")
	b.add(hashName("field"), &text, text)
	r, ok := Parse(b.finish())
	if !ok || r.ID != "7" || !r.Remembers("field") || r.Remembers("third") {
		t.Fatalf("the revision of %q reads as %+v", text, r)
	}
	return r
}

// These are what LibreOffice saves, and what Excel is known to.
func TestWhatASpreadsheetDoesIsNoEdit(t *testing.T) {
	for exported, saved := range map[string][]string{
		"01234": {"1234"}, "0000": {"0"}, "12.50": {"12.5"}, " 12": {"12"}, ".5": {"0.5"}, "-0": {"0"}, "(5)": {"-5"},
		"1,340": {"1340", "1,34"}, "12e3": {"12000", "1.20E+04"}, "1e-7": {"0.0000001", "1.00E-07", "1E-07"},
		"4006381333931123":    {"4.00638E+15", "4006381333931120", "4.01E+15"},
		"9223372036854775807": {"9.22337203685478E+018", "9223372036854770000"}, "999999999999": {"1E+12"},
		"0.30000000000000004": {"0.3"}, "0.3333333333333333": {"0.333333333333333", "0.333333333"}, "12345678901234.567": {"12345678901234.6"},
		"true": {"TRUE"}, "False": {"FALSE"}, "a\r\nb": {"a\nb"}, "a\nb": {"a\r\nb"}, "Zoë": {"ZoÃ«"}, "Łukasz": {"?ukasz", "Å\u0081ukasz", "Å\uf181ukasz"},
		"2024-02-29": {"2/29/2024", "29.02.2024", "29/02/24"}, "2024-2-9": {"2024-02-09"}, "1 Mar 2024": {"1-Mar-24"},
		"2024-02-29T10:00:00.123456": {"2024-02-29T10:00:00.123"}, "2024-02-29T10:00:00.5": {"2024-02-29T10:00:00.500"},
		"2024-02-29 10:00:37": {"2/29/2024 10:00"}, "03/04/2024": {"3/4/2024", "03/04/24"}, "09:05:00": {"9:05:00"},
		"1-2": {"2-Jan"}, "MARCH1": {"1-Mar"}, "23:00:00": {"11:00:00 PM"}, "23:00": {"11:00:00 PM"}, "50%": {"50.00%"},
	} {
		for _, cell := range saved {
			if !exportOf(t, exported).Unedited("field", cell, definitions.TypeString, cells.Format{}) {
				t.Errorf("%q saved as %q counts as an edit", exported, cell)
			}
		}
	}
}

func TestASmallEditIsAnEdit(t *testing.T) {
	for exported, edits := range map[string][]string{
		"1234": {"01234", "1234.0", " 1234", "1235"}, "01234": {"001234", "1234.00"}, "1.5": {"1.50", "2"}, "0.3333333333333333": {"0.33", "0.4"},
		"4006381333931123": {"4006381333931124", "4006380000000000", "4.00639E+15"}, "1e-12": {"0"},
		"True": {"true"}, "ada": {"Ada", "ada "}, "ZoÃ«": {"Zoë"}, "Zoë": {"Zoé", "Zo?"},
		"3/4/2024": {"4/3/2024", "2024-03-04", "3/4/1924"}, "1 Mar 2024": {"2024-03-01"}, "2024-02-29 10:00:37": {"2024-02-29 10:00:00"},
		"1-2": {"2-1"}, "555-0123-4567": {"555-123-4567"}, "+49301234": {"49301234"},
	} {
		for _, cell := range edits {
			if exportOf(t, exported).Unedited("field", cell, definitions.TypeString, cells.Format{}) {
				t.Errorf("%q edited to %q counts as no edit", exported, cell)
			}
		}
	}
}

func TestZerosAfterThePointShowThatAnAmountWasNotRounded(t *testing.T) {
	for _, c := range []struct {
		exported, cell string
		unedited       bool
	}{
		{"1.50", "1.500", true}, {"12345678901.25", "12345678901", true},
		{"12345678901.25", "12345678901.00", false}, {"123456789.25", "123456789.30", false},
	} {
		if got := exportOf(t, c.exported).Unedited("field", c.cell, definitions.TypeDecimal, cells.Format{}); got != c.unedited {
			t.Errorf("%s saved as %s: unedited is %v", c.exported, c.cell, got)
		}
	}
}

func FuzzRevision(f *testing.F) {
	for _, text := range []string{"", "0", "(", "()", "1e999999999999999999999", "1:", ":1", "Mar", "9.9999999999999999", "1,", "\xff", "1 1 1 1:1"} {
		f.Add(text, 3)
	}
	f.Fuzz(func(t *testing.T, text string, position int) {
		if r := exportOf(t, text); !r.Printed("field", text) || r.Unedited("other", text, definitions.TypeDate, cells.Format{}) {
			t.Errorf("%q is not remembered for its own field alone", text)
		}
		var b builder
		b.start(text)
		whole := b.finish()
		if _, ok := Parse(whole[:uint(position)%uint(len(whole))]); ok {
			t.Errorf("the start of %s passes for a revision", whole)
		}
	})
}
