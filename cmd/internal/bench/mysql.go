package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// mysql is a server of MySQL or MariaDB, with its usual settings.
type mysql struct {
	name, url, dir string
	client         []string // takes statements
	server         *exec.Cmd
}

// startMySQL starts MariaDB and MySQL, as far as they are on the PATH. Both have a mysqld.
func startMySQL() (servers []*mysql) {
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		version, err := exec.Command(filepath.Join(folder, "mysqld"), "--version").Output()
		name := map[bool]string{true: "MariaDB", false: "MySQL"}[strings.Contains(string(version), "MariaDB")]
		if err == nil && (len(servers) == 0 || len(servers) == 1 && servers[0].name != name) {
			servers = append(servers, startMySQLIn(folder, name))
		}
	}
	return servers
}

func startMySQLIn(folder, name string) *mysql {
	dir, port := serverFolder(), freePort()
	server := []string{filepath.Join(folder, "mysqld"), "--no-defaults", "--datadir=" + filepath.Join(dir, "data")}
	m := &mysql{name: name, url: fmt.Sprintf("mysql://root@127.0.0.1:%d/bench", port), dir: dir}
	m.client = []string{filepath.Join(folder, "mysql"), "--no-defaults", "--host=127.0.0.1", fmt.Sprint("--port=", port), "--user=root", "--local-infile", "-N", "-e"}
	if name == "MariaDB" {
		mustRun(dir, unprivileged("mariadb-install-db", server[1], server[2], "--auth-root-authentication-method=normal")...)
		m.client[0] = "mariadb"
	} else {
		mustRun(dir, unprivileged(append(server, "--initialize-insecure")...)...)
	}
	argv := unprivileged(append(server, "--bind-address=127.0.0.1", fmt.Sprint("--port=", port), "--socket="+filepath.Join(dir, "socket"),
		"--loose-mysqlx=off", "--local-infile", "--character-set-server=utf8mb4")...)
	m.server = exec.Command(argv[0], argv[1:]...)
	check(m.server.Start())
	for start := time.Now(); exec.Command(m.client[0], append(m.client[1:], "create database bench")...).Run() != nil; time.Sleep(200 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			log.Panicf("%s did not start", name)
		}
	}
	m.client = append(m.client[:len(m.client)-1], "bench", "-e")
	return m
}

func (m *mysql) stop() {
	mustRun(m.dir, append(m.client, "shutdown")...)
	check(m.server.Wait())
	check(os.RemoveAll(m.dir))
}
