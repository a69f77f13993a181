package cmd

import (
	"github.com/spf13/pflag"

	"toolctl/cmd/internal/screen"
	"toolctl/runner"
)

func addChunks(flags *pflag.FlagSet) {
	flags.Int("chunk", 0, "commit every `N` rows, so that no lock is held for long")
	flags.String("pause", "", "wait this `time` between chunks, such as 100ms")
}

func (o *runOptions) readChunks(flags *pflag.FlagSet) error {
	pause, err := duration("--pause", flags.Lookup("pause").Value.String())
	switch {
	case err != nil:
		return err
	case !flags.Changed("chunk") && flags.Changed("pause"):
		return runner.Refuse(runner.InvalidOption, "--pause is the wait between chunks. Add --chunk, as in --chunk 1000.")
	case !flags.Changed("chunk"):
		return nil
	}
	o.chunks = &runner.Chunks{}
	if o.chunks.Size, _ = flags.GetInt("chunk"); pause != nil {
		o.chunks.Pause = *pause
	}
	return nil
}

// showChunks gives a write in chunks a bar, if there is a terminal.
func showChunks(stream *screen.Stream, request *runner.Request) {
	var bar *screen.Progress
	request.Chunks.Progress = func(done, total int, ended bool) {
		if done == 0 && !ended {
			bar = stream.StartProgress("row", int64(total), stream)
		}
		if bar != nil && ended {
			_, bar = bar.End(), nil // the stream keeps its error
		} else if bar != nil {
			bar.Update(int64(done), done, 0)
		}
	}
	if withoutBar := request.Waiting; withoutBar != nil {
		request.Waiting = func(message string) {
			if bar != nil {
				waitNotice(stream, bar)(message)
			} else {
				withoutBar(message)
			}
		}
	}
}
