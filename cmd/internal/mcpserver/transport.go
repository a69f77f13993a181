package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolctl/definitions"
)

// maxLineBytes is well above the limit on a call's input, so that the call is refused with its own message.
const maxLineBytes = 16 * definitions.MaxInputBytes

// lineFilter stands between the client and the SDK, which would end the session on a line that it cannot read.
// It answers such a line with an error, and passes the others on.
type lineFilter struct {
	in            *bufio.Reader
	unread        []byte
	allowsBatches func() bool

	writing sync.Mutex
	out     io.Writer
}

func newTransport(in io.Reader, out io.Writer, allowsBatches func() bool) mcp.Transport {
	filter := &lineFilter{in: bufio.NewReader(in), out: out, allowsBatches: allowsBatches}
	return &mcp.IOTransport{Reader: filter, Writer: filter, MaxLineLength: -1}
}

func (f *lineFilter) Close() error { return nil }

func (f *lineFilter) Write(message []byte) (int, error) {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.out.Write(message)
}

func (f *lineFilter) Read(buffer []byte) (int, error) {
	for len(f.unread) == 0 {
		line, err := f.readLine()
		if line = bytes.TrimSpace(line); len(line) > 0 && f.accepts(line) {
			f.unread = append(line, '\n')
		} else if err != nil {
			return 0, err
		}
	}
	length := copy(buffer, f.unread)
	f.unread = f.unread[length:]
	return length, nil
}

// readLine drops what is past the limit, which leaves a line that is not JSON.
func (f *lineFilter) readLine() (line []byte, err error) {
	for {
		part, err := f.in.ReadSlice('\n')
		if len(line) < maxLineBytes {
			line = append(line, part...)
		}
		if err != bufio.ErrBufferFull {
			return line, err
		}
	}
}

func (f *lineFilter) accepts(line []byte) bool {
	var batch []json.RawMessage
	switch {
	case !json.Valid(line):
		f.refuse(nil, jsonrpc.CodeParseError, "The line is not JSON. Send one message a line.")
	case isMessage(line):
		return true
	case json.Unmarshal(line, &batch) == nil && len(batch) > 0 && f.allowsBatches() &&
		!slices.ContainsFunc(batch, func(part json.RawMessage) bool { return !isMessage(part) }):
		return true
	default:
		var request struct{ ID json.RawMessage }
		_ = json.Unmarshal(line, &request) // without an ID, the error has null
		f.refuse(request.ID, jsonrpc.CodeInvalidRequest, "The line is not a JSON-RPC 2.0 message.")
	}
	return false
}

func isMessage(text []byte) bool {
	_, err := jsonrpc.DecodeMessage(text)
	return err == nil
}

func (f *lineFilter) refuse(id json.RawMessage, code int, message string) {
	if id == nil {
		id = json.RawMessage("null")
	}
	_, _ = fmt.Fprintf(f, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", id, code, message)
}
