package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
)

// collectLessOften lets 16 MiB or more be allocated between two collections of garbage. Most commands then end before
// the first, and a long one that keeps little spends less of its time there. That saves a fifth of an import.
func collectLessOften() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(400) // which makes the least heap 16 MiB, but would multiply a large one by five
	runtime.AddCleanup(new([64]byte), func(usual int) {
		ballast := make([]byte, 16<<20) // never touched, so it takes no real memory
		debug.SetGCPercent(usual)
		go func() {
			defer runtime.KeepAlive(ballast)
			select {}
		}()
	}, usual)
}
