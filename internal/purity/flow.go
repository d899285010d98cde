package purity

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A state has what each variable may hold, and an entry "NAME()" for each function
// that is certainly defined. A variable without values may be inherited, so it is
// unknown. States are shared, and never changed in place.
type state []values

// positional names the first slots of a state. "@" has what any parameter may be.
const positional = "@123456789"

var anything = values{unknown}

func (s state) at(slot int) values {
	if slot < len(s) && s[slot] != nil {
		return s[slot]
	}
	return anything
}

// join gives what holds after either of two paths.
func (s state) join(other state) state {
	if &s[0] == &other[0] {
		return s
	}
	both := make(state, max(len(s), len(other)))
	for slot := range both {
		both[slot] = union(s.at(slot), other.at(slot))
	}
	return both
}

func (p *prover) get(name string) values {
	if slot, ok := p.slots[name]; ok {
		return p.vars.at(slot)
	}
	return anything
}

func (p *prover) set(name string, to values) {
	if _, ok := p.slots[name]; !ok {
		p.slots[name] = len(p.slots)
	}
	vars := make(state, len(p.slots))
	copy(vars, p.vars)
	vars[p.slots[name]], p.vars = to, vars
}

type function struct {
	file string
	body *syntax.Stmt
}

// A frame belongs to the running function or file.
type frame struct {
	depth, loops int
	breaks       []state // the states in which a round of a loop may end early
	returns      []state
	hidden       map[string]values // what local variables held before; nil in a file
}

func (p *prover) statements(list []*syntax.Stmt) {
	for _, stmt := range list {
		p.statement(stmt)
	}
}

func (p *prover) statement(stmt *syntax.Stmt) {
	p.line = stmt.Pos().Line()
	if p.steps--; p.steps < 0 || p.frame.depth > 20 {
		p.refuse("is recursive, or too involved to follow")
	} else if stmt.Background {
		p.refuse("starts a background job")
	}
	if p.Reason != "" {
		return
	}
	for _, redirect := range stmt.Redirs {
		p.redirect(redirect)
	}
	before := p.vars
	p.command(stmt.Cmd)
	if len(stmt.Redirs) > 0 { // If one fails, the command does not run.
		p.vars = p.vars.join(before)
	}
}

func (p *prover) command(command syntax.Command) {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		p.call(c)
	case *syntax.Block:
		p.statements(c.Stmts)
	case *syntax.Subshell:
		p.subshell(c.Stmts...)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe {
			p.subshell(c.X)
		} else {
			p.statement(c.X)
		}
		before := p.vars
		p.statement(c.Y) // Some shells run the end of a pipeline themselves.
		p.vars = p.vars.join(before)
	case *syntax.IfClause:
		p.statements(c.Cond)
		before := p.vars
		p.statements(c.Then)
		if c.Else != nil {
			before, p.vars = p.vars, before
			p.command(c.Else)
		}
		if len(c.Cond) > 0 { // An else has none.
			p.vars = p.vars.join(before)
		}
	case *syntax.CaseClause:
		p.caseClause(c)
	case *syntax.WhileClause:
		p.loop(func() {
			p.statements(c.Cond)
			p.frame.breaks = append(p.frame.breaks, p.vars)
			p.statements(c.Do)
		})
	case *syntax.ForClause:
		list := c.Loop.(*syntax.WordIter) // POSIX has no other kind.
		items := p.get("@")
		if list.InPos.IsValid() {
			items = anyOf(p.arguments(list.Items))
		}
		p.loop(func() {
			p.assign(list.Name.Value, items)
			p.statements(c.Do)
		})
	case *syntax.FuncDecl:
		p.define(c)
	default:
		p.refuse("uses syntax that is not POSIX")
	}
}

func (p *prover) subshell(list ...*syntax.Stmt) {
	vars, frame, line := p.vars, p.frame, p.line
	p.statements(list)
	p.vars, p.frame, p.line = vars, frame, line
}

func (p *prover) caseClause(c *syntax.CaseClause) {
	p.text(c.Word)
	var ends []state
	exhaustive := false
	for _, item := range c.Items {
		if item.Op != syntax.Break {
			p.refuse("falls through a case")
		}
		for _, pattern := range item.Patterns {
			p.text(pattern)
			exhaustive = exhaustive || pattern.Lit() == "*"
		}
		before := p.vars
		p.statements(item.Stmts)
		ends, p.vars = append(ends, p.vars), before
	}
	if exhaustive {
		p.vars = ends[0]
	}
	p.merge(ends)
}

func (p *prover) merge(states []state) {
	for _, other := range states {
		p.vars = p.vars.join(other)
	}
}

// loop repeats a round until it shows nothing new. What still changes after the
// first round is blurred, so that this ends.
func (p *prover) loop(round func()) {
	p.frame.loops++
	for first, changed := true, true; changed && p.Reason == ""; first = false {
		before, earlier := p.vars, len(p.frame.breaks)
		round()
		p.merge(p.frame.breaks[earlier:])
		p.vars, changed = slices.Clone(p.vars.join(before)), false
		for slot := range p.vars {
			if !first && !slices.Equal(p.vars.at(slot), before.at(slot)) {
				p.vars[slot] = p.vars.at(slot).blur()
			}
			changed = changed || !slices.Equal(p.vars.at(slot), before.at(slot))
		}
	}
	p.frame.loops--
}

// enter walks a function's body or a file, either of which return can leave.
func (p *prover) enter(file string, hidden map[string]values, list ...*syntax.Stmt) {
	outerFile, line, outer := p.file, p.line, p.frame
	p.file, p.frame = file, frame{depth: p.frame.depth + 1, hidden: hidden}
	p.statements(list)
	p.merge(p.frame.returns)
	for name, earlier := range p.frame.hidden {
		p.set(name, union(p.get(name), earlier))
	}
	p.file, p.line, p.frame = outerFile, line, outer
}

// define only notes a function: its body is judged at each call. A name has one
// meaning throughout, so no call that was already judged can change its own.
func (p *prover) define(c *syntax.FuncDecl) {
	name := c.Name.Value
	_, isUtility := utilityNamed(name)
	earlier, defined := p.functions[name]
	if defined && earlier.body != c.Body || isUtility || strings.HasPrefix(name, "__") ||
		among(name, specialBuiltins+" "+plainCommands+" [ test eval trap times read local printf cdist command command_not_found_handle") {
		p.refuse("gives %s a second meaning", name)
	}
	p.functions[name] = function{p.file, c.Body}
	p.set(name+"()", values{""})
}

func (p *prover) invoke(f function, args []argument) {
	outer := p.vars
	p.setPositional(args)
	p.enter(f.file, map[string]values{}, f.body)
	p.vars = slices.Concat(outer[:len(positional)], p.vars[len(positional):])
}

func (p *prover) setPositional(args []argument) {
	p.set("@", anyOf(args).blur())
	certain := true
	for i := range len(positional) - 1 {
		p.vars[i+1] = p.vars[0]
		if certain = certain && i < len(args) && !args[i].spreads; certain {
			p.vars[i+1] = args[i].values
		}
	}
}
