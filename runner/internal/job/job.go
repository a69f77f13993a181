// Package job is the interface between the runner and the handlers: a call goes in, is Prepared, and then runs to give a Reply.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/placeholders"
	"toolctl/validation"
)

// Handler is the code behind a tool. Only Prepare is required.
type Handler struct {
	// Prepare makes the handler's own checks, and changes nothing.
	Prepare func(context.Context, *Call) (*Prepared, error)
	// Transactional says that it runs in a transaction, so that a failure leaves nothing behind.
	Transactional bool
	// Atomic says that its many writes share one transaction, which can be previewed.
	Atomic bool
	// Alone says that it can be no step, and no line of a batch. TakesCalls says that its inputs name other tools to run.
	Alone, TakesCalls bool
	// WritesOne says that each Prepared has a Write, and InChunks that each has that.
	WritesOne, InChunks bool
	// RawSQL names the inputs that hold SQL and its values, if it takes any. Those may show a hidden column, so an agent gets the
	// tool only by name, and the history gets them only once the run has ended.
	RawSQL []string
	// RunsCode says that it may change the machine in any way, such as by building a program.
	RunsCode bool
	// Rows names the output that it can write to Call.RowsOf as it reads them, if any.
	Rows string
	// FieldsInput names the map, if the tool has it, whose members are an entity's fields.
	FieldsInput string
	// AskForLess is a sentence on how to get a smaller result.
	AskForLess string
	// Example has the inputs that an example must give, where no sample of the required ones would do.
	Example map[string]any
	// Permission takes the place of the manifest's.
	Permission *entities.Permission
	// Narrow makes inputs more exact from those given so far. With an error, it still returns them all.
	Narrow func(ctx context.Context, access entities.Access, inputs definitions.Values, given map[string]any) (definitions.Values, error)
	// MarkSecrets returns the inputs with those parts marked as secret that are so only for what is given.
	MarkSecrets func(registry *entities.Registry, inputs definitions.Values, given map[string]any) definitions.Values
	// Steer rewrites given inputs for the tool named in `instead`, and returns the definitions to print them by.
	Steer func(given map[string]any, target definitions.Values) definitions.Values
	// ShellCall returns a call of a built-in tool that does the same as this one does with an unsaved entity.
	ShellCall func(inputs map[string]any) (id string, equivalent map[string]any)
}

// GoTool is a tool written in Go: a built-in one, or a function that a program has registered.
type GoTool struct {
	Manifest string
	Handler  Handler
}

// Call is what a handler gets.
type Call struct {
	*handler.Call
	Access entities.Access
	// Scope is what its placeholders can name: the inputs and, in an inline step, the earlier steps and the item.
	Scope placeholders.Scope
	// Arguments are the inputs as they were given, to read again once more is known of their types.
	Arguments []validation.Argument
	// Ahead says that a batch is preparing the call before its turn. No database may be asked, so it goes by the
	// fields as they were last seen.
	Ahead bool
	// Secrets returns those of the call, and of the calls that it is a step of.
	Secrets func() []string
	// MaxResult, unless it is 0, is the size in bytes past which the handler should stop. See NewRoom.
	MaxResult int
	// Stream is nil unless the caller takes rows as they are read. Use it through RowsOf.
	Stream *RowStream
	// OutputView is what its rows are checked by.
	OutputView *validation.View

	// RunStep runs one of the tool's steps, whose inputs are those of the scope.
	RunStep func(ctx context.Context, step definitions.Step, scope placeholders.Scope) (Reply, error)
	// Progress, unless it is nil, is told of each step, and each item of one, as it starts.
	Progress func(step definitions.Step, item, items int)

	streamed *Rows
}

// Prepared is a call that its handler has found nothing wrong with, and has not begun.
type Prepared struct {
	Command []string // the argument list, with secrets masked, if the tool is a program
	// Write is set if all that Run does is write one entity. A batch may write it with others instead.
	Write *EntityWrite
	// InChunks, unless it is nil, starts to do what Run does in several transactions.
	InChunks func(ctx context.Context) (Chunks, error)
	// NamesHidden, unless it is nil, reports whether its RawSQL may hold a hidden value, whatever it then changes.
	NamesHidden func() bool
	// Undoes has the runs that it takes back, oldest first.
	Undoes []*history.Run
	// Run may be called a second time, after a preview.
	Run func(ctx context.Context) (Reply, error)
}

// EntityWrite is a write of one entity.
type EntityWrite struct {
	Type    *entities.Type
	Checker *entities.FieldChecker // what its fields were checked against; nil for a delete
	// Make returns it as a transaction is to make it, and Reply words the outcome.
	Make  func(context.Context) source.Write
	Reply func(source.Written) Reply
}

// Chunks is a write to many entities that is under way.
type Chunks interface {
	// Count returns how many entities match, and Left how many are still to be written.
	Count() int
	Left() int
	// Write does the next so many, in the context's transaction, and reports whether that has changed any. After an error, only
	// Close may follow.
	Write(ctx context.Context, count int) (changed bool, err error)
	// Reply says what has been done so far.
	Reply() Reply
	// Verify makes the checks that need all of it to be done.
	Verify(ctx context.Context) error
	Close()
}

// Reply is what a handler hands back, before its outputs are checked.
type Reply struct {
	Outputs map[string]any
	Columns Columns
	Steps   map[string]any // the outputs of each step by its name, for the manifest's message
	Message string         // used if the manifest has none
	Stdout  *string        // what the tool printed, if that was captured and is no output
	Notes   []string       // those in Message that the source added to a write
	Updates UpdateCounts
	Undo    *UndoReport // nil unless it is an undo
}

// UndoReport is what an undo has to say besides its changes.
type UndoReport struct {
	NotRestored []string // as table.field, what a trigger would not let it restore
	Skipped     *int     // how many rows it left out as changed since; nil unless it was to
	TriggerRows int64    // how many rows that triggers inserted stay
	Notes       []string // the same in words
}

// UpdateCounts says what became of the entities that a built-in tool was to update. They are not counted for an
// account that may not view them.
type UpdateCounts struct {
	Changed, Unchanged int
	// CellsLeftAlone is how many cells of an export differ from what is stored, though nobody edited them.
	CellsLeftAlone int
}

// Add adds the counts of another call.
func (u *UpdateCounts) Add(other UpdateCounts) {
	u.Changed, u.Unchanged, u.CellsLeftAlone = u.Changed+other.Changed, u.Unchanged+other.Unchanged, u.CellsLeftAlone+other.CellsLeftAlone
}

// LeftAlone puts CellsLeftAlone in a sentence.
func (u UpdateCounts) LeftAlone() string {
	if u.CellsLeftAlone == 1 {
		return "1 cell differs from the database and was left alone, as it was not edited."
	}
	return fmt.Sprintf("%d cells differ from the database and were left alone, as they were not edited.", u.CellsLeftAlone)
}

// Columns gives, by the path of an output or of a part of one, the order in which to show the members of that map, or of each map in that list.
type Columns map[string][]string

// BadOutput returns the failure of a tool whose outputs are not what it declares.
func BadOutput(format string, args ...any) *handler.Failure {
	failure := handler.Fail(handler.Runtime, format, args...)
	failure.Kind = handler.InvalidOutput
	return failure
}

// InvalidOutputs words the violations of a tool's outputs, or a limit that they are past. It returns nil for any other error.
func InvalidOutputs(toolID string, err error) error {
	if violations, invalid := errors.AsType[validation.Violations](err); invalid {
		return BadOutput("Output validation failed for tool '%s': %s", toolID, violations.Describe("Output"))
	} else if _, tooLarge := errors.AsType[jsonvalue.LimitError](err); tooLarge {
		return BadOutput("The output of tool '%s' is past a limit: %w.", toolID, err)
	}
	return nil
}

// NotStarted is how the Run of a Prepared says that nothing was done, which makes Err a refusal rather than a failure.
type NotStarted struct {
	Err error
}

func (e *NotStarted) Error() string { return e.Err.Error() }
func (e *NotStarted) Unwrap() error { return e.Err }

// Failed returns err as a failure, whose message starts with a prefix. It keeps what a failure within err says,
// except that it was rolled back: the tool that reports it may have done more.
func Failed(prefix string, err error) *handler.Failure {
	failure := handler.Fail(cmp.Or(handler.CategoryOf(err), handler.Runtime), "%s%w", prefix, err)
	if _, tooMuch := errors.AsType[TooMuchOutput](err); tooMuch {
		failure.Kind = handler.InvalidOutput
	}
	if inner, ok := errors.AsType[*handler.Failure](err); ok {
		failure.Kind, failure.ExitCode, failure.OutcomeUnknown = cmp.Or(inner.Kind, failure.Kind), inner.ExitCode, inner.OutcomeUnknown
	}
	return failure
}
