package definitions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// SettingsFile is the file that makes its folder a project's root.
const SettingsFile = "toolctl.yaml"

const (
	toolsFolder    = "tools"
	entitiesFolder = "entities"
)

// Project reads the definition files under one root, each only when it is asked for. It is safe for concurrent use.
type Project struct {
	Root     string // absolute; empty outside any project
	Settings *Settings
	Opened   time.Time // before any file was read

	entityTypes sync.Map // ID to *EntityType
}

// FindRoot returns the nearest folder at or above dir that has a settings file, or "".
func FindRoot(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, SettingsFile)); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// ReadProject reads the settings of the project at an absolute root. With no root, the project is empty. Along
// with definition errors it returns the project with as much of the settings as could be read.
func ReadProject(root string) (*Project, error) {
	p := &Project{Root: root, Opened: time.Now()}
	var text []byte
	var readErr, parseErr error
	if root != "" {
		text, readErr = p.readFile(SettingsFile)
	}
	if errors.Is(readErr, fs.ErrNotExist) {
		return nil, fmt.Errorf("There is no %s in '%s'. Name a project's root, or make one with `toolctl init`.", SettingsFile, root)
	}
	p.Settings, parseErr = parseSettings(text)
	if readErr != nil {
		return p, readErr
	}
	return p, parseErr
}

// entityType is ReadEntityType, but reads each file once into a copy that nothing may change.
func (p *Project) entityType(id string) (*EntityType, error) {
	if known, ok := p.entityTypes.Load(id); ok {
		return known.(*EntityType), nil
	}
	t, err := p.ReadEntityType(id)
	if err == nil {
		p.entityTypes.Store(id, t)
	}
	return t, err
}

// EntityTypes returns the types whose files have no mistakes, and whether that is all of them. Nothing may change them.
func (p *Project) EntityTypes() (types []*EntityType, all bool) {
	ids := p.EntityTypeIDs()
	for _, id := range ids {
		if t, err := p.entityType(id); err == nil {
			types = append(types, t)
		}
	}
	return types, len(types) == len(ids)
}

// ReadEntityType reads the entity type of that ID, and returns fs.ErrNotExist if there is none.
func (p *Project) ReadEntityType(id string) (*EntityType, error) {
	if !isIDPart(id) {
		return nil, fs.ErrNotExist
	}
	file, text, err := p.readDefinition(entitiesFolder + "/" + id)
	if err != nil {
		return nil, err
	}
	return p.parseEntityType(id, file, text)
}

// readDefinition reads the file that has this name and either ending.
func (p *Project) readDefinition(stem string) (file string, text []byte, err error) {
	if p.Root == "" {
		return "", nil, fs.ErrNotExist
	}
	file = stem + ".yaml"
	text, err = p.readFile(file)
	otherText, otherErr := p.readFile(stem + ".yml")
	switch {
	case errors.Is(otherErr, fs.ErrNotExist):
		return file, text, err
	case errors.Is(err, fs.ErrNotExist):
		return stem + ".yml", otherText, otherErr
	}
	return file, nil, Position{File: file}.Errorf("There is also a %s.yml. Remove one of the two.", stem)
}

func (p *Project) readFile(name string) ([]byte, error) {
	file, err := os.Open(filepath.Join(p.Root, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil, fs.ErrNotExist
	}
	var text []byte
	if err == nil {
		defer file.Close()
		text, err = ReadText(file, maxDefinitionBytes)
	}
	switch {
	case errors.Is(err, ErrTooLarge):
		return nil, Position{File: name}.Errorf("%s", fileTooLarge(""))
	case err != nil:
		return nil, Position{File: name}.Errorf("The file cannot be read: %v.", WithoutPath(err))
	}
	return text, nil
}

// WithoutPath returns the cause of a file error, for a message that names the file itself.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
