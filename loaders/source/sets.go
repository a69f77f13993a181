package source

import (
	"context"
	"errors"
)

// InSets has write do items in order, some at a time, for as long as proceed holds, and returns how many were done.
// Write returns how many at the start of its set it has done. A set that fails does not say which item is at fault, so
// it is halved until that one stands alone. Sets then grow again.
func InSets[T any](items []T, most int, proceed func() bool, write func(set []T) (done int, err error)) (done int) {
	for size := most; done < len(items) && proceed(); {
		set := items[done:min(done+size, len(items))]
		count, err := write(set)
		done += count
		switch {
		case err == nil:
			size = min(2*size, most)
		case errors.Is(err, errors.ErrUnsupported):
			size, most = 1, 1
		case errors.Is(err, context.DeadlineExceeded), errors.As(err, new(*LockTimeout)): // each half would wait as long
			size = 1
		default:
			size = max(len(set)/2, 1)
		}
	}
	return done
}
