package definitions

import (
	"fmt"
	"toolctl/definitions/jsonvalue"
)

// The limits on what toolctl reads.
const (
	MaxInputBytes      = 16 << 20
	MaxOutputBytes     = 64 << 20
	MaxStepDepth       = 16
	maxDefinitionBytes = 1 << 20
)

// ErrTooLarge is the error for input past MaxInputBytes.
const ErrTooLarge jsonvalue.LimitError = "the input is larger than the limit of 16 MiB"

func fileTooLarge(how string) string {
	return fmt.Sprintf("The file is larger than the limit of 1 MiB%s. Move long text into a file beside it.", how)
}
