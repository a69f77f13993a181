package catalog

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"toolctl/definitions"
	"toolctl/runner/internal/index"
)

// minIndexed is how many manifests make an index quicker than reading them.
const minIndexed = 32

// savedIndex is the index of a project's manifests.
type savedIndex struct {
	Records []record // in order of ID
	All     uint64   // a digest of every manifest's stamp, or 0
}

// record is what was read from one manifest.
type record struct {
	ID      string
	Stamp   index.Stamp
	Linked  bool // it depends on other manifests too, so it holds only while none has changed
	Entries []entry
}

// manifestRecords describes the manifests whose ID starts with prefix, reading only those that the index cannot vouch for.
func (c *Catalog) manifestRecords(prefix string) []record {
	start := time.Now()
	files := slices.DeleteFunc(c.Files.ToolFiles(prefix), func(file definitions.File) bool { return !definitions.IsToolID(file.ID) })
	slices.SortFunc(files, func(a, b definitions.File) int { return cmp.Compare(a.ID, b.ID) })
	records := make([]record, len(files))
	if len(files) < minIndexed {
		inParallel(len(files), func(i int) { records[i] = c.record(files[i].ID) })
		return records
	}

	key, keySettled := c.indexKey()
	var saved savedIndex
	var loading sync.WaitGroup
	loading.Go(func() { saved = index.Load[savedIndex](c.Files.Root, key) })
	inParallel(len(files), func(i int) {
		// Two files of one ID are an error that neither's stamp would show.
		twice := i > 0 && files[i-1].ID == files[i].ID || i+1 < len(files) && files[i+1].ID == files[i].ID
		records[i].ID = files[i].ID
		if !twice {
			records[i].Stamp = index.StampOf(c.Files.Root + string(filepath.Separator) + files[i].Path)
		}
	})
	loading.Wait()

	fresh := savedIndex{}
	if prefix == "" {
		fresh.All = digest(records, start)
	}
	stale := saved.fill(records, fresh.All)
	inParallel(len(stale), func(n int) {
		r := &records[stale[n]]
		read := c.record(r.ID)
		r.Entries, r.Linked = read.Entries, read.Linked
	})

	keeps := func(r record) bool { return r.Stamp.SettledBy(start) && (!r.Linked || fresh.All != 0) }
	if keySettled && slices.ContainsFunc(stale, func(i int) bool { return keeps(records[i]) }) {
		others := slices.DeleteFunc(saved.Records, func(r record) bool { return strings.HasPrefix(r.ID, prefix) })
		fresh.Records = slices.DeleteFunc(append(others, records...), func(r record) bool { return !keeps(r) })
		slices.SortFunc(fresh.Records, func(a, b record) int { return cmp.Compare(a.ID, b.ID) })
		index.Save(c.Files.Root, key, fresh)
	}
	return records
}

// fill completes each record that the index has with the same stamp, and returns the positions of the others.
func (saved savedIndex) fill(records []record, all uint64) (stale []int) {
	rest := saved.Records
	for i, r := range records {
		for len(rest) > 0 && rest[0].ID < r.ID {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0].ID == r.ID && rest[0].Stamp == r.Stamp && (!rest[0].Linked || all != 0 && all == saved.All) {
			records[i] = rest[0]
		} else {
			stale = append(stale, i)
		}
	}
	return stale
}

func digest(records []record, start time.Time) uint64 {
	sum := fnv.New64a()
	var line []byte
	for _, r := range records {
		if !r.Stamp.SettledBy(start) {
			return 0
		}
		line = append(line[:0], r.ID...)
		for _, number := range []int64{r.Stamp.Size, r.Stamp.Modified, r.Stamp.Changed} {
			line = binary.BigEndian.AppendUint64(line, uint64(number))
		}
		_, _ = sum.Write(line)
	}
	return sum.Sum64()
}

// ManifestsVersion returns text that changes when a manifest is added, edited or removed. It reads none of them.
func (c *Catalog) ManifestsVersion() string {
	var lines []string
	for _, file := range c.Files.ToolFiles("") {
		lines = append(lines, fmt.Sprint(file.Path, index.StampOf(filepath.Join(c.Files.Root, file.Path))))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// indexKey names everything but manifests that a listing depends on: this binary, its functions, the settings,
// the environment and the entity types.
func (c *Catalog) indexKey() (key string, settled bool) {
	executable, _ := os.Executable()
	paths := []string{executable, filepath.Join(c.Files.Root, definitions.SettingsFile)}
	for _, file := range c.Files.EntityTypeFiles() {
		paths = append(paths, filepath.Join(c.Files.Root, file.Path))
	}
	parts := []string{c.Files.Settings.Environment.Name}
	settled = true
	for _, path := range paths {
		stamp := index.StampOf(path)
		// This process may have read the settings, and some entity types, as soon as it opened the project.
		parts, settled = append(parts, fmt.Sprint(path, stamp)), settled && stamp.SettledBy(c.Files.Opened)
	}
	for _, id := range c.RegisteredIDs() {
		parts = append(parts, id+c.goTool(id).Manifest)
	}
	slices.Sort(parts)
	return strings.Join(parts, "\x00"), settled
}

func inParallel(count int, do func(i int)) {
	workers := min(runtime.GOMAXPROCS(0), count)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := count * worker / workers; i < count*(worker+1)/workers; i++ {
				do(i)
			}
		})
	}
	group.Wait()
}
