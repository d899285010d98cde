package localrun

import (
	"context"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/shell"
)

// countCalls runs a manifest in its own kind of shell, in which each type is a
// function that only prints one byte. All other output is dropped.
func (r *Runner) countCalls(ctx context.Context, sh interpreter, s Script) error {
	if !sh.isShell() {
		return fmt.Errorf("%s is not a shell script", s.Path)
	}
	var code strings.Builder
	for name := range r.types {
		if syntax.ValidName(name) {
			code.WriteString(name + "() { echo >&5; }\n")
		}
	}
	path, err := resolve(s.Path)
	if err != nil {
		return err
	}
	code.WriteString("exec 5>&1 >/dev/null 2>&1; . " + shell.Quote(path))
	s.Stdout = byteCounter(s.CountCalls)
	return r.run(ctx, sh.argv(code.String(), s.Path), s)
}

type byteCounter func(more int)

func (count byteCounter) Write(p []byte) (int, error) {
	count(len(p))
	return len(p), nil
}
