package localrun

import (
	"bytes"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// inertCommands start no other program and read only what they are told to.
const inertCommands = `: [ test true false echo printf read set shift unset export readonly local cd pwd umask wait
	break continue return exit cdist basename cat cut dirname expr grep head seq sort tail tr uniq wc`

// SelfContained reports whether a manifest can learn about the target only by
// calling the engine: it is shell, sources nothing, starts only types and inert
// commands, and does not name the place where the facts are kept.
func (r *Runner) SelfContained(path string) bool {
	known, ok := r.contained.Load(path)
	if !ok {
		text, err := readScript(path, true)
		known = err == nil && isSelfContained(text)
		r.contained.Store(path, known)
	}
	return known == true
}

func isSelfContained(text []byte) bool {
	for _, way := range []string{"explorer", "__global", "..", "${!"} {
		if bytes.Contains(text, []byte(way)) {
			return false
		}
	}
	if interpreter, ok := bytes.CutPrefix(text, []byte("#!")); ok && !bytes.HasPrefix(interpreter, []byte("/bin/sh")) {
		return false
	}
	file, err := parseShell(text)
	if err != nil {
		return false
	}
	allowed := strings.Fields(inertCommands)
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil {
				allowed = append(allowed, node.Name.Value)
			}
		case *syntax.CallExpr:
			if len(node.Args) > 0 && !isTypeName(node.Args[0].Lit()) && !slices.Contains(allowed, node.Args[0].Lit()) {
				return false
			}
		}
	}
	return true
}
