package loaders

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// handWritten lets the suite fill a read-only source, as a person would: a file for each entity.
type handWritten struct {
	repository
	root  string
	count int
}

func (h *handWritten) Create(ctx context.Context, _ string, fields map[string]any) (*definitions.Entity, error) {
	h.count++
	id := strconv.Itoa(h.count)
	if err := os.WriteFile(filepath.Join(h.root, "item."+id+".yml"), []byte(definitions.JSON(fields)), 0o666); err != nil {
		return nil, err
	}
	return h.Load(ctx, id)
}

func configFiles(t *testing.T) *handWritten {
	root := t.TempDir()
	return &handWritten{root: root, repository: repository{project(t, root).Repository(&definitions.EntityType{ID: "item", Label: "Item", LabelField: "name", Files: "item.*.yml"})}}
}

func TestConfigFilesConform(t *testing.T) {
	subject{
		open:    func(t *testing.T) source.Repository { return configFiles(t) },
		untyped: true,
		// Files are never written, and have only the fields that they hold.
		except: []string{"describes itself", "keeps values", "takes exact IDs", "patches", "writes back", "refuses stale", "loses no update", "stops when told to"},
	}.conforms(t)
}
