// Package database owns connections and transactions. What differs between databases is behind Dialect.
package database

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"toolctl/definitions"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

const maxConnections = 8

// Config says where a database is.
type Config struct {
	Name     string // the source's
	Title    string // what messages call it, such as "the store"
	Setting  string // the setting that holds Location
	Location string // may hold ${VAR}
	Username string // with Password, in place of those in Location; both may hold ${VAR}
	Password string
	Timezone string  // in place of the database's own; may hold ${VAR}
	Root     string  // where a relative path starts
	Format   *Format // nil for a database that is not toolctl's own

	Variables definitions.Variables

	// The rest is for capturing the rows of a source.
	ScanLimit   int64
	EntityTypes func() (types []*definitions.EntityType, all bool)
	// OwnsStore says that the history is in a file of the project, and so moves with it.
	OwnsStore bool
}

// DB is a database that is connected to on first use. It is safe for concurrent use.
type DB struct {
	config     Config
	newDialect func(Config) (Dialect, error)
	writer     *semaphore.Weighted // queues this process's writers to an embedded database, so that they do not poll

	mutex sync.Mutex
	pool  *pool
}

// pool holds the connections to a database, and what is known about it.
type pool struct {
	*sql.DB
	config        Config
	second        secondPool
	dialect       Dialect
	traits        Traits
	address       func() string
	tables        sync.Map // name to checkedTable
	formatChecked atomic.Bool
	ownLockLimit  atomic.Pointer[time.Duration]
}

// New opens nothing.
func New(config Config, newDialect func(Config) (Dialect, error)) *DB {
	return &DB{config: config, newDialect: newDialect, writer: semaphore.NewWeighted(1)}
}

// IsEmbedded reports whether the database runs in this process. It connects to nothing.
func (db *DB) IsEmbedded() bool {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	if db.pool != nil {
		return db.pool.traits.Embedded
	}
	dialect, err := db.newDialect(db.config)
	return err == nil && dialect.Traits().Embedded
}

// Locate is Conn.Database, as far as that is known without a connection. Only an embedded database has its identity.
func (db *DB) Locate() (source.Database, error) {
	if db.config.Format != nil {
		return source.Database{Address: StoreAddress}, nil
	}
	dialect, err := db.newDialect(db.config)
	if err != nil {
		return source.Database{}, err
	}
	database := source.Database{Source: db.config.Name, Address: dialect.Address()}
	if dialect.Traits().Embedded {
		database.Identity, err = dialect.Identity(context.Background(), nil)
	}
	return database, err
}

// Address is Connector.Address.
func (c *Conn) Address() string { return c.pool.address() }

// Check connects, and reads enough to show that the database can be used.
func (db *DB) Check(ctx context.Context) error {
	return db.Read(ctx, func(c *Conn) error {
		_, err := c.Catalog().TableNames(ctx, c)
		return err
	})
}

// Close ends the connections. A later use connects again.
func (db *DB) Close() error {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	if db.pool == nil {
		return nil
	}
	closing := db.pool
	db.pool = nil
	return closing.Close()
}

// checkOut returns a connection, which the caller must release. With create, it makes a database that is missing.
// Without, it fails if the database lacks its Format.
func (db *DB) checkOut(ctx context.Context, create bool) (*Conn, error) {
	pool, err := db.openPool(create)
	if err != nil {
		return nil, err
	}
	c, err := pool.liveConn(ctx, db.lockWait(ctx))
	if err != nil || create || db.config.Format == nil || pool.formatChecked.Load() {
		return c, err
	}
	if err := db.config.Format.check(ctx, c); err != nil {
		c.release()
		return nil, err
	}
	pool.formatChecked.Store(true)
	return c, nil
}

func (db *DB) openPool(create bool) (*pool, error) {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	if db.pool != nil {
		if !db.pool.dialect.Moved() {
			return db.pool, nil
		}
		_ = db.pool.Close() // what it was connected to is gone
		db.pool = nil
	}
	dialect, err := db.newDialect(db.config)
	if err != nil {
		return nil, err
	}
	db.pool, err = newPool(db.config, dialect, create)
	return db.pool, err
}

func newPool(config Config, dialect Dialect, create bool) (*pool, error) {
	connections, err := dialect.Open(create)
	if err != nil {
		return nil, err
	}
	connections.SetMaxOpenConns(maxConnections)
	connections.SetMaxIdleConns(maxConnections)
	return &pool{DB: connections, config: config, dialect: dialect, traits: dialect.Traits(), address: sync.OnceValue(dialect.Address)}, nil
}

// liveConn passes over the connections that died while idle.
func (p *pool) liveConn(ctx context.Context, wait *LockWait) (*Conn, error) {
	for range maxConnections + 1 {
		c, err := p.conn(ctx, wait)
		if err != nil {
			return nil, err
		}
		if c.cancel, err = p.dialect.Ping(ctx, c); err == nil {
			return c, nil
		}
		c.discard = true
		c.release()
	}
	return nil, Unavailable("Cannot use %s: the server ends every connection at once. Check its log.", p.dialect.Title())
}

func (p *pool) conn(ctx context.Context, wait *LockWait) (*Conn, error) {
	c := &Conn{
		pool: p, lockWait: wait, prepared: map[string]*sql.Stmt{}, names: map[string]namedStatement{}, tables: map[string]*schema.Table{},
		dueSequences: map[*schema.Sequence]int64{},
	}
	return c, c.withLockRetry(ctx, func() (err error) {
		c.SQL, err = p.Conn(ctx)
		return err
	})
}
