package main

import (
	"os"
	"runtime/debug"
)

// reserve is never touched, so it takes no memory, but the collector counts it as live.
var reserve []byte

// tuneCollector lets the heap grow by 8 MB and a third between collections. With Go's
// default, a small run collects too often and a large one takes twice what it needs.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(33)
		reserve = make([]byte, 24<<20)
	}
}
