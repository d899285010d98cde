package purity

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A state has each variable's text, and "" under "NAME()" for each function that is
// certainly defined. Of the parameters it has "1", and "@" for any of them.
type state map[string]string

// get takes a variable that was never set to be inherited.
func (s state) get(name string) string {
	if text, ok := s[name]; ok {
		return text
	}
	return unknown
}

func (p *prover) set(name, to string) {
	p.vars[name] = to
	for _, outcome := range p.outcomes {
		outcome[name] = either(outcome.get(name), to)
	}
}

// maybe walks code that may not run, may stop anywhere, or runs in a subshell.
// Afterwards a variable has any text that it had before or within that code.
// This is the proof's only rule of flow.
func (p *prover) maybe(walk func()) {
	outcome := maps.Clone(p.vars)
	p.outcomes = append(p.outcomes, outcome)
	walk()
	p.vars, p.outcomes = outcome, p.outcomes[:len(p.outcomes)-1]
}

func (p *prover) branch(list ...*syntax.Stmt) { p.maybe(func() { p.statements(list...) }) }

// loop repeats a round until it shows nothing new, which comes soon since texts only blur.
func (p *prover) loop(round ...[]*syntax.Stmt) {
	p.loops++
	for before := state(nil); !maps.Equal(before, p.vars) && p.Reason == ""; {
		before = maps.Clone(p.vars)
		p.branch(slices.Concat(round...)...)
	}
	p.loops--
}

func (p *prover) statements(list ...*syntax.Stmt) {
	for _, stmt := range list {
		p.line = stmt.Pos().Line()
		if p.steps--; p.steps < 0 || p.depth > 20 {
			p.refuse("is recursive, or too involved to follow")
		} else if stmt.Background {
			p.refuse("starts a background job")
		}
		if p.Reason != "" {
			return
		}
		if len(stmt.Redirs) == 0 {
			p.command(stmt.Cmd)
			continue
		}
		for _, redirect := range stmt.Redirs {
			p.redirect(redirect)
		}
		p.maybe(func() { p.command(stmt.Cmd) }) // If one fails, the command does not run.
	}
}

func (p *prover) command(command syntax.Command) {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		p.call(c)
	case *syntax.Block:
		p.statements(c.Stmts...)
	case *syntax.Subshell:
		p.branch(c.Stmts...)
	case *syntax.BinaryCmd:
		p.branch(c.X)
		p.branch(c.Y)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			p.branch(c.Cond...)
			p.branch(c.Then...)
		}
	case *syntax.CaseClause: // Falling through to the next item is allowed for, too.
		p.text(c.Word)
		for _, item := range c.Items {
			each(item.Patterns, p.text)
			p.branch(item.Stmts...)
		}
	case *syntax.WhileClause:
		p.loop(c.Cond, c.Do)
	case *syntax.ForClause:
		list := c.Loop.(*syntax.WordIter) // POSIX has no other kind.
		item := unmarked(blur(append(each(list.Items, p.argument), p.vars.get("@"))...))
		p.assign(list.Name.Value, either(item, p.vars.get(list.Name.Value)))
		p.loop(c.Do)
	case *syntax.FuncDecl:
		p.define(c.Name.Value, function{p.file, c.Body})
	default:
		p.refuse("uses syntax that is not POSIX")
	}
}

// A frame belongs to the running function or file.
type frame struct {
	file         string // with line, the statement in hand
	line         uint
	depth, loops int
	inFunction   bool
}

func (p *prover) enter(inner frame, list ...*syntax.Stmt) {
	outer := p.frame
	p.frame, p.depth = inner, outer.depth+1
	p.statements(list...)
	p.frame = outer
}

type function struct {
	file string
	body *syntax.Stmt
}

// define only notes a function: its body is judged at each call. A name has one
// meaning throughout, so no call that was already judged can change its own.
func (p *prover) define(name string, f function) {
	_, isUtility := utilities[name]
	earlier, again := p.functions[name]
	if again && (earlier.file != f.file || earlier.body.Pos() != f.body.Pos()) || isUtility || strings.HasPrefix(name, "__") ||
		among(name, plainCommands+" "+reservedNames) {
		p.refuse("gives %s a second meaning", name)
	}
	p.functions[name] = f
	p.set(name+"()", "")
}

func (p *prover) invoke(f function, args []string) {
	first, all := p.vars.get("1"), p.vars.get("@")
	p.set("@", blur(args...))
	if p.set("1", blur(args...)); len(args) > 0 && !spreads(args[0]) {
		p.set("1", args[0])
	}
	p.maybe(func() { p.enter(frame{file: f.file, inFunction: true}, f.body) })
	p.set("1", first)
	p.set("@", all)
}
