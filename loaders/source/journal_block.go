package source

import (
	"encoding/binary"
	"slices"
)

// A journal keeps its changes encoded, in blocks. They then take a tenth of the memory, and spill as they are. Only this
// process reads a block, so the encoding is no stored format.

// blockCodec visits each part of a change, and either appends it to a block or takes it from one.
type blockCodec struct {
	tables   *[]*Table // a change names its own by the place in this list
	decoding bool
	written  []byte
	unread   string // which the decoded texts share
}

func (b *blockCodec) change(c *Change) {
	at := slices.Index(*b.tables, c.Table)
	if at < 0 && !b.decoding {
		at, *b.tables = len(*b.tables), append(*b.tables, c.Table)
	}
	c.Table = (*b.tables)[b.number(at)]
	c.Affected, c.Run = int64(b.number(int(c.Affected))), int64(b.number(int(c.Run)))
	b.flags(&c.Indirect, &c.Builtin, &c.Moved, &c.Replaced, &c.ThroughView, &c.SinceBegin, &c.KeepIfUnchanged, &c.AdHoc, &c.Unconfirmed)
	b.texts((*string)(&c.Action), &c.ID, &c.Key, &c.Source, &c.Statement, &c.Handle)
	for _, list := range []*[]string{&c.Triggered, &c.Interleaved, &c.Secrets, &c.SecretFields} {
		if count := b.number(len(*list)); b.decoding && count > 0 {
			*list = make([]string, count)
		}
		for i := range *list {
			b.texts(&(*list)[i])
		}
	}
	b.row(&c.Before)
	b.row(&c.After)
}

func (b *blockCodec) row(r *Row) {
	b.texts(&r.ID, &r.Label, &r.Bundle, &r.UUID, &r.Digest)
	b.stored(&r.Stored)
	if count := b.number(len(r.Fields)); b.decoding && count > 0 {
		r.Fields = make([]Field, count)
	}
	for i := range r.Fields {
		field := &r.Fields[i]
		b.texts(&field.Name)
		stored := r.Stored[field.Name]
		isStored := stored != "" && stored[1:] == field.Text // as most values are, which halves a wide row
		if b.flags(&field.IsText, &isStored); !isStored {
			b.texts(&field.Text)
		} else if b.decoding {
			field.Text = stored[1:]
		}
	}
}

func (b *blockCodec) stored(s *Stored) {
	present := *s != nil
	b.flags(&present)
	count := b.number(len(*s))
	if !b.decoding {
		for name, value := range *s {
			b.texts(&name, &value)
		}
	} else if present {
		*s = make(Stored, count)
		for range count {
			var name, value string
			b.texts(&name, &value)
			(*s)[name] = value
		}
	}
}

func (b *blockCodec) flags(flags ...*bool) {
	bits := 0
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	bits = b.number(bits)
	for i := 0; i < len(flags) && b.decoding; i++ {
		*flags[i] = bits&(1<<i) != 0
	}
}

func (b *blockCodec) texts(texts ...*string) {
	for _, text := range texts {
		if length := b.number(len(*text)); b.decoding {
			*text, b.unread = b.unread[:length], b.unread[length:]
		} else {
			b.written = append(b.written, *text...)
		}
	}
}

// number returns the one that it has read, or else the one that it is given to write.
func (b *blockCodec) number(number int) int {
	if !b.decoding {
		b.written = binary.AppendUvarint(b.written, uint64(number))
		return number
	}
	read, length := binary.Uvarint([]byte(b.unread[:min(len(b.unread), binary.MaxVarintLen64)]))
	b.unread = b.unread[length:]
	return int(read)
}
