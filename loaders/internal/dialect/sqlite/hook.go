package sqlite

import (
	"reflect"

	"toolctl/loaders/internal/database"

	codes "modernc.org/sqlite/lib"

	"modernc.org/libc"
	"modernc.org/sqlite"
)

// handleOf reaches for the driver's own handle of a connection.
func handleOf(inner any) uintptr {
	return uintptr(reflect.Indirect(reflect.ValueOf(inner)).FieldByName("db").Uint())
}

// withHook has SQLite tell of each row that run is about to write, those of cascades and triggers too. The hook must not use
// the connection.
func withHook(conn *database.Conn, hook func(handle uintptr, write sqlite.SQLitePreUpdateData), run func() error) error {
	err := conn.SQL.Raw(func(inner any) error {
		handle := handleOf(inner)
		inner.(driverConn).RegisterPreUpdateHook(func(write sqlite.SQLitePreUpdateData) { hook(handle, write) })
		return nil
	})
	if err != nil {
		return err
	}
	defer func() {
		_ = conn.SQL.Raw(func(inner any) error { // it fails only for a connection that is closed
			inner.(driverConn).RegisterPreUpdateHook(nil)
			return nil
		})
	}()
	return run()
}

// hookValues reads a row within the hook. The driver's own Old and New stop at the first virtual column.
type hookValues struct {
	tls    *libc.TLS
	failed bool
}

// append adds each column as a source.Stored holds it. Read is sqlite3_preupdate_old or sqlite3_preupdate_new.
func (h *hookValues) append(row []string, handle uintptr, count int, read func(*libc.TLS, uintptr, int32, uintptr) int32) []string {
	const pointerSize = 8
	slot := h.tls.Alloc(pointerSize)
	defer h.tls.Free(pointerSize)
	for column := range int32(count) {
		var stored any
		if code := read(h.tls, handle, column, slot); code == codes.SQLITE_OK {
			stored = h.decode(libc.AtomicLoadPUintptr(slot))
		} else if code != codes.SQLITE_RANGE { // which is for a virtual column
			h.failed = true
		}
		row = append(row, database.FormatExact(stored))
	}
	return row
}

func (h *hookValues) decode(value uintptr) any {
	bytes := func(start uintptr) []byte { return libc.GoBytes(start, int(codes.Xsqlite3_value_bytes(h.tls, value))) }
	switch codes.Xsqlite3_value_type(h.tls, value) {
	case codes.SQLITE_INTEGER:
		return codes.Xsqlite3_value_int64(h.tls, value)
	case codes.SQLITE_FLOAT:
		return codes.Xsqlite3_value_double(h.tls, value)
	case codes.SQLITE_TEXT:
		return string(bytes(codes.Xsqlite3_value_text(h.tls, value)))
	case codes.SQLITE_BLOB:
		return bytes(codes.Xsqlite3_value_blob(h.tls, value))
	}
	return nil
}
