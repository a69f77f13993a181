package source

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestInSets(t *testing.T) {
	for name, test := range map[string]struct {
		bad  []int
		err  error
		want string // the sizes of the sets that are tried
	}{
		"all is well":          {nil, nil, "[8 4]"},
		"one item is at fault": {[]int{5}, errors.New("refused"), "[8 4 8 4 2 1 2 1 1 2 3]"},
		"every item is":        {[]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, errors.New("refused"), "[8 4 2 1 1 1 1 1 1 1 1 1 1 1 1]"},
		"sets are of no use":   {[]int{0}, errors.ErrUnsupported, "[8 1 1 1 1 1 1 1 1 1 1 1 1]"},
		"a lock is held":       {[]int{0}, &LockTimeout{}, "[8 1 1 2 4 4]"},
	} {
		items := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
		var sizes, done []int
		count := InSets(items, 8, func() bool { return true }, func(set []int) (int, error) {
			sizes = append(sizes, len(set))
			var err error
			if slices.ContainsFunc(set, func(item int) bool { return slices.Contains(test.bad, item) }) {
				err = test.err
			}
			if err != nil && len(set) > 1 {
				return 0, err
			}
			done = append(done, set...)
			return len(set), err
		})
		if fmt.Sprint(sizes) != test.want || count != len(items) || !slices.Equal(done, items) {
			t.Errorf("%s: tried %v and did %v, want %s", name, sizes, done, test.want)
		}
	}
}
