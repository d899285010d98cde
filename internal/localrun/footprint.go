package localrun

import (
	"bytes"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// inertCommands start no other program, and write only to their output.
const inertCommands = `: [ test true false echo printf read set shift unset export readonly local cd pwd umask wait
	break continue return exit basename cat cut dirname expr grep head seq tail tr wc`

// Footprint is what reading a script proves about it. Both answers are false
// unless it is shell that sources nothing and starts only types and inert commands.
type Footprint struct {
	// SelfContained scripts learn about the target only by calling the engine.
	SelfContained bool
	// Independent scripts write only to their output and under $__object, and
	// look at no other object, so they cannot tell what runs beside them.
	Independent bool
}

// Footprint reads each script once.
func (r *Runner) Footprint(path string) Footprint {
	if known, ok := r.footprints.Load(path); ok {
		return known.(Footprint)
	}
	var footprint Footprint
	if text, err := readScript(path, true); err == nil {
		footprint = footprintOf(text)
	}
	r.footprints.Store(path, footprint)
	return footprint
}

func footprintOf(text []byte) Footprint {
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	}
	file, err := parseShell(text)
	if err != nil || mentions("..", "${!") || bytes.HasPrefix(text, []byte("#!")) && !bytes.HasPrefix(text, []byte("#!/bin/sh")) {
		return Footprint{}
	}
	footprint := Footprint{
		SelfContained: !mentions("explorer", "__global"),
		Independent:   bytes.Count(text, []byte("__global")) == bytes.Count(text, []byte("__global/explorer/")),
	}
	allowed := strings.Fields(inertCommands)
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil {
				allowed = append(allowed, node.Name.Value)
			}
		case *syntax.Redirect:
			footprint.Independent = footprint.Independent && staysPrivate(node, text)
		case *syntax.CallExpr:
			switch {
			case len(node.Args) == 0 || isTypeName(node.Args[0].Lit()):
			case node.Args[0].Lit() == "cdist":
				// Any other query may start a function of the site's.
				footprint.Independent = footprint.Independent && len(node.Args) > 1 && node.Args[1].Lit() == "fact"
			case !slices.Contains(allowed, node.Args[0].Lit()):
				return Footprint{}
			}
		}
	}
	return footprint
}

func staysPrivate(redirect *syntax.Redirect, text []byte) bool {
	if !strings.Contains(redirect.Op.String(), ">") {
		return true
	}
	from := min(int(redirect.Word.Pos().Offset()), len(text))
	target := redirect.Word.Lit()
	return target == "/dev/null" || redirect.Op == syntax.DplOut && len(target) == 1 ||
		bytes.HasPrefix(bytes.TrimPrefix(text[from:], []byte(`"`)), []byte("$__object/"))
}
