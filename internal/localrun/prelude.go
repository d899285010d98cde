package localrun

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

//go:embed prelude.sh
var preludeSource string

//go:embed bash.sh
var bashSource string

var preludeCode = sync.OnceValue(func() string { return withoutComments(preludeSource) })

// mostFunctions keeps the prelude well within the limit on one argument.
const mostFunctions = 500

// prelude is the code that runs before an annotated manifest. Its functions
// come first, so that the user's own of the same names replace them.
func (r *Runner) prelude(use usage, fast bool) string {
	var code strings.Builder
	code.WriteString(preludeCode())
	code.WriteString(`__cdist_tool_command() { __cdist_tool=$1; shift; ` + r.toolPath("") + `"$__cdist_tool" "$@"; }` + "\n")
	if !fast || use.shadows {
		code.WriteString(`__cdist_tool() { __cdist_tool_command "$@"; }` + "\n")
		return code.String()
	}
	code.WriteString(r.fast.code + `__cdist_tool() { __cdist_call "$@"; }` + "\n")
	names := slices.Collect(maps.Keys(use.named))
	if use.anyType {
		names = append(names, "cdist")
		for name := range r.types {
			if !use.named[name] {
				names = append(names, name)
			}
		}
	}
	for _, name := range names[:min(len(names), mostFunctions)] {
		if syntax.ValidName(name) {
			code.WriteString(name + `() { { local -; set +aeux; } 2>/dev/null; __cdist_call ` + name + ` "$@"; }` + "\n")
		}
	}
	return code.String()
}

// writeBashEnv makes the file for BASH_ENV. With "&& :" a failed call sets off
// set -e and an ERR trap once, at the user's line.
func (r *Runner) writeBashEnv(bash interpreter) (string, error) {
	code := []string{"{", commandsOnly, r.prelude(usage{}, r.fast.works(bash)), bashSource}
	for _, name := range append(slices.Collect(maps.Keys(r.types)), "cdist") {
		if isPlainName(name) {
			code = append(code, name+`() { (__cdist_locate; __cdist_call `+name+` "$@") && :; }`)
		}
	}
	return r.tracer.writeScript(strings.Join(code, "\n") + "\n} 2>/dev/null\n")
}

// withoutComments spares each manifest's shell, and ps, the commentary.
func withoutComments(source string) string {
	var code strings.Builder
	for line := range strings.Lines(source) {
		if line = strings.TrimLeft(line, "\t"); !strings.HasPrefix(line, "#") {
			code.WriteString(line)
		}
	}
	return code.String()
}
