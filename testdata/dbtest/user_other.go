//go:build !linux

package dbtest

import (
	"os/exec"
	"syscall"
)

func handOver(string) error             { return nil }
func confine(*exec.Cmd, syscall.Signal) {}
