package source

import "iter"

// Filter yields the items that keep wants, and any error.
func Filter[T any](items iter.Seq2[T, error], keep func(T) bool) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for item, err := range items {
			if (err != nil || keep(item)) && !yield(item, err) {
				return
			}
		}
	}
}

// Map yields what convert makes of each item, and any error.
func Map[From, To any](items iter.Seq2[From, error], convert func(From) To) iter.Seq2[To, error] {
	return func(yield func(To, error) bool) {
		for item, err := range items {
			var converted To
			if err == nil {
				converted = convert(item)
			}
			if !yield(converted, err) {
				return
			}
		}
	}
}
