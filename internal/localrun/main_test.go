package localrun

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestMain(m *testing.M) {
	if status, handled := Intercept(); handled {
		os.Exit(status)
	}
	if filepath.Base(os.Args[0]) == "cdist" {
		fmt.Println("not intercepted:", strings.Join(os.Args[1:], " "))
		return
	}
	os.Exit(m.Run())
}

func startRunner(t testing.TB, o Options) *Runner {
	t.Helper()
	o.TypeNames = []string{"__a", "__b", "__odd-name"}
	r, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

func writeFile(t testing.TB, path, content string, mode os.FileMode) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

// An outcome is all that a script did, with its calls as lines of text.
type outcome struct {
	mu             sync.Mutex
	calls          []string
	positions      []string
	stdout, stderr bytes.Buffer
	err            error
}

// handle records a call. Its first argument can ask for a reaction.
func (o *outcome) handle(c Call) int {
	line := c.Command + " " + strings.Join(c.Args, "|")
	if value, set := c.Getenv("require"); set {
		line += " require=" + value
	}
	if c.Stdin != nil {
		if input, err := io.ReadAll(c.Stdin); err != nil {
			line += " <" + err.Error()
		} else if len(input) > 0 {
			line += " <" + string(input)
		}
	} else if c.Command != "cdist" {
		line += " on a terminal"
	}
	o.mu.Lock()
	o.calls = append(o.calls, line)
	o.positions = append(o.positions, filepath.Base(c.Position.String()))
	o.mu.Unlock()
	switch append(c.Args, "")[0] {
	case "fail":
		fmt.Fprintln(c.Stderr, "it failed")
		status, _ := strconv.Atoi(c.Args[1])
		return status
	case "fact":
		fmt.Fprintln(c.Stdout, "fact "+c.Args[1])
	case "render":
		fmt.Fprint(c.Stdout, strings.Repeat(allBytes(), 300))
	case "pwd":
		fmt.Fprintln(c.Stdout, filepath.Base(c.Dir))
	}
	return 0
}

func allBytes() string {
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	return "-%s\\n" + string(all)
}

func run(t testing.TB, r *Runner, s Script) *outcome {
	o := &outcome{}
	s.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}, s.Env...)
	s.Stdout, s.Stderr, s.Handler = &o.stdout, &o.stderr, o.handle
	o.err = r.Run(t.Context(), s)
	return o
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.600q\nwant %.600q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
