package server

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"toolctl/loaders/internal/database"
)

const (
	secondsPerDay = 24 * 60 * 60
	// daysPerQuery is how many days' offsets are fetched at once, so that a batch seldom has to ask.
	daysPerQuery = 64
)

type zoneError string

func (e zoneError) Error() string { return string(e) }

// errOutsideZoneRules means that the server knows no offset for a time. MySQL has none before 1970, and may end in 2038.
const errOutsideZoneRules zoneError = "The server does not know its time zone's offset for that year."

// Zone is the time zone of a session. It asks the server for the zone's rules, since a name such as MySQL's SYSTEM
// means nothing here, and the two machines' rules may differ.
type Zone struct {
	Name string

	server *Server
	days   *sync.Map // by the number of a day in UTC, the offset at its start as the server wrote it
	query  func(ctx context.Context, text string) ([]string, error)
}

// IsUTC goes by the name alone. It is false for a zone that only happens to have no offset today.
func IsUTC(zone string) bool {
	name := strings.TrimPrefix(strings.ToUpper(zone), "ETC/")
	return slices.Contains([]string{
		"UTC", "UCT", "UTC0", "UNIVERSAL", "ZULU", "GMT", "GMT0", "GMT+0", "GMT-0", "GREENWICH", "+00:00", "<+00>-00", "SYSTEM (UTC)",
	}, name)
}

// Zone returns the zone of a connection, and asks on that connection.
func (s *Server) Zone(conn *database.Conn) *Zone {
	days, _ := s.zones.LoadOrStore(conn.TimeZone, new(sync.Map))
	return &Zone{Name: conn.TimeZone, server: s, days: days.(*sync.Map), query: func(ctx context.Context, text string) ([]string, error) {
		rows, err := conn.QueryTexts(ctx, text)
		return slices.Concat(rows...), err
	}}
}

// ZoneWhileReading is Zone for a connection that is busy with a result. It asks on another, which done closes.
func (s *Server) ZoneWhileReading(conn *database.Conn) (zone *Zone, done func()) {
	var other *sql.DB // not from the pool, which may have none to spare
	zone = s.Zone(conn)
	zone.query = func(ctx context.Context, text string) ([]string, error) {
		if other == nil {
			other = sql.OpenDB(s)
		}
		return queryRow(ctx, other, text)
	}
	return zone, func() {
		if other != nil {
			_ = other.Close()
		}
	}
}

func (z *Zone) fixedOffset() (seconds int, fixed bool) {
	if IsUTC(z.Name) || z.server.FixedOffset == nil {
		return 0, IsUTC(z.Name)
	}
	return z.server.FixedOffset(z.Name)
}

// Local returns an instant with the offset that the zone has then.
func (z *Zone) Local(ctx context.Context, instant time.Time) (time.Time, error) {
	offset, err := z.offsetAt(ctx, instant.Unix())
	return instant.In(time.FixedZone("", offset)), err
}

// Instants returns, in order, those at which the zone's clocks show some digits. There are two in the hour that is
// repeated when the clocks go back, and none in the hour that is skipped when they go forward.
func (z *Zone) Instants(ctx context.Context, digits time.Time) (instants []time.Time, err error) {
	digits = withoutOffset(digits)
	for _, day := range [...]int64{-secondsPerDay, secondsPerDay} {
		offset, err := z.offsetAt(ctx, digits.Unix()+day)
		if err == errOutsideZoneRules {
			continue
		} else if err != nil {
			return nil, err
		}
		local, err := z.Local(ctx, digits.Add(-time.Duration(offset)*time.Second))
		if err != nil {
			return nil, err
		}
		if withoutOffset(local).Equal(digits) && !slices.ContainsFunc(instants, local.Equal) {
			instants = append(instants, local)
		}
	}
	if instants == nil {
		_, err = z.offsetAt(ctx, digits.Unix())
	}
	return instants, err
}

// IsRepeated reports whether the zone's clocks show the same at another instant.
func (z *Zone) IsRepeated(ctx context.Context, instant time.Time) (bool, error) {
	local, err := z.Local(ctx, instant)
	var instants []time.Time
	if err == nil {
		instants, err = z.Instants(ctx, local)
	}
	if err == errOutsideZoneRules {
		return false, nil
	}
	return len(instants) > 1, err
}

// withoutOffset returns what a time's clock shows, as if that were UTC.
func withoutOffset(moment time.Time) time.Time {
	_, offset := moment.Zone()
	return moment.UTC().Add(time.Duration(offset) * time.Second)
}

// offsetAt asks about the very second only on a day when the clocks change.
func (z *Zone) offsetAt(ctx context.Context, unix int64) (int, error) {
	if offset, fixed := z.fixedOffset(); fixed {
		return offset, nil
	}
	day := time.Unix(unix, 0).Truncate(secondsPerDay*time.Second).Unix() / secondsPerDay
	text, err := z.offsetOfDay(ctx, day)
	if err != nil {
		return 0, err
	}
	next, err := z.offsetOfDay(ctx, day+1)
	if err != nil {
		return 0, err
	}
	if next != text {
		offsets, err := z.ask(ctx, []int64{unix})
		if err != nil {
			return 0, err
		}
		text = offsets[0]
	}
	if text == "" {
		return 0, errOutsideZoneRules
	}
	return strconv.Atoi(text)
}

func (z *Zone) offsetOfDay(ctx context.Context, day int64) (string, error) {
	if known, ok := z.days.Load(day); ok {
		return known.(string), nil
	}
	starts := make([]int64, daysPerQuery)
	for i := range starts {
		starts[i] = (day - daysPerQuery/2 + int64(i)) * secondsPerDay
	}
	offsets, err := z.ask(ctx, starts)
	if err != nil {
		return "", err
	}
	for i, offset := range offsets {
		z.days.Store(starts[i]/secondsPerDay, offset)
	}
	return offsets[daysPerQuery/2], nil
}

func (z *Zone) ask(ctx context.Context, times []int64) ([]string, error) {
	row, err := z.query(ctx, z.server.SelectOffsets(z.Name, times))
	if err != nil {
		return nil, err
	}
	return row[len(row)-len(times):], nil
}
