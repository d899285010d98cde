package localrun

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/shell"
)

// An annotator inserts text into a shell script, never a newline, so that the
// commands which may call the engine say where they stand:
//
//	__file x    becomes  __cdist_at=3:12 __file x
//	__flie x    becomes  __cdist_at=3:12$(__cdist_check __flie 3:12) __flie x
//	. "$lib"    becomes  . "$(__cdist_source "$lib")"
type annotator struct {
	text       []byte
	number     int // of the file
	types      map[string]bool
	functions  map[string]bool // that the file defines
	backquotes []*syntax.CmdSubst
	insertions []insertion
	usage
}

type insertion struct {
	offset int
	text   string
}

// usage is what a script needs from the shell functions.
type usage struct {
	named   map[string]bool // types, and "cdist", that stand as literal commands
	anyType bool            // it computes commands or sources files
	shadows bool            // it redefines a builtin that the functions cannot do without
	// seesSourcing is set if it might act otherwise when sourced than when run.
	seesSourcing bool
}

// callStack matches what shows a script how it was started, also where sh is bash.
var callStack = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{?-|FUNCNAME|BASH_(LINENO|ARG|COMMAND|EXECUTION)|trap\b.*\b(?i:ERR|DEBUG|RETURN)\b`)
})

// annotate returns nil for a script that must run, or may as well run, as it is.
func annotate(text []byte, number int, types map[string]bool) ([]byte, usage) {
	// These would see the copy's name, or carry its code to another shell.
	for _, introspection := range []string{"BASH_SOURCE", "export -f", "declare -f", "typeset -f"} {
		if bytes.Contains(text, []byte(introspection)) {
			return nil, usage{}
		}
	}
	file, err := shell.Parse(text)
	if err != nil {
		return nil, usage{}
	}
	a := annotator{text: text, number: number, types: types, functions: map[string]bool{}, usage: usage{named: map[string]bool{}}}
	var calls []*syntax.CallExpr
	var timed, functionEnd syntax.Pos
	a.seesSourcing = callStack().Match(text)
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.End().Offset() > functionEnd.Offset() {
				functionEnd = node.End()
			}
			if node.Name != nil {
				a.functions[node.Name.Value] = true
			}
		case *syntax.CmdSubst:
			if node.Backquotes {
				a.backquotes = append(a.backquotes, node)
			}
		case *syntax.TimeClause:
			// In dash, time is a program, which would take an assignment for a command.
			if node.Stmt != nil {
				timed = node.Stmt.Pos()
			}
		case *syntax.CallExpr:
			if len(node.Args) > 0 && node.Pos() != timed {
				calls = append(calls, node)
				a.seesSourcing = a.seesSourcing || a.asksForCaller(node.Args, node.Pos().Offset() < functionEnd.Offset())
			}
		}
	}
	for _, call := range calls {
		a.command(call.Args)
	}
	a.shadows = slices.ContainsFunc([]string{"command", "local", "set", "export", "return"}, func(name string) bool { return a.functions[name] })
	if len(a.insertions) == 0 && !a.shadows {
		return nil, usage{}
	}
	return a.apply(), a.usage
}

func (a *annotator) command(words []*syntax.Word) {
	first := words[0]
	if !a.located(first) {
		return
	}
	at := fmt.Sprintf("%d:%d", a.number, first.Pos().Line())
	tag := positionVariable + "=" + at
	switch name := first.Lit(); {
	case name == ".", name == "source" && !a.functions[name]:
		a.source(words[1:])
	case name == "eval":
		a.anyType = true
		// An assignment in front of eval would persist, so it goes inside.
		if len(words) > 1 && a.located(words[1]) && a.startsWithType(words[1]) {
			a.insert(words[1].Pos(), tag+" ")
		}
	case name == "":
		a.anyType = true
		a.insert(first.Pos(), tag+" ")
	case a.types[name], name == "cdist":
		a.named[name] = true
		a.insert(first.Pos(), tag+" ")
	case a.functions[name]:
	case isTypeName(name) && isPlainName(name):
		a.insert(first.Pos(), fmt.Sprintf("%s$(__cdist_check %s %s) ", tag, name, at))
	case slices.Contains([]string{"command", "env", "xargs", "find", "timeout", "sh", "bash"}, name):
		if slices.ContainsFunc(words[1:], a.startsWithType) {
			a.insert(first.Pos(), tag+" ")
		}
	}
}

// asksForCaller finds caller, and a return that no function encloses.
func (a *annotator) asksForCaller(words []*syntax.Word, inFunction bool) bool {
	if name := words[0].Lit(); name != "eval" && name != "command" && name != "builtin" {
		words = words[:1]
	}
	return slices.ContainsFunc(words, func(word *syntax.Word) bool {
		return word.Lit() == "caller" || !inFunction && strings.Contains(a.spelling(word), "return")
	})
}

// startsWithType accepts the words __file and "__file $x", but not "__file () ...".
func (a *annotator) startsWithType(word *syntax.Word) bool {
	name, rest, _ := strings.Cut(strings.TrimLeft(a.spelling(word), `"'`), " ")
	return a.types[name] && !strings.HasPrefix(strings.TrimSpace(rest), "(")
}

func (a *annotator) source(operands []*syntax.Word) {
	a.anyType = true
	if len(operands) == 0 || !a.located(operands[0]) {
		return
	}
	path := operands[0]
	spelling := a.spelling(path)
	// A substitution would lose further words and an assignment by ${x:=y},
	// and would close the descriptor of <(...).
	if strings.HasPrefix(spelling, "-") || strings.ContainsAny(spelling, "@=<") || a.inBackquotes(path) {
		return
	}
	a.insert(path.Pos(), `"$(__cdist_source `)
	a.insert(path.End(), `)"`)
}

func (a *annotator) inBackquotes(word *syntax.Word) bool {
	return slices.ContainsFunc(a.backquotes, func(quotes *syntax.CmdSubst) bool {
		return word.Pos().After(quotes.Pos()) && quotes.End().After(word.Pos())
	})
}

func (a *annotator) spelling(word *syntax.Word) string {
	start, end := int(word.Pos().Offset()), int(word.End().Offset())
	if start > end || end > len(a.text) {
		return ""
	}
	return string(a.text[start:end])
}

// located confirms that the parser's offsets delimit the word. They can be off
// after backslashes in backquotes, and such a word is better left alone.
func (a *annotator) located(word *syntax.Word) bool {
	spelling := a.spelling(word)
	if start := word.Pos().Offset(); spelling == "" || start > 0 && !strings.Contains(" \t\n;&|()`", string(a.text[start-1])) {
		return false
	}
	if literal := word.Lit(); literal != "" {
		return spelling == literal
	}
	return !a.inBackquotes(word) || spelling[0] == '$' || spelling[0] == '"'
}

func (a *annotator) insert(at syntax.Pos, text string) {
	a.insertions = append(a.insertions, insertion{int(at.Offset()), text})
}

func (a *annotator) apply() []byte {
	slices.SortStableFunc(a.insertions, func(x, y insertion) int { return cmp.Compare(x.offset, y.offset) })
	result, done := make([]byte, 0, len(a.text)+24*len(a.insertions)), 0
	for _, next := range a.insertions {
		result = append(append(result, a.text[done:next.offset]...), next.text...)
		done = next.offset
	}
	return append(result, a.text[done:]...)
}

func isPlainName(name string) bool {
	return syntax.ValidName(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}
