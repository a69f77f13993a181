package dbtest

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody runs the servers when the tests are root, as which they refuse to run.
const nobody = 65534

func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

// confine also sends halt if the tests die without cleaning up, as on a timeout.
func confine(command *exec.Cmd, halt syscall.Signal) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: halt}
	if os.Geteuid() == 0 {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}
