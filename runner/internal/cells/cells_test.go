package cells

import (
	"cmp"
	"testing"
	"toolctl/definitions"
)

func TestRead(t *testing.T) {
	comma, point := Format{DecimalComma: new(true)}, Format{DecimalComma: new(false)}
	dmy, mdy := Format{Dates: DayFirst}, Format{Dates: MonthFirst}
	const refused = "refused" // for the row alone; a flag stands for the whole file
	for _, c := range []struct {
		format     Format
		as         definitions.Type
		text, want string
	}{
		{as: "boolean", text: "t", want: "true"}, {as: "boolean", text: " F ", want: "false"}, {as: "boolean", text: "maybe", want: "maybe"},
		{as: "string", text: " 00420 ", want: " 00420 "}, {as: "string", text: "03/04/2025", want: "03/04/2025"},

		{as: "integer", text: "00420", want: "420"}, {as: "integer", text: " +7\u00a0", want: "7"}, {as: "integer", text: "−7", want: "-7"},
		{as: "integer", text: "1,234,567", want: "1234567"}, {as: "integer", text: "1 234", want: "1234"}, {as: "integer", text: "12 34", want: "12 34"},
		{as: "integer", text: "4.00638E+15", want: refused}, {as: "integer", text: "1e3", want: refused}, {as: "integer", text: "$5", want: "$5"},
		{as: "float", text: ".5", want: "0.5"}, {as: "float", text: "1.5E-07", want: "1.5e-07"}, {as: "float", text: "NaN", want: "NaN"},
		{as: "float", text: "-0", want: "-0"}, {as: "float", text: "-", want: "-"}, {as: "float", text: "1.234", want: "1.234"},
		{as: "decimal", text: "1,234.50", want: "1234.50"}, {as: "decimal", text: "1'234.50", want: "1234.50"},
		{as: "decimal", text: "1E-05", want: "0.00001"}, {as: "decimal", text: "1.23457E+11", want: refused},
		{as: "float", text: "1,5", want: "--decimal-comma"}, {as: "float", text: "1,234", want: "--decimal-comma"},
		{as: "float", text: "1.234,5", want: "--decimal-comma"}, {as: "float", text: "0,123", want: "--decimal-comma"},
		{comma, "float", "1,5", "1.5"}, {comma, "float", "1.234,5", "1234.5"}, {comma, "integer", "1.234", "1234"}, {comma, "float", "1.5", "--decimal-comma"},
		{point, "integer", "1,234", "1234"}, {point, "float", "1,5", "--decimal-comma"},

		{as: "date", text: "2024/03/01", want: "2024-03-01"}, {as: "date", text: "01.03.2024", want: "2024-03-01"},
		{as: "date", text: "1 Mar 2024", want: "2024-03-01"}, {as: "date", text: "Mar 1, 2024", want: "2024-03-01"},
		{as: "date", text: "1-SEPT-2024", want: "2024-09-01"}, {as: "date", text: "2024-3-1 00:00:00", want: "2024-03-01"},
		{as: "date", text: "13/04/2025", want: "2025-04-13"}, {as: "date", text: "4/13/2025", want: "2025-04-13"}, {as: "date", text: "4/4/2025", want: "2025-04-04"},
		{as: "date", text: "03/04/2025", want: "--dates"}, {as: "date", text: "03-04-2025", want: "--dates"},
		{dmy, "date", "03/04/2025", "2025-04-03"}, {mdy, "date", "03/04/2025", "2025-03-04"},
		{dmy, "date", "04/13/2025", "--dates"}, {mdy, "date", "13/04/2025", "--dates"}, {dmy, "date", "03/04/25", refused},
		{as: "date", text: "2024-03-01 10:00", want: refused}, {as: "date", text: "30.02.2024", want: "30.02.2024"},
		{as: "date", text: "45352", want: "45352"}, {as: "date", text: "0000-00-00", want: "0000-00-00"}, {as: "date", text: "0044-03-15 BC", want: "0044-03-15 BC"},
		{as: "datetime", text: "2024-03-01 10:00:00", want: "2024-03-01T10:00:00"}, {as: "datetime", text: "2024-03-01 10:00:00.25+00", want: "2024-03-01T10:00:00.25Z"},
		{as: "datetime", text: "2024-03-01T10:00:00-03:30", want: "2024-03-01T10:00:00-03:30"}, {as: "datetime", text: "1 Mar 2024 1:05 PM UTC", want: "2024-03-01T13:05:00Z"},
		{as: "datetime", text: "1880-01-01 00:00:00+00:53:28", want: "1879-12-31T23:06:32Z"}, {mdy, "datetime", "3/1/2024 9:05", "2024-03-01T09:05:00"},
		{as: "datetime", text: "2024-03-01 10:00 EST", want: "2024-03-01 10:00 EST"}, {as: "datetime", text: "2024-03-01 25:00", want: "2024-03-01 25:00"},
	} {
		got, fault := c.format.Read(c.as, c.text)
		if fault != nil {
			got = cmp.Or(fault.Flag, refused)
		}
		if got != c.want {
			t.Errorf("the %s %q, with %+v: got %q, want %q", c.as, c.text, c.format, got, c.want)
		}
	}
}
