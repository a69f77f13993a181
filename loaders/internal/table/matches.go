package table

import (
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// Match implements source.BulkWriter.
func (r *repository) Match(ctx context.Context, query source.Query, action source.Action, matches *source.Matches) error {
	connect := r.db.Read
	if matches.Lock {
		connect = r.db.Write
	}
	return connect(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) error {
		if len(m.key) == 0 {
			return source.ErrNoKey
		}
		tree, wanted := tree{}, append([]string{}, query.Fields...)
		for _, key := range m.table.ForeignKeys {
			if action == source.Delete && key.Target == m.table.TableName {
				tree.keys, wanted = append(tree.keys, key), slices.Concat(wanted, key.Columns, key.TargetColumns)
			}
		}
		b := conn.Builder()
		s, err := m.selection(ctx, b, query, wanted)
		if err != nil {
			return err
		}
		s.TieBreakers = m.tieBreakers(b)
		err = s.Match(ctx, b, matches.Lock, func(entity *definitions.Entity) error {
			switch {
			case entity.IsNew():
				return database.Reject("", "A row that matches has no ID, so it cannot be written. Add a condition that leaves it out, such as "+m.key[0].Name+".is_null=false.")
			case !matches.Takes(entity):
			case tree.keys != nil:
				tree.add(entity)
			default:
				matches.Add(entity.ID)
			}
			return nil
		})
		tree.childrenFirst(matches)
		return err
	}))
}

// tree is rows of a table that refers to itself. One DELETE could take a parent with its children, but several sets cannot.
type tree struct {
	keys  []*schema.ForeignKey
	nodes []*node
	named map[string]*node // by what a reference to it holds
}

type node struct {
	id       string
	parents  []string
	children int // that are still to be deleted
}

func (t *tree) add(entity *definitions.Entity) {
	if t.named == nil {
		t.named = map[string]*node{}
	}
	n := &node{id: entity.ID}
	for _, key := range t.keys {
		name := func(columns []string) string {
			texts := []string{key.Name}
			for _, column := range columns {
				if entity.Fields[column] == nil {
					return ""
				}
				texts = append(texts, jsonvalue.AsText(entity.Fields[column]))
			}
			return source.JoinKey(texts)
		}
		own, parent := name(key.TargetColumns), name(key.Columns)
		if t.named[own] = n; parent != "" && parent != own {
			n.parents = append(n.parents, parent)
		}
	}
	t.nodes = append(t.nodes, n)
}

// childrenFirst ends a set after each generation, as MySQL checks a key after every row. Rows in a cycle come last.
func (t *tree) childrenFirst(matches *source.Matches) {
	for _, n := range t.nodes {
		n.parents = slices.DeleteFunc(n.parents, func(name string) bool { return t.named[name] == nil })
		for _, name := range n.parents {
			t.named[name].children++
		}
	}
	leaves := slices.DeleteFunc(slices.Clone(t.nodes), func(n *node) bool { return n.children > 0 })
	for len(leaves) > 0 {
		var next []*node
		for _, n := range leaves {
			matches.Add(n.id)
			for _, name := range n.parents {
				if t.named[name].children--; t.named[name].children == 0 {
					next = append(next, t.named[name])
				}
			}
		}
		matches.EndSet()
		leaves = next
	}
	for _, n := range t.nodes {
		if n.children > 0 {
			matches.Add(n.id)
		}
	}
}
