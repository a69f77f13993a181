package postgres

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
)

// versions reads rows as the transaction has left them, and on a second connection as it found them.
type versions struct {
	first *database.Conn
	// isOwn is the condition, on the first connection, that the transaction wrote a row. endedLately is the condition, on
	// the second, that a row's xmax may be one of the transaction's IDs.
	isOwn, endedLately string
	id                 int64

	second *database.Conn
	done   func()
	failed secondFailed
}

// hasEnded is the condition that some transaction has deleted, updated or locked a row.
const hasEnded = "xmax <> '0'::xid"

// secondFailed is an error of the second connection, as the end of a sentence.
type secondFailed string

func (e secondFailed) Error() string { return string(e) }

// prepare writes the conditions. Each savepoint has an ID of its own, later than the transaction's, and a row that can be seen
// though its ID is in progress is ours. A frozen row may hold any number, and txid_status fails for one in the future.
func (v *versions) prepare(ctx context.Context, counts tableCounts) error {
	rows, err := v.first.Query(ctx, "SELECT id, age((id & 4294967295)::text::xid)::int8 FROM txid_current() AS id")
	if err != nil {
		return err
	}
	ahead := int64(1 << 20)
	for _, table := range counts {
		ahead += table.Total()
	}
	var age int64
	v.id, age = rows[0][0].(int64), rows[0][1].(int64)
	full, unstarted := fmt.Sprintf("%d::int8 - age(xmin)", v.id+age), "(SELECT txid_snapshot_xmax(txid_current_snapshot()))"
	v.isOwn = fmt.Sprintf("CASE WHEN age(xmin) >= %d THEN age(xmin) = %[1]d WHEN %s < %s THEN txid_status(%[2]s) = 'in progress' ELSE %[2]s < %[3]s + %d END",
		age, full, unstarted, ahead)
	v.endedLately = fmt.Sprintf("age(xmax) <= age('%d'::xid)", uint32(v.id))
	return nil
}

// onSecond never waits for long. A lock that it waited for would be held by the first connection, or by one that waits for that.
func (v *versions) onSecond(ctx context.Context, read func(*database.Conn) error) (err error) {
	if v.failed == "" && v.second == nil {
		// A balancer may lead to a replica, which knows nothing of the transaction yet.
		setup := fmt.Sprintf("SET LOCAL lock_timeout = '2s'; SELECT 1 / (NOT pg_is_in_recovery() AND txid_status(%d) = 'in progress')::int", v.id)
		if v.second, v.done, err = v.first.Second(ctx, setup); err != nil {
			v.failed = "the server had none to spare"
		}
	}
	if v.failed == "" {
		if err = read(v.second); err == nil || err == exact.ErrSameKey || err == exact.ErrTooWide {
			return err
		}
		v.failed = "that could not read them"
	}
	return cmp.Or[error](ctx.Err(), v.failed)
}

func (v *versions) close() {
	if v.done != nil {
		v.done()
	}
}

// versionSet is both versions of some rows, by their keys. Each ends with what wasWritten needs.
type versionSet struct {
	keys     [][]string
	old, now map[string]exact.Row
}

// read uses the first connection first, so that a row which others delete meanwhile is in neither version. Rows that it has locked need not wait for that.
func (v *versions) read(ctx context.Context, t *exact.Table, keys [][]string, withOld, areLocked bool) (_ versionSet, err error) {
	var old, now map[string]exact.Row
	var oldErr error
	var second sync.WaitGroup
	readOld := func() {
		oldErr = v.onSecond(ctx, func(second *database.Conn) (err error) {
			old, err = t.Read(ctx, second, keys, ", "+hasEnded, "")
			return err
		})
	}
	withOld = withOld && len(keys) > 0
	together := withOld && areLocked && v.second != nil
	if together {
		second.Go(readOld)
	}
	now, err = t.Read(ctx, v.first, keys, ", "+v.isOwn, "")
	if second.Wait(); withOld && !together && err == nil {
		readOld()
	}
	return versionSet{keys, old, now}, cmp.Or(err, oldErr)
}

// wasWritten reports whether it is the transaction, and no other, that makes two versions of a row differ.
func wasWritten(before, after exact.Row) bool {
	if after != nil {
		return after[len(after)-1] == "t"
	}
	return before != nil && before[len(before)-1] == "t"
}

// oldKeys passes on the keys of the rows that met a condition before the transaction.
func (v *versions) oldKeys(ctx context.Context, t *exact.Table, condition func(*database.Builder) string, each func([]string)) error {
	return v.onSecond(ctx, func(second *database.Conn) error {
		b := second.Builder()
		return t.ScanKeys(ctx, b, " FROM "+t.From+" WHERE "+condition(b), each)
	})
}
