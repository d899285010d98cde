package templates

import (
	"strconv"
	"text/template/parse"
)

// text/template would print, test and index a value.Value as the struct that it
// is. So a parsed template is adapted: wherever the language itself looks at a
// value, one of these functions gets it first.
const (
	printHook  = "_print"
	truthHook  = "_truth"
	rangeHook  = "_range"
	memberHook = "index"
)

func adaptList(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			if adaptPipe(node.Pipe); len(node.Pipe.Decl) == 0 {
				node.Pipe.Cmds = append(node.Pipe.Cmds, command(printHook, node.Pos))
			}
		case *parse.IfNode:
			adaptBranch(&node.BranchNode, truthHook)
		case *parse.WithNode:
			adaptBranch(&node.BranchNode, truthHook)
		case *parse.RangeNode:
			adaptBranch(&node.BranchNode, rangeHook)
		case *parse.TemplateNode:
			if node.Pipe != nil {
				adaptPipe(node.Pipe)
			}
		}
	}
}

func adaptBranch(branch *parse.BranchNode, hook string) {
	adaptPipe(branch.Pipe)
	branch.Pipe.Cmds = append(branch.Pipe.Cmds, command(hook, branch.Pos))
	adaptList(branch.List)
	adaptList(branch.ElseList)
}

func adaptPipe(pipe *parse.PipeNode) {
	for position, cmd := range pipe.Cmds {
		for i, arg := range cmd.Args {
			cmd.Args[i] = adaptArgument(arg)
		}
		// "and" and "or" stay built in, since only those stop early. They test all but their last operand.
		if name, ok := cmd.Args[0].(*parse.IdentifierNode); ok && (name.Ident == "and" || name.Ident == "or") {
			for i := 1; i < len(cmd.Args); i++ {
				if isLast := position == 0 && i == len(cmd.Args)-1; !isLast {
					cmd.Args[i] = nested(command(truthHook, cmd.Pos, cmd.Args[i]))
				}
			}
		}
	}
}

func adaptArgument(node parse.Node) parse.Node {
	switch node := node.(type) {
	case *parse.PipeNode:
		adaptPipe(node)
	case *parse.FieldNode:
		return members(&parse.DotNode{NodeType: parse.NodeDot, Pos: node.Pos}, node.Ident)
	case *parse.ChainNode:
		return members(adaptArgument(node.Node), node.Field)
	case *parse.VariableNode:
		if fields := node.Ident[1:]; len(fields) > 0 {
			node.Ident = node.Ident[:1]
			return members(node, fields)
		}
	}
	return node
}

// members turns of.a.b into (index of "a" "b").
func members(of parse.Node, names []string) parse.Node {
	cmd := command(memberHook, of.Position(), of)
	for _, name := range names {
		cmd.Args = append(cmd.Args, &parse.StringNode{NodeType: parse.NodeString, Pos: cmd.Pos, Quoted: strconv.Quote(name), Text: name})
	}
	return nested(cmd)
}

func command(function string, at parse.Pos, args ...parse.Node) *parse.CommandNode {
	name := parse.NewIdentifier(function).SetPos(at)
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: append([]parse.Node{name}, args...)}
}

func nested(cmd *parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: cmd.Pos, Cmds: []*parse.CommandNode{cmd}}
}
