package functions

import (
	"cmp"
	"fmt"
	"sync"
)

const (
	// maxDepth bounds functions that call functions.
	maxDepth = 64
	// maxRunning bounds a host's functions at one time, for recursion that fans out in parallel.
	maxRunning = 256
)

// guard stops runaway recursion. Refusing the deepest call is not enough: a
// shell drops the status of $(...) in most places, so a function that calls
// itself twice would go on for 2^maxDepth calls and then succeed.
type guard struct {
	mu    sync.Mutex
	hosts map[string]*activity
}

// activity lasts as long as any function of a host runs.
type activity struct {
	running int
	runaway error
}

func (g *guard) run(call Call, path string, body func() ([]byte, error)) (output []byte, err error) {
	if g.enter(call, path) {
		output, err = body()
	}
	if runaway := g.leave(call.Host); runaway != nil {
		return nil, runaway
	}
	return output, err
}

func (g *guard) enter(call Call, path string) (allowed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	a := cmp.Or(g.hosts[call.Host], &activity{})
	g.hosts[call.Host] = a
	a.running++
	if a.runaway == nil && (call.Depth >= maxDepth || call.Depth > 0 && a.running > maxRunning) {
		a.runaway = fmt.Errorf("%s: runaway recursion: the function %s is %d calls deep; give it a case that ends", path, call.Name, call.Depth)
	}
	return a.runaway == nil
}

func (g *guard) leave(host string) (runaway error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	a := g.hosts[host]
	if a.running--; a.running == 0 {
		delete(g.hosts, host)
	}
	return a.runaway
}
