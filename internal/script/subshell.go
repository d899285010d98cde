package script

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/shell"
)

// longestInSubshell bounds the parsing, which for longer code costs more than it saves.
const longestInSubshell = 16 << 10

var (
	// telltale matches the names of our own variables and functions, of those that a
	// shell sets as it starts, and of places where a process can look at itself.
	telltale  = regexp.MustCompile(`\b(cdist_|part_|script_|BASH|KSH|YASH|ZSH|FUNCNAME|SHELLOPTS|SHLVL|PPID|LINENO|RANDOM|SECONDS|OPTIND)|/proc/self|/dev/fd`)
	plainName = regexp.MustCompile(`^(\[|:|[\w./+-]+)$`)
	// revealing commands act on the shell itself, list what it holds, or run text as code.
	revealing = strings.Fields(`. source eval exec trap return break continue alias builtin caller compgen declare
		typeset local enable fc getopts hash history jobs kill shopt times wait ps pgrep pkill pidof`)
)

// NeedsNoShell reports that code does the same in a subshell of ours, read by "."
// under set -e, as it does under a new "sh -e". What cannot be seen to is refused.
func NeedsNoShell(code []byte) bool {
	if len(code) > longestInSubshell || telltale.Match(code) {
		return false
	}
	file, err := shell.Parse(code)
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		if couldTell(node) {
			return false
		}
	}
	return true
}

func couldTell(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		// A background subshell would keep the descriptors that ours has put aside.
		return node.Background
	case *syntax.ParamExp:
		return node.Excl || node.Param == nil || slices.Contains([]string{"0", "$", "-", "_", "!"}, node.Param.Value)
	case *syntax.DeclClause:
		return node.Variant.Value != "export" || len(node.Args) == 0 || node.Args[0].Name == nil
	case *syntax.CallExpr:
		return len(node.Args) > 0 && isRevealing(node.Args)
	case *syntax.CoprocClause, *syntax.ProcSubst:
		return true
	}
	return false
}

func isRevealing(words []*syntax.Word) bool {
	switch name := words[0].Lit(); name {
	case "command":
		return len(words) < 2 || words[1].Lit() != "-v"
	case "set":
		// Alone, or with a bare -o, it lists; with -x it would trace our code too.
		return len(words) < 2 || !slices.Contains([]string{"--", "-e", "-u", "-f", "-eu", "+e"}, words[1].Lit()) ||
			len(words) > 2 && words[1].Lit() != "--"
	default:
		return !plainName.MatchString(name) || slices.Contains(revealing, name)
	}
}
