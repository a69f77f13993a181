// Package revision makes and reads the column _rev, by which an export remembers its cells. An import can then tell
// the cells that someone edited from those that are only out of date.
//
// A revision is the letter "r" and, in base32, the entity's ID, some entries and a checksum. An entry is a short hash
// of a field's name, and a longer one of the name and a text: the exported cell, or what a spreadsheet may turn it into.
// So it does not depend on the order of the columns, or on which are kept.
package revision

import (
	"bytes"
	"encoding/base32"
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"slices"
	"strings"
	"toolctl/definitions"
	"toolctl/runner/internal/cells"
	"toolctl/validation"
)

const (
	version = "r"
	// alphabet has no vowel or digit, so that a spreadsheet sees no number in it, and find-and-replace no word.
	alphabet = "bcdfghjkmpqrvwxzBCDFGHJKMPQRVWXZ"

	nameSize, entrySize, checksumSize = 2, 7, 4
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

// Builder makes one revision after another. It is not safe for concurrent use.
type Builder struct {
	encoding    *base32.Encoding
	bytes, text []byte
}

func newEncoding() *base32.Encoding {
	return base32.NewEncoding(alphabet).WithPadding(base32.NoPadding)
}

// Start begins the revision of an entity.
func (b *Builder) Start(id string) {
	b.bytes = append(binary.AppendUvarint(b.bytes[:0], uint64(len(id))), id...)
}

// Add remembers a field's value, and its cell. Those differ only where JSON is printed in its stored form.
func (b *Builder) Add(field string, value validation.Cell, printed string) {
	if value.Null {
		b.add(field, null, "")
	} else {
		b.add(field, exported, value.Text)
	}
	if printed != value.Text {
		b.add(field, saved, printed)
	}
	savedForms(printed, func(form string) {
		if form != printed {
			b.add(field, saved, form)
		}
	})
}

func (b *Builder) add(field string, k kind, text string) {
	e := entry(field, k, text)
	b.bytes = append(b.bytes, e[:]...)
}

// Finish returns the revision.
func (b *Builder) Finish() string {
	if b.encoding == nil {
		b.encoding = newEncoding()
	}
	b.bytes = binary.BigEndian.AppendUint32(b.bytes, crc32.ChecksumIEEE(b.bytes))
	b.text = b.encoding.AppendEncode(append(b.text[:0], version...), b.bytes)
	return string(b.text)
}

func entry(field string, k kind, text string) (e [entrySize]byte) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(field))
	name := hash.Sum64()
	_, _ = hash.Write([]byte{byte(k)})
	_, _ = hash.Write([]byte(text))
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], hash.Sum64()^hash.Sum64()>>24) // FNV's low bits alone mix poorly
	binary.BigEndian.PutUint16(e[:], uint16(name^name>>16^name>>32))
	copy(e[nameSize:], sum[len(sum)-entrySize+nameSize:])
	return e
}

// Revision is what an export remembers of one entity. The zero Revision remembers nothing.
type Revision struct {
	ID      string
	entries []byte
}

// Parse reports false for text that is no revision, or that has been changed.
func Parse(text string) (r Revision, ok bool) {
	text, ok = strings.CutPrefix(text, version)
	bytes, err := newEncoding().DecodeString(text)
	end := len(bytes) - checksumSize
	if !ok || err != nil || end < 1 || crc32.ChecksumIEEE(bytes[:end]) != binary.BigEndian.Uint32(bytes[end:]) {
		return r, false
	}
	length, start := binary.Uvarint(bytes[:end])
	if start <= 0 || length > uint64(end-start) {
		return r, false
	}
	r.ID, r.entries = string(bytes[start:start+int(length)]), bytes[start+int(length):end]
	return r, len(r.entries)%entrySize == 0
}

// has reports whether any entry starts with these bytes.
func (r Revision) has(start []byte) bool {
	for other := range slices.Chunk(r.entries, entrySize) {
		if bytes.HasPrefix(other, start) {
			return true
		}
	}
	return false
}

func (r Revision) hasEntry(field string, k kind, text string) bool {
	e := entry(field, k, text)
	return r.has(e[:])
}

// Remembers reports whether a field was exported.
func (r Revision) Remembers(field string) bool {
	e := entry(field, null, "")
	return r.has(e[:nameSize])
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
func (r Revision) IsFor(id string, format cells.Format) bool {
	var b Builder
	b.Add("", validation.Cell{Text: r.ID}, r.ID)
	return id == r.ID || Revision{entries: b.bytes}.Unedited("", id, definitions.TypeString, format)
}

// Row is an argument that gives no input. It says that the call's cells are a row of an export.
type Row struct {
	validation.Members
	// Revision is zero for a create.
	Revision Revision
	// Unedited are the cells of fields that are not to be written, and so are no arguments.
	Unedited []validation.Cell
}
