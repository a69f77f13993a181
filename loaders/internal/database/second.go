package database

import (
	"context"
	"sync"
	"time"

	"toolctl/loaders/source"
)

const (
	// maxSecondWait bounds the wait for a second connection. The first may be the only one that a server or a pooler has.
	maxSecondWait = 5 * time.Second
	// secondRetryAfter keeps each transaction of a batch from waiting that long.
	secondRetryAfter = time.Minute
)

// ErrNoSecondConnection says that a server has none to spare.
const ErrNoSecondConnection source.Sentinel = "The server has no second connection."

// secondPool is apart from the first, all of whose connections may be in transactions that need a second.
type secondPool struct {
	mutex    sync.Mutex
	pool     *pool
	failedAt time.Time
}

// Second returns another connection to the same server, which sees rows as they were before this one's transaction. It
// is in a read-only transaction until done is called.
func (c *Conn) Second(ctx context.Context, setup string) (second *Conn, done func(), err error) {
	p, err := c.pool.second.open(c.pool)
	if err != nil {
		return nil, nil, err
	}
	waiting, stop := context.WithTimeout(ctx, maxSecondWait)
	defer stop()
	if second, err = p.liveConn(waiting, nil); err == nil {
		done = func() {
			second.discard = second.discard || second.CleanUp(ctx, "ROLLBACK") != nil
			second.release()
		}
		if err = second.Exec(waiting, p.traits.Begin+p.traits.Isolation+" READ ONLY"+p.traits.Setup+"; "+setup); err == nil {
			return second, done, nil
		}
		second.discard = true
		done()
	}
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	c.pool.second.mutex.Lock()
	defer c.pool.second.mutex.Unlock()
	c.pool.second.failedAt = time.Now()
	return nil, nil, ErrNoSecondConnection
}

func (s *secondPool) open(first *pool) (*pool, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if time.Since(s.failedAt) < secondRetryAfter {
		return nil, ErrNoSecondConnection
	} else if s.pool != nil {
		return s.pool, nil
	}
	var err error
	s.pool, err = newPool(first.config, first.dialect, false)
	return s.pool, err
}

// Close ends the connections of both pools.
func (p *pool) Close() error {
	p.second.mutex.Lock()
	defer p.second.mutex.Unlock()
	if p.second.pool != nil {
		_ = p.second.pool.Close() // they only read
	}
	return p.DB.Close()
}
