package localrun

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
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
	if len(os.Args) == 3 && os.Args[1] == engineArgument {
		runEngine(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

const engineArgument = "be-an-engine"

// runEngine is a process that tests can interrupt or kill. It never answers __b.
func runEngine(manifest string) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		<-interrupts
		fmt.Println("interrupted")
	}()
	r, err := Start(Options{TypeNames: []string{"__a", "__b"}})
	if err != nil {
		panic(err)
	}
	err = r.Run(context.Background(), Script{Path: manifest, Manifest: true, Stdin: os.Stdin, Stdout: os.Stdout, Handler: func(c Call) int {
		fmt.Println(r.private, c.Stdin == nil, strings.Join(c.Args, " "))
		if c.Command == "__b" {
			select {}
		}
		return 0
	}})
	fmt.Println(err, r.Close())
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
	case "lookup":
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
