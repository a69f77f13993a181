package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os/exec"
	"strings"
	"time"
)

// mcpCalls times one call after another to a running server, beside MCP Toolbox if that is installed.
func (b *bench) mcpCalls(dir string, pg *postgres, rounds int) {
	write(dir, "toolbox.yaml", fmt.Sprintf(`{kind: source, name: db, type: postgres, host: 127.0.0.1, port: %d, database: postgres, user: bench, password: x}
---
{kind: tool, name: one, type: postgres-sql, source: db, description: d, statement: "select * from big where id = $1",
  parameters: [{name: id, type: integer, description: d}]}
`, pg.port))
	jobs := []*job{b.job("One `sql` call to `toolctl mcp`", dir, expectation{}, b.toolctl, "mcp")}
	if _, err := exec.LookPath("toolbox"); err == nil {
		jobs = append(jobs, b.job("One call to MCP Toolbox", dir, expectation{}, "toolbox", "--config", "toolbox.yaml", "--stdio", "--disable-version-check"))
	} else {
		log.Print("There is no toolbox on the PATH, so toolctl's MCP server is timed alone.")
	}
	sessions := make([]*session, len(jobs))
	for i, j := range jobs {
		sessions[i] = startSession(j)
		defer sessions[i].end()
	}
	for range rounds {
		for i, j := range jobs {
			start := time.Now()
			reply := sessions[i].request("tools/call", `{"name":"one","arguments":{"id":7}}`)
			j.milliseconds = append(j.milliseconds, time.Since(start).Seconds()*1000)
			if !strings.Contains(reply, "p7@example.com") {
				log.Panicf("%s gave %s", j.name, reply)
			}
		}
	}
}

type session struct {
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	lastID int
}

func startSession(j *job) *session {
	s := &session{server: exec.Command(j.argv[0], j.argv[1:]...)}
	s.server.Dir = j.dir
	out, err := s.server.StdoutPipe()
	check(err)
	s.in, err = s.server.StdinPipe()
	check(err)
	check(s.server.Start())
	s.out = bufio.NewReader(out)
	s.request("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	_, err = fmt.Fprintln(s.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	check(err)
	return s
}

func (s *session) request(method, params string) string {
	s.lastID++
	_, err := fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.lastID, method, params)
	check(err)
	for {
		line, err := s.out.ReadString('\n')
		check(err)
		if !strings.Contains(line, `"method":`) { // which a notification has
			return line
		}
	}
}

func (s *session) end() {
	check(s.in.Close())
	_ = s.server.Wait() // a server may take the end of its input for an error
}
