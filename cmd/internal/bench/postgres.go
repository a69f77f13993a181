package main

import (
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// postgres is a server of the benchmark's own, with its usual settings, fsync among them.
type postgres struct {
	url, programs, dir string
	port               int
}

func startPostgres() *postgres {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian's psql on the PATH is a Perl script, which takes time
	if initdb, err := exec.LookPath("initdb"); err == nil && found == nil {
		found = []string{initdb}
	}
	if len(found) == 0 {
		log.Panic("The benchmark needs PostgreSQL: see docs/performance.md.")
	}
	dir, port := serverFolder(), freePort()
	p := &postgres{url: fmt.Sprintf("postgres://bench@127.0.0.1:%d/postgres", port), programs: filepath.Dir(slices.Max(found)), dir: dir, port: port}
	p.control("initdb", "--username=bench", "--auth=trust", "--encoding=UTF8", "--no-sync")
	p.control("pg_ctl", "start", "--log=log", fmt.Sprintf("--options=-h 127.0.0.1 -p %d -k %s", port, dir))
	return p
}

func (p *postgres) stop() {
	p.control("pg_ctl", "stop", "--mode=immediate")
	check(os.RemoveAll(p.dir))
}

func (p *postgres) control(program string, args ...string) {
	mustRun(p.dir, unprivileged(append([]string{filepath.Join(p.programs, program), "--pgdata=data"}, args...)...)...)
}

// unprivileged is for a server's programs, which refuse to be root.
func unprivileged(argv ...string) []string {
	if os.Getuid() == 0 {
		return append([]string{"runuser", "-u", "nobody", "--"}, argv...)
	}
	return argv
}

func serverFolder() string {
	dir, err := os.MkdirTemp("", "toolctl-bench-server")
	check(err)
	check(os.Chmod(dir, 0o777))
	return dir
}

func freePort() int {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	check(probe.Close())
	return probe.Addr().(*net.TCPAddr).Port
}

func (p *postgres) psql(args ...string) []string {
	return append([]string{filepath.Join(p.programs, "psql"), "-X", "--set=ON_ERROR_STOP=1", p.url}, args...)
}

func mustRun(dir string, argv ...string) string {
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		log.Panicf("%s: %v\n%s", argv, err, output)
	}
	return string(output)
}
