package runner

import (
	"slices"

	"toolctl/runner/internal/job"
)

// Columns returns the order of the members of an output's maps, where the tool has one that it does not declare.
func (r *Result) Columns(output string) []string { return r.columns[output] }

// inheritColumns gives each output the order of the latest result of a step that has all its members.
func inheritColumns(outputs map[string]any, orders [][]string) job.Columns {
	columns := job.Columns{}
	for name, value := range outputs {
		if rows, isList := value.([]any); isList && len(rows) > 0 {
			value = rows[0]
		}
		row, _ := value.(map[string]any)
		for _, order := range orders {
			if len(row) > 0 && hasOnly(row, order) {
				columns[name] = order
			}
		}
	}
	return columns
}

func hasOnly(row map[string]any, columns []string) bool {
	for name := range row {
		if !slices.Contains(columns, name) {
			return false
		}
	}
	return true
}
