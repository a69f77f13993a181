package screen

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"toolctl/definitions/plural"

	"github.com/charmbracelet/x/ansi"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

const (
	// maxPartialLine bounds the text that waits for the end of its line.
	maxPartialLine = 4096
	// barWidth leaves room in 80 columns for the ^C that a terminal echoes, which would otherwise wrap the line.
	barWidth = 24
)

// Progress is a bar on a terminal. What is written to it appears above the bar.
type Progress struct {
	// Results is where whole lines for standard output go while the bar is shown.
	Results io.Writer

	terminal     io.Writer
	canvas       *mpb.Progress
	bar          *mpb.Bar
	done, failed atomic.Int64
	size         int64
	reached      atomic.Int64 // of the size

	mutex      sync.Mutex
	unfinished []byte
}

// StartProgress counts things of a unit, with a bar and the time left for work of that size, or a spinner for 0. It returns nil where there is no
// terminal, or where results may reach it by another way, as through a pager: redrawing the bar would erase them.
func (s *Stream) StartProgress(unit string, size int64, results *Stream) *Progress {
	own, _ := s.file.Stat()
	theirs, err := results.file.Stat()
	shared := os.SameFile(own, theirs)
	if err != nil || !s.IsTerminal() || !shared && (results.IsTerminal() || theirs.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0) {
		return nil
	}
	p := &Progress{Results: results, terminal: s.Raw, canvas: mpb.New(mpb.WithOutput(s.Raw)), size: size}
	if shared {
		p.Results = p.canvas
	}
	var filler mpb.BarFillerBuilder = mpb.BarStyle()
	if size == 0 {
		filler = mpb.SpinnerStyle().PositionLeft()
	}
	start := time.Now()
	// The total is past the size, so that the bar does not end while there are still results to show above it.
	p.bar = p.canvas.New(size+min(size, 1), filler, mpb.BarWidth(barWidth), mpb.PrependDecorators(decor.Any(func(decor.Statistics) string {
		done, failed := p.done.Load(), p.failed.Load()
		text := fmt.Sprintf("%s, %.0f/s", plural.Count(done, unit), float64(done)/time.Since(start).Seconds())
		if failed > 0 {
			text += fmt.Sprintf(", %d failed", failed)
		}
		if reached, took := p.reached.Load(), time.Since(start); reached > 0 && reached < size && took > time.Second {
			left := time.Duration(float64(took) * float64(size-reached) / float64(reached))
			text += fmt.Sprintf(", about %v left", max(left.Round(time.Second), time.Second))
		}
		return text
	})))
	return p
}

// Update moves the bar.
func (p *Progress) Update(reached int64, done, failed int) {
	p.reached.Store(reached)
	p.done.Store(int64(done))
	p.failed.Store(int64(failed))
	p.bar.SetCurrent(min(reached, p.size))
}

// Write passes on only whole lines, since the bar erases whatever shares its line.
func (p *Progress) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.unfinished = append(p.unfinished, text...)
	whole := bytes.LastIndexByte(p.unfinished, '\n') + 1
	if len(p.unfinished)-whole > maxPartialLine {
		p.unfinished = append(p.unfinished, '\n')
		whole = len(p.unfinished)
	}
	_, err := p.canvas.Write(p.unfinished[:whole])
	p.unfinished = p.unfinished[whole:]
	return len(text), err
}

// End shows all that was written, and takes the bar away. With an error, some of it was lost.
func (p *Progress) End() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.unfinished) > 0 {
		_, _ = p.canvas.Write(append(p.unfinished, '\n')) // the canvas keeps its error
	}
	p.bar.Abort(true)
	p.canvas.Wait()
	_, _ = io.WriteString(p.terminal, "\r"+ansi.EraseLineRight) // what such an echo has pushed aside
	return p.canvas.Error
}
