package form

import (
	"context"
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"github.com/charmbracelet/x/ansi"

	"toolctl/cmd/internal/screen"
	"toolctl/runner"
)

// Exit is a way to leave a question without answering it.
type Exit string

func (e Exit) Error() string { return string(e) }

// Quit ends the whole form. No other Exit reaches the caller.
const (
	Quit     Exit = "quit"
	back     Exit = "back"
	leaveOut Exit = "leave out"
	setNull  Exit = "null"
)

func (e Exit) key() string {
	return map[Exit]string{Quit: "esc", back: "shift+tab", leaveOut: "ctrl+x", setNull: "ctrl+n"}[e]
}

// question is what stands around a field. Its text need not be safe.
type question struct {
	title   string
	notes   []string
	problem string // why the last answer was refused
	exits   []Exit // besides Quit
}

// prompt is one question on the screen. It leaves nothing behind.
type prompt struct {
	question
	out   *screen.Stream
	field *huh.Form
	list  *list // nil unless the field is a search
	keys  string

	width, height int
	done          bool
	exit          error
}

func (f *Form) show(ctx context.Context, q question, field huh.Field, keys string, list *list) error {
	p := &prompt{question: q, out: f.Out, list: list, keys: keys, width: 80, height: 24}
	p.exits = append([]Exit{Quit}, q.exits...)
	p.field = huh.NewForm(huh.NewGroup(field)).WithTheme(huh.ThemeFunc(theme)).WithShowHelp(false).WithShowErrors(false)
	in, err := borrowKeyboard(f.In)
	if err != nil {
		return unusable(err)
	}
	defer in.release()
	_, err = tea.NewProgram(p, tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(f.Out.Raw), tea.WithoutSignalHandler()).Run()
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return Quit
	case err != nil:
		return unusable(err)
	}
	return p.exit
}

func unusable(cause error) error {
	return runner.Refuse(runner.ExecutionFailed, "The terminal cannot be used: %w.", cause)
}

// theme has no colour: that is left to screen, which knows when it is wanted.
func theme(dark bool) *huh.Styles {
	styles := huh.ThemeBase(dark)
	styles.Focused.TextInput.Placeholder = styles.Focused.TextInput.Placeholder.UnsetForeground().Faint(true)
	return styles
}

func (p *prompt) Init() tea.Cmd { return tea.Batch(p.field.Init(), p.list.refresh()) }

func (p *prompt) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	if p.done {
		return p, nil
	}
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		if message.Width == 0 || message.Height == 0 { // a terminal that does not know its size
			return p, func() tea.Msg { return tea.WindowSizeMsg{Width: p.width, Height: p.height} }
		}
		p.width, p.height = message.Width, message.Height
	case tea.KeyPressMsg:
		for _, exit := range p.exits {
			if message.String() == exit.key() || message.String() == "ctrl+c" {
				p.done, p.exit = true, exit
				return p, tea.Quit
			}
		}
	}
	var next tea.Cmd
	if p.list == nil || !p.list.handle(message) {
		_, next = p.field.Update(message)
	}
	if p.done = p.field.State == huh.StateCompleted || p.list != nil && p.list.chosen; p.done {
		return p, tea.Quit
	}
	return p, tea.Batch(next, p.list.refresh())
}

func (p *prompt) View() tea.View {
	if p.done {
		return tea.NewView("")
	}
	head := p.wrapped(screen.Heading, p.title)
	for _, note := range p.notes {
		head = append(head, p.wrapped(screen.Plain, note)...)
	}
	head = append(head, p.field.View())

	foot := p.wrapped(screen.Error, p.problem)
	for _, err := range p.field.Errors() {
		foot = p.wrapped(screen.Error, err.Error())
	}
	if p.list != nil && p.list.err != nil {
		foot = p.wrapped(screen.Error, p.list.err.Error())
	}
	keys := p.keys
	for _, exit := range p.exits {
		keys += " · " + exit.key() + " " + string(exit)
	}
	foot = append(foot, p.wrapped(screen.Faint, keys)...)
	if p.list != nil {
		head = append(head, p.list.view(p.out, p.width, p.height-len(head)-len(foot)-1)...)
	}
	return tea.NewView(strings.Join(append(head, foot...), "\n"))
}

// wrapped returns any text as safe lines that fit the terminal.
func (p *prompt) wrapped(style screen.Style, text string) []string {
	text = screen.Line(strings.Join(strings.Fields(text), " "))
	if text == "" {
		return nil
	}
	lines := strings.Split(ansi.Wrap(text, p.width, ""), "\n")
	for i, line := range lines {
		lines[i] = p.out.Paint(style, line)
	}
	return lines
}
