package definitions

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// File is a YAML file among the definitions.
type File struct {
	ID   string // made from its path, which may not be a valid ID
	Path string // relative to the root
}

// ToolFiles lists the YAML files under tools/ whose ID starts with prefix, in no particular order.
func (p *Project) ToolFiles(prefix string) []File { return p.listFiles(toolsFolder, "", prefix, nil) }

// EntityTypeFiles lists the YAML files under entities/, in no particular order.
func (p *Project) EntityTypeFiles() []File { return p.listFiles(entitiesFolder, "", "", nil) }

// EntityTypeIDs lists the project's entity types in order, whether or not their files are sound.
func (p *Project) EntityTypeIDs() []string {
	var ids []string
	for _, file := range p.EntityTypeFiles() {
		if isIDPart(file.ID) {
			ids = append(ids, file.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// listFiles follows links to folders, as reading a manifest does; ancestors keeps it out of loops.
func (p *Project) listFiles(folder, provider, prefix string, ancestors []fs.FileInfo) []File {
	if p.Root == "" {
		return nil
	}
	dir, err := os.Open(filepath.Join(p.Root, folder))
	if err != nil {
		return nil
	}
	defer dir.Close()
	self, err := dir.Stat()
	if err != nil || slices.ContainsFunc(ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, self) }) {
		return nil
	}
	entries, _ := dir.ReadDir(-1)
	var files []File
	for _, entry := range entries {
		name := entry.Name()
		stem, isYAML := strings.CutSuffix(name, ".yaml")
		if !isYAML {
			stem, isYAML = strings.CutSuffix(name, ".yml")
		}
		switch id := provider + stem; {
		case strings.HasPrefix(name, "."), strings.Contains(name, ":"):
		case isYAML && !entry.IsDir() && strings.HasPrefix(id, prefix):
			files = append(files, File{ID: id, Path: folder + "/" + name})
		case !isYAML && (entry.IsDir() || entry.Type() == fs.ModeSymlink) && isIDPart(name) &&
			(strings.HasPrefix(id+":", prefix) || strings.HasPrefix(prefix, id+":")):
			files = append(files, p.listFiles(folder+"/"+name, id+":", prefix, append(ancestors, self))...)
		}
	}
	return files
}
