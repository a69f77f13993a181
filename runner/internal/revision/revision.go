// Package revision makes and reads the column _rev, by which an export remembers its cells. An import can then tell
// the cells that someone edited from those that are only out of date.
//
// A revision is the letter "r" and, in base32, the entity's ID, some entries and a checksum. An entry is 16 bits of the
// xxHash of a field's name, and 40 that also depend on a text: the exported cell, or what a spreadsheet may turn it into.
// So it does not depend on the order of the columns, or on which are kept.
package revision

import (
	"encoding/base32"
	"encoding/binary"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/runner/internal/cells"
	"toolctl/validation"

	"github.com/cespare/xxhash/v2"
)

const (
	version = "r"
	// alphabet has no vowel or digit, so that a spreadsheet sees no number in it, and find-and-replace no word.
	alphabet = "bcdfghjkmpqrvwxzBCDFGHJKMPQRVWXZ"

	entrySize, checksumSize = 7, 4 // in bytes
	textBits                = 40   // those of an entry that are not the name's alone
)

// kind is what an entry's text stands for.
type kind byte

const (
	null     kind = iota // the field was null, and there is no text
	exported             // the field's value
	saved                // a cell that is no edit
)

// ColumnName returns the header of the revisions, which gives way to a field of that name.
func ColumnName(fields []string) string {
	name := "_rev"
	for slices.Contains(fields, name) {
		name = "_" + name
	}
	return name
}

// builder makes one revision after another. It is not safe for concurrent use.
type builder struct {
	encoding    *base32.Encoding
	bytes, text []byte
}

func newEncoding() *base32.Encoding {
	return base32.NewEncoding(alphabet).WithPadding(base32.NoPadding)
}

// start begins the revision of an entity.
func (b *builder) start(id string) {
	b.bytes = append(binary.AppendUvarint(b.bytes[:0], uint64(len(id))), id...)
}

// add remembers a field's value, which is nil for null, and its cell. It takes the hash of the field's name.
func (b *builder) add(name uint64, value *string, printed string) {
	text := ""
	if value == nil {
		b.append(entry(name, null, ""))
	} else {
		text = *value
		b.append(entry(name, exported, text))
	}
	if printed != text {
		b.append(entry(name, saved, printed))
	}
	savedForms(printed, func(form string) {
		if form != printed {
			b.append(entry(name, saved, form))
		}
	})
}

func (b *builder) append(entry uint64) {
	b.bytes = binary.BigEndian.AppendUint64(b.bytes, entry<<8)[:len(b.bytes)+entrySize]
}

// finish returns the revision.
func (b *builder) finish() string {
	if b.encoding == nil {
		b.encoding = newEncoding()
	}
	b.bytes = binary.BigEndian.AppendUint32(b.bytes, uint32(xxhash.Sum64(b.bytes)))
	b.text = b.encoding.AppendEncode(append(b.text[:0], version...), b.bytes)
	return string(b.text)
}

func hashName(field string) uint64 { return xxhash.Sum64String(field) }

// entry takes the hash of a field's name.
func entry(name uint64, k kind, text string) uint64 {
	return name&0xffff<<textBits | (xxhash.Sum64String(text)+name+uint64(k))&(1<<textBits-1)
}

// Revision is what an export remembers of one entity. The zero Revision remembers nothing.
type Revision struct {
	ID      string
	entries []uint64
}

// Parse reports false for text that is no revision, or that has been changed.
func Parse(text string) (r Revision, ok bool) {
	text, ok = strings.CutPrefix(text, version)
	bytes, err := newEncoding().DecodeString(text)
	end := len(bytes) - checksumSize
	if !ok || err != nil || end < 1 || uint32(xxhash.Sum64(bytes[:end])) != binary.BigEndian.Uint32(bytes[end:]) {
		return r, false
	}
	length, start := binary.Uvarint(bytes[:end])
	if start <= 0 || length > uint64(end-start) {
		return r, false
	}
	r.ID = string(bytes[start : start+int(length)])
	for i := start + int(length); i+entrySize <= end; i += entrySize {
		r.entries = append(r.entries, binary.BigEndian.Uint64(bytes[i:])>>8)
	}
	return r, true
}

// String returns the text that Parse reads.
func (r Revision) String() string {
	var b builder
	b.start(r.ID)
	for _, entry := range r.entries {
		b.append(entry)
	}
	return b.finish()
}

func (r Revision) hasEntry(field string, k kind, text string) bool {
	return slices.Contains(r.entries, entry(hashName(field), k, text))
}

// Remembers reports whether a field was exported.
func (r Revision) Remembers(field string) bool {
	if len(r.entries) == 0 { // which spares every cell of a plain file a hash
		return false
	}
	name := entry(hashName(field), null, "") >> textBits
	return slices.ContainsFunc(r.entries, func(other uint64) bool { return other>>textBits == name })
}

// Exported reports whether a field had this value.
func (r Revision) Exported(field string, value validation.Cell) bool {
	if value.Null {
		return r.hasEntry(field, null, "")
	}
	return r.hasEntry(field, exported, value.Text)
}

// Printed reports whether a field's cell was this text, or may have been saved as that.
func (r Revision) Printed(field, text string) bool {
	return r.hasEntry(field, exported, text) || r.hasEntry(field, saved, text)
}

// PrintedEmpty reports whether a field's cell was empty, or "", which a spreadsheet saves as empty.
func (r Revision) PrintedEmpty(field string) bool {
	return r.hasEntry(field, null, "") && !r.hasEntry(field, saved, "null") || r.hasEntry(field, exported, "")
}

// IsFor reports whether the cell of an ID names the entity, though a spreadsheet may have taken it for a number.
func (r Revision) IsFor(id string, as definitions.Type, format cells.Format) bool {
	if id == r.ID {
		return true
	}
	var b builder
	b.start("")
	b.add(hashName(""), &r.ID, r.ID)
	alone, _ := Parse(b.finish())
	return alone.Unedited("", id, as, format)
}

// Row is an argument that gives no input. It says that the call's cells are a row of an export.
type Row struct {
	validation.Members
	// Revision is zero for a create.
	Revision Revision
	// Unedited are the cells of fields that are not to be written, and so are no arguments.
	Unedited []validation.Cell
}
