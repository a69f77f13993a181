package cells

import (
	"strconv"
	"strings"
	"time"
	"toolctl/definitions"
)

// Moment is a date with a time of day, which may be empty, as a cell has them.
type Moment struct {
	Year, Month, Day int
	ShortYear        bool // it has only two digits
	// Unordered says that the date is all numbers with the year last. Month and Day are then as if the day were first.
	Unordered, Dotted bool

	HasTime, HasSeconds bool
	Clock               time.Duration
	Offset              *time.Duration
}

func (f Format) readDate(as definitions.Type, text string) (string, *Fault) {
	if len(text) == len(time.DateOnly) && text[4] == '-' && text[7] == '-' && IsDigits(text[:4]) { // as most are
		return text, nil
	}
	m, isDate, fault := f.readMoment(text)
	switch {
	case !isDate || fault != nil:
		return text, fault
	case m.ShortYear:
		return "", &Fault{Reason: "whose century is not known. Write the year with four digits"}
	case as == definitions.TypeDate && m.Clock == 0:
		m.HasTime = false
	case as == definitions.TypeDate:
		return "", &Fault{Reason: "whose time of day a date cannot hold. Leave the time out"}
	}
	return m.String(), nil
}

// readMoment is ParseMoment with the order of day and month settled. Dots put the day first, unless the user says otherwise.
func (f Format) readMoment(text string) (m Moment, isDate bool, _ *Fault) {
	m, isDate = ParseMoment(text)
	swapped := m.Swapped()
	switch {
	case !isDate || !m.Unordered:
	case f.Dates == MonthFirst && swapped.Exists(), f.Dates == "" && !m.Dotted && !m.Exists():
		m = swapped
	case f.Dates == MonthFirst && m.Exists(), f.Dates == DayFirst && !m.Exists() && swapped.Exists():
		return m, true, &Fault{"which is no date with --dates=" + string(f.Dates) + ". Give the other order, or write all the dates in one way", "--dates"}
	case f.Dates == "" && !m.Dotted && m.Day != m.Month && swapped.Exists():
		return m, true, &Fault{"where the day or the month could come first. Give --dates=dmy or --dates=mdy", "--dates"}
	}
	return m, isDate && m.Exists(), nil
}

// Swapped returns the other reading of a date that is Unordered.
func (m Moment) Swapped() Moment {
	m.Month, m.Day = m.Day, m.Month
	return m
}

// Exists reports whether the day is on the calendar.
func (m Moment) Exists() bool {
	return m.Month >= 1 && m.Month <= 12 && m.midnight().Day() == m.Day && (m.Year > 0 || m.ShortYear)
}

func (m Moment) midnight() time.Time {
	return time.Date(m.Year, time.Month(m.Month), m.Day, 0, 0, 0, 0, time.UTC)
}

// String writes it as RFC 3339 does, with no more parts than it has.
func (m Moment) String() string {
	digits := m.midnight().Add(m.Clock)
	switch {
	case !m.HasTime:
		return digits.Format(time.DateOnly)
	case m.Offset == nil:
		return digits.Format("2006-01-02T15:04:05.999999999")
	case *m.Offset%time.Minute != 0: // as psql prints a time before 1900, which RFC 3339 cannot write
		return digits.Add(-*m.Offset).Format(time.RFC3339Nano)
	}
	return digits.Add(-*m.Offset).In(time.FixedZone("", int(m.Offset.Seconds()))).Format(time.RFC3339Nano)
}

// ParseMoment reads a date in numbers, or with the month's English name, and then any time. The day may not exist.
func ParseMoment(text string) (m Moment, ok bool) {
	const maxLength = 64
	date := strings.TrimSpace(text)
	if len(date) > maxLength {
		return m, false
	}
	if colon := strings.IndexByte(date, ':'); colon >= 0 {
		start := len(strings.TrimRight(date[:colon], "0123456789"))
		if start == 0 || !strings.ContainsRune(" Tt", rune(date[start-1])) || !m.parseTime(strings.ToUpper(date[start:])) {
			return m, false
		}
		date = date[:start-1]
	}
	parts := strings.FieldsFunc(date, func(c rune) bool { return strings.ContainsRune("-/., ", c) })
	if len(parts) != 3 || date[0] == '-' {
		return m, false
	}
	day, month, year := parts[0], parts[1], parts[2]
	switch {
	case len(day) == 4 && IsDigits(day):
		year, day = day, year
	case !IsDigits(day):
		month, day = day, month
	default:
		m.Unordered, m.Dotted = IsDigits(month), strings.Contains(date, ".")
	}
	m.Year, _ = strconv.Atoi(year)
	m.Day, _ = strconv.Atoi(day)
	m.Month, m.ShortYear = MonthNumber(month), len(year) == 2
	return m, IsDigits(year+day) && (len(year) == 4 || m.ShortYear) && len(day) <= 2
}

// MonthNumber reads one or two digits, or at least three letters of a month's name. It returns 0 for anything else.
func MonthNumber(text string) int {
	if len(text) <= 2 {
		number, _ := strconv.ParseUint(text, 10, 8)
		return int(number)
	}
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); text[0]&^' ' == name[0] && len(text) <= len(name) && strings.EqualFold(text, name[:len(text)]) {
			return int(month)
		}
	}
	return 0
}

func (m *Moment) parseTime(text string) bool {
	rest := strings.TrimLeft(text, "0123456789:.")
	clock, layout := text[:len(text)-len(rest)], "15:04"
	rest = strings.TrimSpace(strings.ReplaceAll(rest, "\u202F", " "))
	if m.HasSeconds = strings.Count(clock, ":") == 2; m.HasSeconds {
		layout = time.TimeOnly
	}
	if strings.HasPrefix(rest, "AM") || strings.HasPrefix(rest, "PM") {
		clock, layout, rest = clock+rest[:2], "3"+layout[2:]+"PM", strings.TrimSpace(rest[2:])
	}
	parsed, err := time.Parse(layout, clock)
	m.HasTime, m.Clock = true, parsed.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC))
	if rest == "" || err != nil {
		return err == nil
	}
	for _, layout := range [...]string{"Z07:00", "-07", "-0700", "-07:00:00", "UTC", "GMT"} {
		if zoned, err := time.Parse(layout, rest); err == nil {
			_, seconds := zoned.Zone()
			m.Offset = new(time.Duration(seconds) * time.Second)
			return true
		}
	}
	return false
}
