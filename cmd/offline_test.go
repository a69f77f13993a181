package cmd

import (
	"fmt"
	"net"
	"sync/atomic"
	"testing"
)

func TestListingDescribingLintingAndTabConnectToNothing(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var connections atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1) // before the close, which the caller waits for
			_ = conn.Close()
		}
	}()
	root := newProject(t, map[string]string{
		"toolctl.yaml": fmt.Sprintf(`{store: "postgres://%s/store", sources: {shop: {url: "mysql://%[1]s/shop"}, site: {url: "http://%[1]s/jsonapi"}}}`,
			listener.Addr()),
		"entities/row.yaml":  "{source: shop, table: rows, writable: true}",
		"entities/post.yaml": "{source: site, writable: true}",
		"tools/count.yaml":   readTool + "inputs: {row: {type: \"entity:row\"}}\nrun: {source: shop, sql: select :row}",
	})
	types := []string{"node", "row", "post"}
	lines := []string{"list", "search row", "lint", "describe count", "describe tool_belt:entity_create", "__complete run count_by_id row_id="}
	for _, entityType := range types {
		for _, typed := range []string{"entity_id=", "fields.", "entity_id=1 fields."} {
			lines = append(lines, "__complete run tool_belt:entity_update entity_type_id="+entityType+" "+typed)
		}
		lines = append(lines, "__complete run tool_belt:entity_create entity_type_id="+entityType+" bundle=")
	}
	for _, line := range lines {
		if out, status := shell(t, root, "toolctl "+line); status != 0 || connections.Swap(0) > 0 {
			t.Errorf("%s failed or connected:\n%s", line, out)
		}
	}
	for _, entityType := range types {
		out, _ := shell(t, root, "toolctl run tool_belt:entity_list entity_type_id="+entityType)
		if connections.Swap(0) == 0 {
			t.Errorf("reading %s did not reach the listener:\n%s", entityType, out)
		}
	}
}
