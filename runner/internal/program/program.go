// Package program is the handler behind `command` and `script`.
package program

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/handler"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/process"
	"toolctl/validation"
)

// Handler returns the handler of a `command` or `script`. The tool may be one that could not be read.
func Handler(tool *definitions.Tool) job.Handler {
	h := job.Handler{Prepare: prepare, RunsCode: true}
	if tool == nil || tool.Program == nil {
		return h
	}
	isList := func(output *definitions.Value) bool {
		return output.Items != nil && (tool.Program.Stdout == "" || tool.Program.Stdout == output.Name)
	}
	if i := slices.IndexFunc(tool.Outputs, isList); i >= 0 {
		h.Rows = tool.Outputs[i].Name
	}
	return h
}

// prepare works out a call's arguments and environment, and refuses values that they cannot carry safely.
func prepare(_ context.Context, call *job.Call) (*job.Prepared, error) {
	program, scope := call.Tool.Program, call.Scope
	arguments := argumentList{scope: scope}
	var templates []definitions.Template
	for _, group := range program.Arguments {
		arguments.addGroup(group)
		templates = append(templates, group.Arguments...)
		if group.If != nil {
			templates = append(templates, definitions.Template{{Placeholder: group.If}})
		}
	}
	for _, variable := range program.Env {
		templates = append(templates, variable.Value)
	}
	if err := scope.CheckFields(templates...); err != nil {
		return nil, err
	}

	dir := folder(program, call.Root, call.Dir)
	env, violations := environment(call, dir)
	if err := oneForEachInput(append(arguments.violations, violations...), call.Tool.Inputs).Err(); err != nil {
		return nil, err
	}
	if err := CheckVariables(call.Access.Project.Settings.Variables, program); err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("The tool's folder '%s' does not exist. Create it, or correct `dir`.", dir)
	}
	spec := process.Spec{Args: arguments.real, Dir: dir, Env: env, Alone: call.Terminal}
	return &job.Prepared{
		Command: arguments.masked,
		Run:     func(ctx context.Context) (job.Reply, error) { return run(ctx, call, spec) },
	}, nil
}

// oneForEachInput keeps the first violation of each path, in declared order: one value may be used many times.
func oneForEachInput(violations validation.Violations, inputs definitions.Values) validation.Violations {
	seen := map[string]bool{}
	violations = slices.DeleteFunc(violations, func(v validation.Violation) bool {
		repeated := seen[v.Path]
		seen[v.Path] = true
		return repeated
	})
	rank := func(v validation.Violation) int {
		name, _, _ := strings.Cut(v.Path, ".")
		return slices.Index(inputs.Names(), name)
	}
	slices.SortStableFunc(violations, func(a, b validation.Violation) int { return cmp.Compare(rank(a), rank(b)) })
	return violations
}

func run(ctx context.Context, call *job.Call, spec process.Spec) (job.Reply, error) {
	var err error
	if spec.Path, err = Locate(call.Access.Project, call.Tool.Program, call.Dir); err != nil {
		return job.Reply{}, &job.NotStarted{Err: err}
	}
	stdout, stderr := connect(call, &spec)
	exit, err := process.Run(ctx, spec)
	if notStarted, ok := errors.AsType[*process.StartError](err); ok {
		return job.Reply{}, &job.NotStarted{Err: whyNotStarted(call.Call, spec.Args[0], notStarted.Err)}
	}

	if err == nil && (exit.Signal != 0 || call.Tool.Program.Exit[exit.Code] != definitions.ExitSuccess) {
		err = failure(call.Tool, exit, stderr.lastLine())
	}
	var reply job.Reply
	switch {
	case stdout == nil, errors.Is(err, job.ErrResultTooLarge), errors.Is(err, errTooMuchOutput):
	case len(call.Tool.Outputs) == 0:
		reply.Stdout = new(string(bytes.Join(stdout.pieces, nil)))
	case err != nil:
		showUnused(call, stdout.text())
	default:
		reply.Outputs, err = takeOutputs(call, stdout)
	}
	return reply, err
}

// connect passes the caller's streams straight on where it can, so that the tool sees a terminal as one.
func connect(call *job.Call, spec *process.Spec) (stdout *capture, stderr *tail) {
	switch call.Tool.Program.Stdin {
	case definitions.StdinJSON:
		spec.Stdin = strings.NewReader(jsonvalue.Encode(validation.InOrder(call.Tool.Inputs.AsMap(), call.Inputs)) + "\n")
	case definitions.StdinInherit:
		spec.Stdin = call.Stdin
	}
	spec.Stdout = call.Stdout
	if call.Stdout == nil || len(call.Tool.Outputs) > 0 {
		stdout = &capture{room: call.NewRoom()}
		stdout.room.Limit(errTooMuchOutput)
		spec.Stdout = stdout
	}
	stderr, spec.Stderr = &tail{}, call.Stderr
	for _, meaning := range call.Tool.Program.Exit {
		if explainsItself(meaning) {
			spec.Stderr = io.MultiWriter(stderr, cmp.Or(call.Stderr, io.Discard))
		}
	}
	return stdout, stderr
}

func explainsItself(meaning definitions.Meaning) bool {
	return handler.Category(meaning) == handler.Input || handler.Category(meaning) == handler.Access
}

func failure(tool *definitions.Tool, exit process.Exit, lastLine string) error {
	failure := handler.Fail(handler.Runtime, "Tool '%s' exited with status %d.", tool.ID, exit.Code)
	meaning := tool.Program.Exit[exit.Code]
	if exit.Signal != 0 {
		failure.Message = fmt.Sprintf("Tool '%s' was ended by signal %d (%v).", tool.ID, exit.Signal, exit.Signal)
		failure.Cause = killed(exit.Signal)
	} else if explainsItself(meaning) {
		failure.Category, failure.Message = handler.Category(meaning), cmp.Or(lastLine, failure.Message)
	}
	failure.ExitCode = &exit.Code
	return failure
}

// killed is the cause of a failure when a signal that toolctl did not send ended the program.
type killed syscall.Signal

func (k killed) Error() string { return syscall.Signal(k).String() }

// Is lets a program that died of a closed pipe be recognised as one that met it.
func (k killed) Is(target error) bool {
	return syscall.Signal(k) == syscall.SIGPIPE && target == syscall.EPIPE
}

func whyNotStarted(call *handler.Call, name string, err error) error {
	switch {
	case errors.Is(err, syscall.E2BIG):
		return tooLargeTogether(call)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("The program '%s' could not start: it has no #! line, or is built for another system.", name)
	case errors.Is(err, syscall.ENOENT):
		return fmt.Errorf("The program '%s' could not start: the interpreter on its #! line does not exist, or that line ends in CRLF.", name)
	}
	return fmt.Errorf("The program '%s' could not start: %w.", name, definitions.WithoutPath(err))
}
