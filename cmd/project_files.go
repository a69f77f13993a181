package cmd

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"toolctl/definitions"
	"toolctl/runner/handler"
)

const ignoreFile = ".gitignore"

// createFile writes a definition whole or not at all, and returns fs.ErrExist if there is one of that name.
func createFile(root, name, text string) error {
	path := filepath.Join(root, name)
	_, missing := os.Lstat(path)
	_, otherMissing := os.Lstat(strings.TrimSuffix(path, ".yaml") + ".yml")
	if missing == nil || otherMissing == nil && name != definitions.SettingsFile {
		return fs.ErrExist
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temporary := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	defer func() { _ = os.Remove(temporary) }()
	if err := os.WriteFile(temporary, []byte(text), 0o666); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// ignoreStore adds its rule whole or not at all, and returns fs.ErrExist if it is there.
func ignoreStore(root string) error {
	path := filepath.Join(root, ignoreFile)
	rules, _ := os.ReadFile(path)
	for line := range strings.Lines(string(rules)) {
		if strings.Trim(line, "/ \r\n") == ".toolctl" {
			return fs.ErrExist
		}
	}
	rule := ".toolctl/\n"
	if len(rules) > 0 && rules[len(rules)-1] != '\n' {
		rule = "\n" + rule
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(rule)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Truncate(path, int64(len(rules)))
	}
	return err
}

func cannotWrite(root, name string, err error) error {
	return handler.Fail(handler.Runtime, "%s cannot be written: %w.", filepath.Join(root, name), definitions.WithoutPath(err))
}
