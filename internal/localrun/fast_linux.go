package localrun

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"cdist/internal/memo"
	"cdist/internal/shell"
)

//go:embed call.sh
var callSource string

// fastPath serves the shell functions of call.sh. Its methods accept nil.
type fastPath struct {
	runner *Runner
	code   string   // call.sh, filled in
	bell   *os.File // a FIFO on which each call writes one line
	ctx    context.Context
	cancel context.CancelFunc
	busy   sync.WaitGroup
	probes memo.Map[interpreter, bool]
}

// startFastPath returns nil where it cannot work; the commands always do.
func startFastPath(r *Runner) *fastPath {
	path := filepath.Join(r.private, "bell")
	if !ownProc() || syscall.Mkfifo(path, 0o600) != nil {
		return nil
	}
	bell, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	fill := strings.NewReplacer("@BIN@", shell.Quote(r.binDir), "@BELL@", path, "@ENGINE@", strconv.Itoa(os.Getpid()))
	f := &fastPath{runner: r, bell: bell, code: fill.Replace(shell.Compact(callSource))}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.busy.Go(f.listen)
	return f
}

// warmUp probes the default shell while the caller connects to its hosts.
func (f *fastPath) warmUp() {
	if f != nil {
		f.busy.Go(func() { f.works(interpreter{program: f.runner.shell}) })
	}
}

func (f *fastPath) listen() {
	defer f.bell.Close()
	for lines := bufio.NewScanner(f.bell); lines.Scan() && lines.Text() != lastRing; {
		ring := strings.SplitN(lines.Text(), " ", 3)
		if pid, err := strconv.Atoi(ring[0]); err == nil && len(ring) == 3 {
			f.busy.Go(func() { f.answer(caller{pid: pid, isSubshell: ring[1] != "own"}, ring[2]) })
		}
	}
}

const lastRing = "stop"

// stop answers everyone who rang while the bell had a name, as call.sh expects.
func (f *fastPath) stop() {
	if f == nil {
		return
	}
	f.cancel()
	os.Remove(f.bell.Name())
	fmt.Fprintln(f.bell, lastRing)
	f.busy.Wait()
}

//go:embed probe.sh
var probeSource string

const probeTimeout = 10 * time.Second

// works tells whether the shell functions behave like commands in this shell.
// They do not where prefix assignments persist, here-documents are files, or
// printf is no builtin.
func (f *fastPath) works(sh interpreter) bool {
	if f == nil || !sh.isShell() {
		return false
	}
	sh.options = ""
	return f.probes.Get(sh, func() bool { return f.probe(sh) })
}

func (f *fastPath) probe(sh interpreter) bool {
	const awkward = "a 'b' \"$c\" \\n\n\t\x01\xff é"
	var mu sync.Mutex
	var inputs []string
	handler := func(call Call) int {
		shown, _ := call.Getenv("shown")
		_, hidden := call.Getenv("hidden")
		if shown != awkward || hidden || call.Stdin == nil || !slices.Equal(call.Args, []string{"", awkward}) {
			return 1
		}
		input, _ := io.ReadAll(call.Stdin)
		mu.Lock()
		defer mu.Unlock()
		inputs = append(inputs, string(input))
		return 7
	}
	ctx, cancel := context.WithTimeout(f.ctx, probeTimeout)
	defer cancel()
	code := `PATH=${PATH%%:*}:/dev/null` + "\n" + f.runner.prelude(usage{named: map[string]bool{"__cdist_probe": true}}, true) + probeSource
	script := Script{Env: []string{"awkward=" + awkward, "PATH=" + os.Getenv("PATH")}, Manifest: true, Handler: handler}
	return f.runner.run(ctx, sh.argv(code, "cdist-probe"), script) == nil && slices.Equal(inputs, []string{"", "input\n"})
}
