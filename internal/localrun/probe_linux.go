package localrun

import (
	"context"
	_ "embed"
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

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
