package recording

import (
	"encoding/gob"
	"fmt"
	"io"
	"math"
	"os"

	"toolctl/definitions"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
)

// Pending is the changes of a transaction that has yet to commit. Those past the first part wait in a temporary file.
// The zero Pending is empty. Close it.
type Pending struct {
	last    history.Part
	file    *os.File
	encoder *gob.Encoder
	spilled int
	err     error
}

// Add appends changes that an account has made.
func (p *Pending) Add(access entities.Access, changes ...entities.Change) {
	for _, change := range changes {
		if p.last.IsFull() {
			p.spill()
		}
		add(&p.last, access, change)
	}
}

// Err says why not every change could be kept. The transaction should then not commit.
func (p *Pending) Err() error {
	if p.err == nil {
		return nil
	}
	return &source.Unavailable{Message: fmt.Sprintf("The run cannot be recorded, as a temporary file cannot be used: %v. "+
		"Make room, or set TMPDIR to another folder.", definitions.WithoutPath(p.err))}
}

// Close removes the temporary file.
func (p *Pending) Close() {
	if p.file != nil {
		_ = p.file.Close()
		_ = os.Remove(p.file.Name())
	}
}

func (p *Pending) spill() {
	if p.file == nil && p.err == nil {
		if p.file, p.err = os.CreateTemp("", "toolctl-history-"); p.err == nil {
			_ = os.Remove(p.file.Name()) // at once where the system allows, so that a crash leaves no data about
			p.encoder = gob.NewEncoder(p.file)
		}
	}
	if p.err == nil {
		p.err = p.encoder.Encode(&p.last)
	}
	p.last, p.spilled = history.Part{}, p.spilled+1
}

func (p *Pending) parts(yield func(history.Part, error) bool) {
	var decoder *gob.Decoder
	for range p.spilled {
		if decoder == nil {
			decoder = gob.NewDecoder(io.NewSectionReader(p.file, 0, math.MaxInt64))
		}
		var part history.Part
		p.err = decoder.Decode(&part)
		if !yield(part, p.Err()) {
			return
		}
	}
	if p.last.Size > 0 {
		yield(p.last, nil)
	}
}

// add leaves out an update that changed nothing, and the stored values of a change that holds a secret.
func add(part *history.Part, access entities.Access, change entities.Change) {
	record := change.Record
	if !access.Shows(change) && len(record.Before) == 0 {
		return
	}
	shown, masked := change.Shown()
	if masked {
		record = &source.Record{Place: record.Place, Irreversible: "a field that it wrote holds a secret input, which is never recorded"}
	}
	part.Add(shown, record)
}
