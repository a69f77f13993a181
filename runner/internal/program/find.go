package program

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"

	"toolctl/definitions"
)

// Locate returns the file that a tool's program stands for.
func Locate(program *definitions.Program, root, callerDir string) (string, error) {
	name, _ := program.Arguments[0].Arguments[0].Literal()
	return Find(name, program, folder(program, root, callerDir), root)
}

func folder(program *definitions.Program, root, callerDir string) string {
	if program.Dir == definitions.CallerDir {
		return callerDir
	}
	return filepath.Join(root, program.Dir)
}

// Find returns the file that a program's name stands for. A name with a slash is looked for in the tool's folder
// and then in the root; any other on the PATH, which the tool's own `env` may set. Program may be nil.
func Find(name string, program *definitions.Program, dir, root string) (string, error) {
	candidates, where := []string{name}, " on the PATH"
	if filepath.IsAbs(name) {
		where = ""
	} else if strings.ContainsAny(name, `/`+string(filepath.Separator)) {
		candidates, where = []string{filepath.Join(dir, name), filepath.Join(root, name)}, " in the project"
	} else if path, set := ownPath(program); set {
		candidates = nil
		for _, entry := range filepath.SplitList(path) {
			if !filepath.IsAbs(entry) {
				entry = filepath.Join(root, entry)
			}
			candidates = append(candidates, filepath.Join(entry, name))
		}
	}
	for _, candidate := range candidates {
		found, err := exec.LookPath(candidate)
		if err == nil {
			return found, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			return "", fmt.Errorf("The program '%s' is not executable. Run `chmod +x` on it.", name)
		}
	}
	if strings.Contains(name, " ") {
		return "", fmt.Errorf("The program '%s' was not found%s. Give each argument as an item of its own.", name, where)
	}
	return "", fmt.Errorf("The program '%s' was not found%s.", name, where)
}

func ownPath(program *definitions.Program) (path string, set bool) {
	if program == nil {
		return "", false
	}
	for _, variable := range program.Env {
		if variable.Name == "PATH" {
			return variable.Value.Literal()
		}
	}
	return "", false
}
