package shell

import "mvdan.cc/sh/v3/syntax"

// InEndlessLoop reports whether a line lies in a loop that only a failure of the whole
// script can end: its condition is constant, it is in no subshell, and it runs nothing
// that could break, return or exit. Any command might be a function that does, unless
// isProgram knows better.
func InEndlessLoop(text []byte, line int, isProgram func(name string) bool) (endless bool) {
	file, err := Parse(text)
	if err != nil {
		return false
	}
	stays := func(name string) bool {
		return name == ":" || name == "unset" || name != "kill" && name != "command" && isProgram(name)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			return false
		case *syntax.BinaryCmd:
			return node.Op != syntax.Pipe
		case *syntax.WhileClause:
			endless = endless || int(node.Pos().Line()) <= line && line <= int(node.End().Line()) && alwaysRepeats(node) && !mayLeave(node, stays)
		}
		return true
	})
	return endless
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

func mayLeave(loop *syntax.WhileClause, stays func(name string) bool) (leaves bool) {
	syntax.Walk(loop, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			leaves = leaves || !stays(call.Args[0].Lit())
		}
		_, inSubshell := node.(*syntax.CmdSubst)
		return !inSubshell
	})
	return leaves
}
