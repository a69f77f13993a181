package handles

import (
	"fmt"

	"toolctl/definitions"
)

// InvalidHandle is the error for text that has no UUID after the prefix.
type InvalidHandle string

// UnknownHandle is the error for a handle that is unknown, has expired, or is another account's.
type UnknownHandle string

// NotContentHandle is the error for a handle whose value, or whose input's type, is no content entity.
type NotContentHandle string

func (h InvalidHandle) Error() string { return describe(string(h), "is not a valid handle") }
func (h UnknownHandle) Error() string { return describe(string(h), "does not exist or has expired") }
func (h NotContentHandle) Error() string {
	return describe(string(h), "does not reference a content entity")
}

func (h InvalidHandle) Handle() string    { return string(h) }
func (h UnknownHandle) Handle() string    { return string(h) }
func (h NotContentHandle) Handle() string { return string(h) }

func describe(handle, what string) string {
	return fmt.Sprintf("The handle %s %s.", definitions.JSON(handle), what)
}
