package source

import "iter"

// Ahead yields what a sequence does. Another goroutine makes each item while the one before is in use, and has ended by the time
// the loop has.
func Ahead[T any](items iter.Seq2[T, error]) iter.Seq2[T, error] {
	type made struct {
		item T
		err  error
	}
	return func(yield func(T, error) bool) {
		ready, stop := make(chan made), make(chan struct{})
		go func() {
			defer close(ready)
			for item, err := range items {
				select {
				case ready <- made{item, err}:
				case <-stop:
					return
				}
			}
		}()
		defer func() {
			for close(stop); ; {
				if _, more := <-ready; !more {
					return
				}
			}
		}()
		for next := range ready {
			if !yield(next.item, next.err) {
				return
			}
		}
	}
}
