package lint

import (
	"cmp"
	"context"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
)

// How long one check may take. A file that does not answer at once is locked.
const (
	fileTimeout   = 3 * time.Second
	serverTimeout = 20 * time.Second
)

// openSources tries each source, or without connect, each that is a file.
func (l *linter) openSources(ctx context.Context) {
	for name, declared := range l.Files.Settings.Sources {
		if l.connect || l.isFile(name) {
			l.usable[name] = true // or checkSource would not try it
			l.usable[name] = l.checkSource(ctx, name, declared.At, func(ctx context.Context) error { return l.Registry.Sources.Connect(ctx, name) })
		}
	}
}

func (l *linter) isFile(name string) bool {
	kind, _ := l.Registry.Sources.Kind(name)
	return kind == definitions.SQLite
}

// checkSource runs a check against a source that is usable, and reports whether it passed. Without connect, only
// mistakes in files count: the database may be one that is yet to be made.
func (l *linter) checkSource(ctx context.Context, name string, at definitions.Position, check func(context.Context) error) bool {
	if !l.usable[name] {
		return false
	}
	timeout, slow := serverTimeout, "has not answered"
	if l.isFile(name) {
		timeout, slow = fileTimeout, "has been locked by another program"
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := check(ctx)
	switch mistakes := definitions.Mistakes(err); {
	case err != nil && ctx.Err() == context.DeadlineExceeded:
		l.usable[name], l.timedOut = false, true
		findings := &l.warnings
		if l.connect {
			findings = &l.errors
		}
		*findings = append(*findings, at.Errorf("The source '%s' %s for %s, so what uses it was not checked. Try again later.", name, slow, timeout))
	case mistakes != nil:
		l.errors = append(l.errors, mistakes...)
	case err != nil && l.connect:
		l.errors = append(l.errors, at.Errorf("%s", err))
	}
	return err == nil
}

func (l *linter) checkAgainstSource(ctx context.Context, t *entities.Type) {
	l.checkSource(ctx, t.Source, cmp.Or(t.Keys["table"], t.Keys["resource"], t.Keys["source"]), func(ctx context.Context) error {
		_, err := t.Repository.Fields(ctx, "")
		if err == nil && l.connect && t.Table != "" { // no row is of this bundle, yet the database checks the right to select
			_, err = source.List(ctx, t.Repository, source.Query{Bundle: "-"})
		}
		return err
	})
}
