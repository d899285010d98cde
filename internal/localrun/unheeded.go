package localrun

import (
	"os"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/shell"
)

// Unheeded reports whether a `cdist` call's output goes to a type or is printed
// while the shell drops its status, as in these, which `set -e` does not stop:
//
//	cdist render t | __file /etc/motd --source -
//	echo "port=$(cdist lookup port)"
//
// It reads the script, so it is for calls that have failed. In doubt it says no.
func (c Call) Unheeded() bool { return c.isMarked(markFeeders) }

// Tested reports in the same way whether the script expects that the call may fail.
func (c Call) Tested() bool { return c.isMarked(markTested) }

// isMarked reports whether mark picks every command of the script that could be the call.
func (c Call) isMarked(mark func(*syntax.Stmt, map[*syntax.CallExpr]bool)) bool {
	text, err := os.ReadFile(c.Position.File)
	if err != nil {
		return false
	}
	file, err := shell.Parse(text)
	if err != nil {
		return false
	}
	marked := map[*syntax.CallExpr]bool{}
	found := false
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			mark(node, marked)
		case *syntax.CallExpr:
			if !c.couldBe(node) {
				continue
			}
			if found = true; !marked[node] {
				return false
			}
		}
	}
	if !found && c.roughLine {
		c.Position.Line, c.roughLine = 0, false
		return c.isMarked(mark)
	}
	return found
}

func (c Call) couldBe(command *syntax.CallExpr) bool {
	if len(command.Args) == 0 || command.Args[0].Lit() != c.Command ||
		c.Position.Line != 0 && int(command.Args[0].Pos().Line()) != c.Position.Line {
		return false
	}
	for i, word := range command.Args[1:] {
		if word.Lit() == "" {
			break
		}
		if i >= len(c.Args) || word.Lit() != c.Args[i] {
			return false
		}
	}
	return true
}

// markFeeders marks the commands whose output a type call, echo, printf or cat
// takes in. It leaves out those that are tested or whose stderr is redirected,
// since their author expects them to fail.
func markFeeders(statement *syntax.Stmt, marked map[*syntax.CallExpr]bool) {
	last := statement
	if pipe, ok := statement.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		last = pipe.Y
	}
	consumer, ok := last.Cmd.(*syntax.CallExpr)
	if !ok || len(consumer.Args) == 0 {
		return
	}
	if name := consumer.Args[0].Lit(); !isTypeName(name) && !slices.Contains([]string{"echo", "printf", "cat"}, name) {
		return
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			return !node.Negated && !redirectsStderr(node)
		case *syntax.BinaryCmd:
			return node.Op == syntax.Pipe
		case *syntax.IfClause, *syntax.WhileClause:
			return false
		case *syntax.CallExpr:
			marked[node] = true
		}
		return true
	})
}

func redirectsStderr(statement *syntax.Stmt) bool {
	return slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool { return r.N != nil && r.N.Value == "2" })
}

// markTested marks the commands in a condition, before && or ||, or whose stderr is redirected.
func markTested(statement *syntax.Stmt, marked map[*syntax.CallExpr]bool) {
	var conditions []*syntax.Stmt
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if redirectsStderr(statement) {
			marked[command] = true
		}
	case *syntax.IfClause:
		for ; command != nil; command = command.Else {
			conditions = append(conditions, command.Cond...)
		}
	case *syntax.WhileClause:
		conditions = command.Cond
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt || command.Op == syntax.OrStmt {
			conditions = append(conditions, command.X)
		}
	}
	for _, condition := range conditions {
		syntax.Walk(condition, func(node syntax.Node) bool {
			if command, ok := node.(*syntax.CallExpr); ok {
				marked[command] = true
			}
			// No test of a loop learns why its list was empty.
			_, isLoop := node.(*syntax.ForClause)
			return !isLoop
		})
	}
}
