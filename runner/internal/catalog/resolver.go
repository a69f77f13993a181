package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/program"
	"toolctl/runner/internal/query"
	"toolctl/runner/internal/steps"
	"toolctl/runner/internal/toolbelt"
	"toolctl/runner/internal/twin"
	"toolctl/validation"
)

// TooDeep is the message for steps that are nested past the limit.
const TooDeep = "The steps are nested deeper than the limit of 16. Call the inner tools directly."

// resolver reads one tool and, once each, the tools of its steps. Its methods return fs.ErrNotExist, or definition
// errors along with what could be read of the tool.
type resolver struct {
	*Catalog
	chain   []string // the manifests being read, outermost first
	called  map[string]resolved
	tooDeep bool
}

type resolved struct {
	tool *Tool
	err  error
}

func (c *Catalog) newResolver() *resolver {
	return &resolver{Catalog: c, called: map[string]resolved{}}
}

// tool reads a declared tool or a twin.
func (r *resolver) tool(id string) (*Tool, error) {
	tool, err := r.declared(id)
	originalID, mayBeTwin := strings.CutSuffix(id, twin.Suffix)
	if !mayBeTwin || !errors.Is(err, fs.ErrNotExist) {
		return tool, err
	}
	original, err := r.declared(originalID)
	if err != nil {
		return original, err
	}
	if !original.HasTwin() {
		return nil, fs.ErrNotExist
	}
	return original.twin(), nil
}

func (r *resolver) declared(id string) (*Tool, error) {
	return r.resolve(id, func(find definitions.Finder) (*definitions.Tool, job.Handler, error) { return r.read(id, find) })
}

// Setup reads the `setup` of a test, as an atomic tool that has those steps. See definitions.Project.Setup.
func (t *Tool) Setup(test definitions.Test) (*Tool, error) {
	return t.catalog.newResolver().resolve("the setup of "+t.ID, func(find definitions.Finder) (*definitions.Tool, job.Handler, error) {
		setup, err := t.catalog.Files.Setup(t.Original.Tool, t.Inputs, test, find)
		return setup, handlerOf(setup), err
	})
}

func (r *resolver) resolve(id string, read func(definitions.Finder) (*definitions.Tool, job.Handler, error)) (*Tool, error) {
	if start := slices.Index(r.chain, id); start >= 0 {
		return nil, fmt.Errorf("The steps form a cycle: %s calls %s.", strings.Join(r.chain[start:], " calls "), id)
	}
	r.chain = append(r.chain, id)
	defer func() { r.chain = r.chain[:len(r.chain)-1] }()

	t := &Tool{catalog: r.Catalog, Called: map[string]*Tool{}}
	var err error
	t.Tool, t.Handler, err = read(func(id string) (*definitions.Tool, error) { return r.step(t, id) })
	if t.Tool == nil {
		return nil, err
	}
	t.deriveFields()
	if r.tooDeep && t.Steps != nil { // the tools further in may be sound by themselves, so only this one is blamed
		return t, t.Keys["run"].Errorf(TooDeep)
	}
	mistakes := append(definitions.Mistakes(err), r.check(t)...)
	if mistakes == nil && t.Steps != nil && t.Steps.Atomic {
		mistakes = t.checkAtomic()
	}
	return t, mistakes.Err()
}

// deriveFields works out what follows from a tool's definition, its handler and the tools that it calls.
func (t *Tool) deriveFields() {
	t.Original, t.writes = t, sync.OnceValue(t.findWrites)
	t.InputMap, t.OutputMap = t.Inputs.AsMap(), t.Outputs.AsMap()
	t.Permission = *cmp.Or(t.Handler.Permission, &entities.Permission{Names: t.Permissions})
	t.ReadsStdin, t.RunsCode = t.Program != nil && t.Program.Stdin == definitions.StdinInherit, t.Handler.RunsCode
	if t.Steps == nil {
		return
	}
	t.inline = map[*definitions.Tool]*Tool{}
	for _, step := range t.Steps.Calls {
		if step.Inline != nil {
			t.inline[step.Inline] = &Tool{Tool: step.Inline, Handler: handlerOf(step.Inline), catalog: t.catalog}
			t.inline[step.Inline].deriveFields()
		}
		if callee := t.Callee(step); callee != nil {
			t.ReadsStdin, t.RunsCode = t.ReadsStdin || callee.ReadsStdin, t.RunsCode || callee.RunsCode
		}
	}
}

func (c *Catalog) read(id string, find definitions.Finder) (*definitions.Tool, job.Handler, error) {
	if goTool := c.goTool(id); goTool != nil {
		t, err := c.Files.Signature(id, []byte(goTool.Manifest))
		if _, registered := c.registered.Load(id); registered && c.Files.HasTool(id) {
			err = definitions.Position{File: id}.Errorf("This tool is both a Go function and a file under tools/. Rename one.")
		}
		return t, goTool.Handler, err
	}
	t, err := c.Files.Tool(id, find)
	return t, handlerOf(t), err
}

// handlerOf is where the handler of a manifest or an inline step is chosen.
func handlerOf(t *definitions.Tool) job.Handler {
	switch {
	case t != nil && t.Steps != nil:
		return job.Handler{Prepare: steps.Prepare}
	case t != nil && t.Query != nil:
		return query.Handler(t.Query)
	}
	return program.Handler(t)
}

// step reads a tool that a step of outer calls.
func (r *resolver) step(outer *Tool, id string) (*definitions.Tool, error) {
	r.tooDeep = r.tooDeep || len(r.chain) > definitions.MaxStepDepth
	if r.tooDeep {
		return nil, errors.New(TooDeep)
	}
	inner, known := r.called[id]
	if !known {
		inner.tool, inner.err = r.tool(id)
		r.called[id] = inner
	}
	if errors.Is(inner.err, fs.ErrNotExist) {
		return nil, fmt.Errorf("There is no tool '%s'. %s", id, r.Suggest(id))
	} else if inner.err != nil {
		return nil, inner.err
	}
	outer.Called[id], outer.depth = inner.tool, max(outer.depth, inner.tool.depth+1)
	r.tooDeep = r.tooDeep || len(r.chain)+inner.tool.depth > definitions.MaxStepDepth
	return inner.tool.Tool, nil
}

// check finds the mistakes that take validation or other tools to see.
func (c *Catalog) check(t *Tool) definitions.Errors {
	errs := validation.Settle(slices.Concat(t.Inputs, t.Outputs))
	if t.HasTwin() && !c.declares(t.ID+twin.Suffix) {
		_, clashes := twin.Inputs(t.Inputs)
		errs = append(errs, clashes...)
	}
	for _, step := range cmp.Or(t.Steps, &definitions.Steps{}).Calls {
		if callee := t.Called[step.Tool]; callee != nil && callee.Handler.Alone {
			errs = append(errs, step.At.Errorf("'%s' cannot be a step. To make several writes in one transaction, give the steps `atomic: true`.", step.Tool))
		}
		sql := step.With.Members[toolbelt.SQLInput]
		if callee := t.Called[step.Tool]; callee != nil && callee.Handler.RawSQL != nil && sql.Template.Placeholders() != nil && sql.Template.Alone() == nil {
			errs = append(errs, sql.At.Errorf("A placeholder within SQL would be run as code. Write :name there, and give its value under `params`."))
		}
	}
	if t.Instead != "" && !c.declares(t.Instead) && !c.declaresTwin(t.Instead) {
		errs = append(errs, t.Keys["instead"].Errorf("There is no tool '%s'. %s", t.Instead, c.Suggest(t.Instead)))
	}
	return errs
}

// declaresTwin looks no further than the original's own manifest, so that tools may name each other.
func (c *Catalog) declaresTwin(id string) bool {
	originalID, mayBeTwin := strings.CutSuffix(id, twin.Suffix)
	original, _, _ := c.read(originalID, func(string) (*definitions.Tool, error) { return nil, fs.ErrNotExist })
	return mayBeTwin && original != nil && (&Tool{Tool: original}).HasTwin()
}
