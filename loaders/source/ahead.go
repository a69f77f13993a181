package source

import "iter"

// Ahead yields what a sequence does. Another goroutine makes each item while the one before is in use, unless that takes many
// bytes by its size. It has ended by the time the loop has.
func Ahead[T any](items iter.Seq2[T, error], size func(T) int) iter.Seq2[T, error] {
	const maxBytes = 4 << 20
	type made struct {
		item T
		err  error
	}
	return func(yield func(T, error) bool) {
		ready, proceed := make(chan made, 1), make(chan bool)
		go func() {
			defer close(ready)
			for item, err := range items {
				if ready <- (made{item, err}); !<-proceed {
					return
				}
			}
		}()
		defer func() {
			close(proceed)
			for range ready { //nolint:revive // it only waits
			}
		}()
		for next := range ready {
			isLarge := next.err != nil || size(next.item) > maxBytes
			if !isLarge {
				proceed <- true
			}
			if !yield(next.item, next.err) {
				return
			} else if isLarge {
				proceed <- true
			}
		}
	}
}

// LastSize is a size for Ahead, of changes that were gathered until they were too large. Only the last can then be wide.
func LastSize(changes []Change) int {
	if len(changes) == 0 {
		return 0
	}
	return changes[len(changes)-1].Size()
}
