package main

import (
	"os"
	"runtime/debug"
)

// tuneCollector lets the heap grow by 8 MB and a third between collections. With Go's
// default, a small run collects too often and a large one takes twice what it needs.
// The caller keeps the reserve alive: the collector counts it, but as it is never
// touched, it takes no memory.
func tuneCollector() (reserve []byte) {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(33)
	return make([]byte, 24<<20)
}
