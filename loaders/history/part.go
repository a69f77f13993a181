package history

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unsafe"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// The size at which a part is full.
const (
	changesPerPart = 1000
	bytesPerPart   = 1 << 20
)

// part is changes that follow one another in a transaction. They share a row of the store, which is far quicker than one each.
type part struct {
	size     int    // how many changes it has
	changes  []byte // a line of JSON for each, to show
	records  []byte // and one to undo it
	entities []string
	table    *source.Table // that of the last record
}

// view is a source.ChangeView as it is stored, which goes by its tags and not by its MarshalJSON.
type view source.ChangeView

// inParts adds each entry to a part.
func inParts(entries iter.Seq2[Entry, error], summary *Summary, key *Key) iter.Seq2[*part, error] {
	return func(yield func(*part, error) bool) {
		next := &part{}
		for entry, err := range entries {
			if err == nil {
				err = next.add(entry, summary, key)
			}
			if err == nil && !next.isFull() {
				continue
			}
			room := min(next.bytes(), bytesPerPart)
			if !yield(next, err) || err != nil {
				return
			}
			next = &part{changes: make([]byte, 0, room), records: make([]byte, 0, room)}
		}
		if next.size > 0 {
			yield(next, nil)
		}
	}
}

// add appends a change, and notes it in the summary of its transaction. Once that is Irreversible, it keeps no stored values.
func (p *part) add(e Entry, summary *Summary, key *Key) error {
	p.size++
	p.changes = view(e.View).appendLine(p.changes)
	if summary.add(e.Change); e.Action == source.SQL {
		return nil
	}
	if e.View.ID != validation.Mask {
		p.entities = append(p.entities, EntityKey(e.View.Title(), e.View.ID))
	}
	if summary.Irreversible != "" || e.ThroughView {
		return nil
	}
	r, sealed := newRecord(e)
	if sealed.hasValues() && !key.CanSeal() {
		summary.Irreversible = NoKey
		return nil
	}
	if sealed.hasValues() || r.Digest != "" && key.CanSeal() { // the digest of a short row could be guessed
		var err error
		sealed.Digest, r.Digest = r.Digest, ""
		if r.Sealed, err = key.seal(sealed); err != nil {
			return err
		}
		if sealed.hasValues() {
			summary.SealedWith = key.name
		}
	}
	if e.Table != p.table {
		r.Table, p.table = e.Table, e.Table
	}
	p.records = r.appendLine(p.records)
	return nil
}

func (p *part) bytes() int { return len(p.changes) + len(p.records) }

func (p *part) isFull() bool { return p.size >= changesPerPart || p.bytes() >= bytesPerPart }

func (p *part) insert(ctx context.Context, conn *database.Conn, run int64, number int) error {
	b := conn.Builder()
	asText := func(lines []byte) string { return unsafe.String(unsafe.SliceData(lines), len(lines)) } // a wide row is not copied once more
	_, err := b.Exec(ctx, "INSERT INTO "+b.StoreTable("history_parts")+" (run, part, records, changes) VALUES ("+
		b.Bind(run, int64(number), asText(p.records), asText(p.changes))+")")
	for keys := range slices.Chunk(indexKeys(p.entities), entitiesPerStatement) {
		b, rows := conn.Builder(), make([]string, len(keys))
		for i, key := range keys {
			rows[i] = "(" + b.Bind(key) + ")"
		}
		if err == nil { // SQLite takes ON CONFLICT after a SELECT only if that has a WHERE
			_, err = b.Exec(ctx, "INSERT INTO "+b.StoreTable("history_rows")+" (entity, run, part) SELECT column1, "+fmt.Sprint(run, ", ", number)+
				" FROM (VALUES "+strings.Join(rows, ", ")+") AS given WHERE true ON CONFLICT DO NOTHING")
		}
	}
	return err
}

func damaged(cause error) error {
	return &source.Unavailable{Message: fmt.Sprintf("The history in the store is damaged: %v. Restore it from a backup.", cause)}
}
