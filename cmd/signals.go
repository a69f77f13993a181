package cmd

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"toolctl/runner/handler"
)

// interruption is the cause of a context that a signal ended. Tools are passed the same signal. As a command's
// error, it ends the program silently.
type interruption syscall.Signal

func (i interruption) Error() string          { return i.Signal().String() }
func (i interruption) Signal() syscall.Signal { return syscall.Signal(i) }
func (i interruption) exitStatus() int        { return 128 + int(i) }

// catchSignals makes a signal end the command's context and not the process, so that tools can clean up and what
// they did is still reported.
func (inv *invocation) catchSignals(command *cobra.Command) context.Context {
	ctx, cancel := context.WithCancelCause(command.Context())
	signals := make(chan os.Signal, 1)
	for _, caught := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(caught) { // as under nohup
			signal.Notify(signals, caught)
		}
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // makes a closed pipe an error of the write
	go func() { cancel(interruption((<-signals).(syscall.Signal))) }()
	command.SetContext(ctx)
	inv.stdout.Interrupted, inv.stderr.Interrupted = ctx.Done(), ctx.Done()
	return ctx
}

// unlessInterrupted waits for a read that nothing can cancel, such as one from a terminal, only while ctx lasts.
func unlessInterrupted[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), &handler.Failure{Kind: handler.Interrupted, Category: handler.Runtime, Message: "Interrupted before the tool ran."}
	}
}
