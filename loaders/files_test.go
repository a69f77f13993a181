package loaders

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// handWritten lets the suite fill a read-only source, as a person would: a file for each entity.
type handWritten struct {
	source.Repository
	root  string
	count int
}

func (h *handWritten) Write(ctx context.Context, write source.Write) (before, after *definitions.Entity, err error) {
	if write.Action != source.Create {
		return h.Repository.Write(ctx, write)
	}
	h.count++
	id := strconv.Itoa(h.count)
	if err := os.WriteFile(filepath.Join(h.root, "item."+id+".yml"), []byte(jsonvalue.Encode(write.Fields)), 0o666); err != nil {
		return nil, nil, err
	}
	after, err = h.Load(ctx, id)
	return nil, after, err
}

func configFiles(t *testing.T) *handWritten {
	root := t.TempDir()
	return &handWritten{root: root, Repository: project(t, root).Repository(&definitions.EntityType{ID: "item", Label: "Item", LabelField: "name", Files: "item.*.yml"})}
}

func TestConfigFilesConform(t *testing.T) {
	subject{
		open:    func(t *testing.T) source.Repository { return configFiles(t) },
		untyped: true,
		// Files are never written, and have only the fields that they hold.
		except: []string{"describes itself", "keeps values", "takes exact IDs", "patches", "writes back", "journals its writes", "refuses stale", "loses no update", "stops when told to"},
	}.conforms(t)
}
