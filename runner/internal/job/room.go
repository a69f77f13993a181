package job

import (
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// ErrResultTooLarge says that a result is past the Call's MaxResult.
const ErrResultTooLarge jsonvalue.LimitError = "the result is larger than the caller's limit"

// TooMuchOutput says that a tool has given more than toolctl holds in memory for any caller, and what to do instead.
type TooMuchOutput string

func (e TooMuchOutput) Error() string { return string(e) }

// Room is how many more bytes a handler may keep for its result.
type Room struct {
	left     int
	tooLarge error // nil if there is no limit
}

// NewRoom returns all that the caller allows.
func (c *Call) NewRoom() Room {
	if c.MaxResult == 0 {
		return Room{}
	}
	return Room{c.MaxResult, ErrResultTooLarge}
}

// Limit applies the limit on any tool's output, unless the caller's is lower.
func (r *Room) Limit(tooMuch TooMuchOutput) {
	if r.tooLarge == nil || r.left > definitions.MaxOutputBytes {
		*r = Room{definitions.MaxOutputBytes, tooMuch}
	}
}

// Take returns an error once the room is used up.
func (r *Room) Take(bytes int) error {
	if r.left -= bytes; r.left < 0 {
		return r.tooLarge
	}
	return nil
}
