package screen

import (
	"bufio"
	"cmp"
	"iter"
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
)

// LazyJSON is a value whose text is made as it is printed, as it may be too large to hold.
type LazyJSON func(out *bufio.Writer) error

// JSON writes a value on one line. A LazyJSON may stand among the members of its Objects.
func (s *Stream) JSON(value any) {
	out := s.Buffered()
	err := writeJSON(out, value)
	_, _ = out.WriteString("\n")
	_ = out.Flush() // the stream keeps its error
	s.err = cmp.Or(s.err, err)
}

func writeJSON(out *bufio.Writer, value any) (err error) {
	switch value := value.(type) {
	case LazyJSON:
		return value(out)
	case jsonvalue.Object:
		_ = out.WriteByte('{')
		for i, member := range value {
			if i > 0 {
				_ = out.WriteByte(',')
			}
			_, _ = out.WriteString(jsonvalue.Encode(member.Name) + ":")
			err = cmp.Or(err, writeJSON(out, member.Value))
		}
		_ = out.WriteByte('}')
	default:
		_, _ = out.Write(jsonvalue.Append(nil, value))
	}
	return err
}

// Replace returns a document with another value at a path, if it has that.
func Replace(document jsonvalue.Object, value any, path ...string) jsonvalue.Object {
	document = slices.Clone(document)
	for i, member := range document {
		if member.Name == path[0] && len(path) == 1 {
			document[i].Value = value
		} else if member.Name == path[0] {
			document[i].Value = Replace(member.Value.(jsonvalue.Object), value, path[1:]...)
		}
	}
	return document
}

// WithAllChanges returns the report of a preview, which may be nil, with the changes that it has left out too.
func WithAllChanges(report jsonvalue.Object, preview *runner.Preview) jsonvalue.Object {
	if preview == nil {
		return report
	}
	return Replace(report, lazyChanges(preview.All()), "changes")
}

func lazyChanges(changes iter.Seq2[runner.Change, error]) LazyJSON {
	return func(out *bufio.Writer) error {
		before := "["
		for change, err := range changes {
			if err != nil {
				return err
			}
			text, _ := change.MarshalJSON()
			_, _ = out.WriteString(before)
			_, _ = out.Write(text)
			before = ","
		}
		if before == "[" {
			_, _ = out.WriteString(before)
		}
		return out.WriteByte(']')
	}
}
