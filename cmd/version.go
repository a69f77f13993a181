package cmd

import (
	"cmp"
	"runtime/debug"
)

// linkedCommit is set by the Makefile, through the linker. Go itself records no commit in a git worktree.
var linkedCommit string

// version returns the version and commit that the binary was built from.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	commit := cmp.Or(linkedCommit, "unknown")
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" && linkedCommit == "" {
			commit = setting.Value
		}
	}
	return info.Main.Version + ", commit " + commit[:min(len(commit), 12)] + ", " + info.GoVersion
}
