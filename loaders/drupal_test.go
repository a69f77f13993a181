package loaders

import (
	"context"
	"errors"
	"testing"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/testdata/drupaltest"
)

// Drupal shows no fields of an empty custom type, keeps no fractions of a second, does not tell an empty list from
// null, compares text as its own database does, and has no JSON fields, conditional write or undo. Those rules are left out.
func TestConformanceOfDrupal(t *testing.T) {
	subject{
		except: []string{"describes itself", "keeps values", "filters", "compares text", "orders text", "tests members", "loses no update", "journals its writes"},
		open: func(t *testing.T) source.Repository {
			bundle := drupaltest.Bundle{Type: "item--item", Key: "id", Attributes: map[string]any{}}
			for _, name := range itemType().Fields.Names() {
				bundle.Attributes[name] = nil
			}
			site := drupaltest.New(t, bundle)
			sources := newSources(t.TempDir(), &definitions.Settings{Sources: map[string]definitions.Source{"site": site.Source()}})
			t.Cleanup(func() { check(t, sources.Close()) })
			return sources.Repository(&definitions.EntityType{
				ID: "item", Label: "Item", LabelField: "name", Writable: true, Source: "site", Resource: "item",
			})

		},
	}.conforms(t)
}

func TestDrupalRefusesAWriteInAnAtomicTransaction(t *testing.T) {
	sources := newSources(t.TempDir(), &definitions.Settings{Sources: map[string]definitions.Source{"site": {Name: "site", URL: "http://127.0.0.1:1/jsonapi"}}})
	nodes := sources.Repository(&definitions.EntityType{ID: "node", Source: "site", Resource: "node", Writable: true})
	err := Transact(t.Context(), TxOptions{Atomic: true}, func(ctx context.Context) error {
		_, _, err := nodes.Write(ctx, source.Write{Action: source.Create, Bundle: "page"})
		return err
	})
	if _, refused := errors.AsType[*source.NotAtomic](err); !refused {
		t.Errorf("got %v, want a *source.NotAtomic", err)
	}
}
