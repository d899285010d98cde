package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// stayingCommands cannot leave a loop, other than by failing.
var stayingCommands = strings.Fields(": true false echo printf test [ unset sleep cat")

// InEndlessLoop reports whether a line lies in a loop that only a failure can end: its
// condition is constant, and it runs nothing that could break, return or exit. Any
// command might be a function that does, unless isProgram knows better.
func InEndlessLoop(text []byte, line int, isProgram func(name string) bool) bool {
	file, err := Parse(text)
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		loop, ok := node.(*syntax.WhileClause)
		if ok && int(loop.Pos().Line()) <= line && line <= int(loop.End().Line()) && alwaysRepeats(loop) && !mayLeave(loop, isProgram) {
			return true
		}
	}
	return false
}

func alwaysRepeats(loop *syntax.WhileClause) bool {
	if len(loop.Cond) != 1 || loop.Cond[0].Negated || len(loop.Cond[0].Redirs) > 0 {
		return false
	}
	call, ok := loop.Cond[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	name := call.Args[0].Lit()
	return loop.Until && name == "false" || !loop.Until && (name == ":" || name == "true")
}

func mayLeave(loop *syntax.WhileClause, isProgram func(name string) bool) (leaves bool) {
	syntax.Walk(loop, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			name := call.Args[0].Lit()
			leaves = leaves || !slices.Contains(stayingCommands, name) && !isProgram(name)
		}
		_, inSubshell := node.(*syntax.CmdSubst)
		return !inSubshell
	})
	return leaves
}
