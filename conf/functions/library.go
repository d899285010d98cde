// Package functions finds and runs a site's functions: programs that take
// arguments and print a result. A function is one file, or a directory of
// variants among which header comments choose. Some are built in.
//
// Recursion is bounded per host, and a call that ran away fails as a whole, even
// if a script on the way ignores the failure.
package functions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cdist/internal/stat"
	"cdist/internal/suggest"
)

// Library is a site's functions. It is safe for concurrent use.
type Library struct {
	dirs    []string
	typeDir func(namespace string) (string, bool)
	found   sync.Map // name to []variant
	guard   guard
}

// NewLibrary serves the functions/ of the conf dirs, of which the first wins,
// and under each namespace those of the directory that typeDir returns for it.
func NewLibrary(confDirs []string, typeDir func(namespace string) (string, bool)) *Library {
	return &Library{dirs: confDirs, typeDir: typeDir, guard: guard{hosts: map[string]*activity{}}}
}

// Call is one use of a function.
type Call struct {
	Name  string
	Args  []string
	Stdin []byte
	Host  string
	// Depth counts the functions that this call is made from.
	Depth int
	// Exec runs a program whose own calls come back with the given depth.
	Exec func(ctx context.Context, path string, args []string, stdin []byte, depth int) ([]byte, error)
}

// variant is one implementation of a function.
type variant struct {
	signature
	path    string // of its program; "" if it is built in
	builtin func(host string, args []string) (string, error)
}

// Run calls the variant that fits the arguments best, and returns its output.
func (l *Library) Run(ctx context.Context, call Call) ([]byte, error) {
	variants, err := l.variants(call.Name)
	if err != nil {
		return nil, err
	}
	chosen, err := dispatch(call.Name, variants, call.Args)
	if err != nil {
		return nil, err
	}
	if chosen.builtin != nil {
		result, err := chosen.builtin(call.Host, call.Args)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", call.Name, err)
		}
		return []byte(result + "\n"), nil
	}
	return l.guard.run(call, chosen.path, func() ([]byte, error) {
		output, err := call.Exec(ctx, chosen.path, call.Args, call.Stdin, call.Depth+1)
		if err != nil {
			return nil, fmt.Errorf("function %s (%s) failed: %w", call.Name, chosen.path, err)
		}
		return output, nil
	})
}

// Check returns why the function cannot be called with any arguments, or nil.
func (l *Library) Check(name string) error {
	_, err := l.variants(name)
	return err
}

func (l *Library) variants(name string) ([]variant, error) {
	if known, ok := l.found.Load(name); ok {
		return known.([]variant), nil
	}
	variants, err := l.find(name)
	if err == nil {
		l.found.Store(name, variants)
	}
	return variants, err
}

func (l *Library) find(name string) ([]variant, error) {
	segments := strings.Split(name, "::")
	if slices.ContainsFunc(segments, func(s string) bool { return s == "" || s[0] == '.' || strings.Contains(s, "/") }) {
		return nil, fmt.Errorf("%q is no function name: write NAME or NAMESPACE::NAME", name)
	}
	var places []string
	for _, dir := range l.dirs {
		places = append(places, filepath.Join(dir, "functions", filepath.Join(segments...)))
		if len(segments) > 1 {
			places = append(places, filepath.Join(dir, "functions", name))
		}
	}
	if dir, ok := l.typeDir(segments[0]); ok && len(segments) > 1 {
		places = append(places, filepath.Join(dir, "functions", filepath.Join(segments[1:]...)))
	}
	for _, place := range places {
		if variants, err := loadVariants(place); err != nil || len(variants) > 0 {
			return variants, err
		}
	}
	if builtin, ok := builtins()[name]; ok {
		return []variant{builtin}, nil
	}
	return nil, unknownFunction(name, places)
}

func unknownFunction(name string, places []string) error {
	short := name[strings.LastIndexByte(name, ':')+1:]
	namespace := strings.TrimSuffix(name, short)
	names := slices.Sorted(maps.Keys(builtins()))
	for _, place := range places {
		entries, _ := os.ReadDir(filepath.Dir(place))
		for _, entry := range entries {
			if isProgramName(entry.Name()) && entry.Name() != short {
				names = append(names, namespace+entry.Name())
			}
		}
	}
	if closest, ok := suggest.Closest(name, names); ok {
		return fmt.Errorf("unknown function %q; did you mean %s?", name, closest)
	}
	return fmt.Errorf("unknown function %q; add it as functions/%s in a conf dir", name, strings.ReplaceAll(name, "::", "/"))
}

// loadVariants reads the program at place, or those in it, or those that are
// named like it but for an extension.
func loadVariants(place string) ([]variant, error) {
	dir, wanted := filepath.Dir(place), func(name string) bool {
		return strings.TrimSuffix(name, filepath.Ext(name)) == filepath.Base(place)
	}
	if info, err := os.Stat(place); err == nil && info.IsDir() {
		dir, wanted = place, func(string) bool { return true }
	} else if err == nil {
		s, err := readSignature(place)
		return []variant{{signature: s, path: place}}, err
	}
	entries, err := os.ReadDir(dir)
	if os.IsPermission(err) {
		return nil, err
	}
	var variants []variant
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !isProgramName(entry.Name()) || !wanted(entry.Name()) || stat.IsDir(path) {
			continue
		}
		s, err := readSignature(path)
		if err != nil {
			return nil, err
		}
		variants = append(variants, variant{signature: s, path: path})
	}
	return variants, nil
}

// isProgramName passes over documentation and what editors and patch leave behind.
func isProgramName(name string) bool {
	return name[0] != '.' && name[0] != '#' && !strings.HasSuffix(name, "~") && !strings.HasPrefix(name, "README") &&
		!slices.Contains([]string{".md", ".rst", ".bak", ".orig", ".rej", ".swp"}, filepath.Ext(name))
}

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
