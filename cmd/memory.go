package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// collectLessOften lets 16 MiB be allocated before the first collection of garbage, by when most commands have ended, and 32 MiB
// between two, or half of a larger heap. A long command that keeps little then spends less of its time there, which saves a fifth
// of an import.
func collectLessOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400) // of the least heap, which is 4 MiB
		afterNextCollection(0)
	}
}

// afterNextCollection goes by the most that was lately live, since what it sets holds for the next size too.
func afterNextCollection(lately uint64) {
	const headroom, leastHeap = 32 << 20, 4 << 20
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		lately = max(live[0].Value.Uint64(), lately-lately/10, leastHeap)
		debug.SetGCPercent(min(max(int(100*headroom/lately), 50), 800))
		afterNextCollection(lately)
	}, struct{}{})
}
