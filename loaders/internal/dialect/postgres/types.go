package postgres

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
)

// columnType is a type of PostgreSQL, with domains resolved. For an array it describes the items.
type columnType struct {
	server.Type
	base     string
	array    bool
	asSent   bool     // the server's text is already the value
	modifier int64    // a domain's, or less than 1
	labels   []string // an enum's
}

// commonType names a type that every server has under the same OID, or returns "". Most then need no look at the catalog.
func commonType(oid uint32) string {
	return map[uint32]string{
		pgtype.BoolOID: "bool", pgtype.ByteaOID: "bytea", pgtype.Int2OID: "int2", pgtype.Int4OID: "int4", pgtype.Int8OID: "int8",
		pgtype.Float4OID: "float4", pgtype.Float8OID: "float8", pgtype.NumericOID: "numeric", pgtype.TextOID: "text",
		pgtype.VarcharOID: "varchar", pgtype.BPCharOID: "bpchar", pgtype.DateOID: "date", pgtype.TimeOID: "time",
		pgtype.TimestampOID: "timestamp", pgtype.TimestamptzOID: "timestamptz", pgtype.IntervalOID: "interval", pgtype.UUIDOID: "uuid",
		pgtype.JSONOID: "json", pgtype.JSONBOID: "jsonb",
	}[oid]
}

// readTypes describes the types that have these OIDs.
func readTypes(ctx context.Context, conn *database.Conn, oids []uint32) (map[uint32]columnType, error) {
	types := map[uint32]columnType{}
	var others []uint32
	for _, oid := range oids {
		if name := commonType(oid); name != "" {
			types[oid] = typeNamed(name, false, conn.TimeZone)
		} else {
			others = append(others, oid)
		}
	}
	if others == nil {
		return types, nil
	}
	const wraps = "(t.typtype = 'd' OR t.typinput = 'array_in'::regproc AND t.typdelim = ',')"
	rows, err := conn.Query(ctx, `
		WITH RECURSIVE walk (root, oid, is_array, modifier) AS (
			SELECT oid, oid, false, -1 FROM pg_type WHERE oid = ANY ($1::oid[])
			UNION ALL
			SELECT root, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, is_array OR typtype <> 'd', greatest(modifier, typtypmod)
			FROM walk JOIN pg_type t USING (oid) WHERE `+wraps+`)
		SELECT root::int8, CASE WHEN typtype = 'b' THEN typname::text WHEN typtype IN ('r', 'm') THEN 'range' WHEN typtype = 'e' AND root = oid THEN 'enum' ELSE '' END,
			is_array, modifier, (SELECT json_agg(enumlabel ORDER BY enumsortorder)::text FROM pg_enum WHERE enumtypid = t.oid)
		FROM walk JOIN pg_type t USING (oid) WHERE NOT `+wraps, "{"+strings.Trim(jsonvalue.Encode(others), "[]")+"}")
	for _, row := range rows {
		t := typeNamed(row[1].(string), row[2].(bool), conn.TimeZone)
		t.modifier = row[3].(int64)
		if labels, isEnum := row[4].(string); isEnum {
			err = cmp.Or(err, json.Unmarshal([]byte(labels), &t.labels))
		}
		types[uint32(row[0].(int64))] = t
	}
	return types, err
}

func typeNamed(base string, array bool, zone string) columnType {
	t := columnType{Type: server.Type{As: valueType(base), Binary: base == "bytea", Single: base == "float4"}, base: base, array: array}
	t.Zoned, t.InUTC = base == "timestamptz", server.IsUTC(zone)
	t.asSent = t.As.IsText() && t.As != definitions.TypeDatetime && !t.Binary && base != "bpchar" && base != "range"
	return t
}

func valueType(base string) definitions.Type {
	switch base {
	case "int2", "int4", "int8", "oid":
		return definitions.TypeInteger
	case "float4", "float8":
		return definitions.TypeFloat
	case "numeric":
		return definitions.TypeDecimal
	case "bool":
		return definitions.TypeBoolean
	case "date":
		return definitions.TypeDate
	case "timestamp", "timestamptz":
		return definitions.TypeDatetime
	case "json", "jsonb":
		return definitions.TypeAny
	case "text":
		return definitions.TypeText
	}
	return definitions.TypeString
}

// Decode takes the server's text, or nil.
func (t *columnType) Decode(stored any) any {
	text, ok := stored.(string)
	switch {
	case !ok:
		return nil
	case t.array:
		return t.decodeArray(text)
	case t.asSent:
		return database.PlainValue(stored)
	}
	return t.decodeItem(text)
}

func (t columnType) decodeItem(text string) any {
	switch t.base {
	case "bytea":
		text = decodeBytea(text)
	case "bpchar":
		text = strings.TrimRight(text, " ")
	}
	return t.Parse(t.inUTC(text))
}

// decodeBytea also takes the escape form, which a server may use for a statement that runs in no transaction.
func decodeBytea(text string) string {
	if digits, isHex := strings.CutPrefix(text, `\x`); isHex {
		bytes, _ := hex.DecodeString(digits)
		return string(bytes)
	}
	unescaped, _ := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	return unescaped
}

func (t columnType) decodeArray(text string) any {
	var array pgtype.Array[*string]
	if pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &array) != nil {
		return text
	}
	items := make([]any, len(array.Elements))
	for i, element := range array.Elements {
		if element != nil {
			items[i] = t.decodeItem(*element)
		}
	}
	for depth := len(array.Dims) - 1; depth > 0; depth-- {
		var lists []any
		for list := range slices.Chunk(items, int(array.Dims[depth].Length)) {
			lists = append(lists, list)
		}
		items = lists
	}
	return items
}

// isSpecial reports whether text is a number that JSON lacks, or a date that RFC 3339 does.
func (t columnType) isSpecial(text string) bool {
	word := strings.TrimLeft(text, "+-")
	switch t.As {
	case definitions.TypeFloat, definitions.TypeDecimal:
		return strings.EqualFold(text, "NaN") || strings.EqualFold(word, "Inf") || strings.EqualFold(word, "Infinity")
	case definitions.TypeDate, definitions.TypeDatetime:
		yearDigits := strings.IndexByte(text, '-')
		isDate := yearDigits >= 4 && strings.Trim(text, "0123456789-+:. BC") == ""
		return strings.EqualFold(word, "infinity") || isDate && (yearDigits > 4 || strings.HasSuffix(text, " BC"))
	}
	return false
}

// literal formats a value that is not null for the server. It reports false for one that the type cannot hold.
func (t columnType) literal(value any) (string, bool) {
	list, isList := value.([]any)
	if !t.array || !isList {
		text, ok := t.Format(value)
		text = t.escaped(text)
		return text, ok && isStorable(text)
	}
	items := make([]string, len(list))
	for i, item := range list {
		itemType := t
		_, nested := item.([]any)
		itemType.array = nested && t.As != definitions.TypeAny
		text, ok := itemType.literal(item)
		if special, _ := item.(string); t.isSpecial(special) {
			text, ok = special, true
		}
		switch {
		case item == nil:
			text = "NULL"
		case !ok:
			return "", false
		case !itemType.array:
			text = `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
		}
		items[i] = text
	}
	return "{" + strings.Join(items, ",") + "}", true
}

// escaped completes what Format has made, for the server.
func (t columnType) escaped(text string) string {
	if t.Zoned {
		return text + "+00"
	}
	if t.Binary {
		return `\x` + hex.EncodeToString([]byte(text))
	}
	return text
}
