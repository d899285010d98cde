// Package templates renders Go text/template files with a host's facts and data.
//
// Data stays a value.Value inside a template, so that scalars keep their
// spelling. A value that does not exist travels as a marker: default and exists
// accept it, and any other use fails with the template's file and line.
package templates

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"cdist/internal/lookalike"
	"cdist/internal/textfile"
	"cdist/internal/value"
)

// Sources supply a template's values. Fact, Lookup and Param return a *Missing for one that does not exist.
type Sources struct {
	Fact func(name string) (value.Value, error)
	// Lookup gets "" as merge unless the template names one.
	Lookup func(key, merge string) (value.Value, error)
	Param  func(name string) (value.Value, error)
	Call   func(name string, args []string) ([]byte, error)
}

// Missing says that a value does not exist.
type Missing struct {
	Reason string
	// Optional makes it false in a condition and empty in a range, instead of an error.
	Optional bool
}

func (m *Missing) Error() string { return m.Reason }

// Template is a parsed file. It is safe for concurrent use.
type Template struct {
	parsed *template.Template
	file   string
}

// Parse reads a template. Errors, also those of Render, start with file and line.
func Parse(file string, content []byte) (*Template, error) {
	if content = textfile.Decode(content); bytes.Contains(content, []byte{0}) {
		return nil, fmt.Errorf("%s:1: the template holds NUL bytes, as UTF-16 does; save it as UTF-8", file)
	}
	parsed, err := template.New(parseName).Funcs(helpers()).Funcs(Sources{}.functions()).
		Parse(string(content))
	if err != nil {
		return nil, fmt.Errorf("%w%s", locate(file, err), lookalike.Note(content))
	}
	for _, t := range parsed.Templates() {
		if t.Tree != nil {
			adaptList(t.Root)
		}
	}
	return &Template{parsed: parsed, file: file}, nil
}

// Render returns the whole output, or nothing and an error.
func (t *Template) Render(ctx context.Context, sources Sources) ([]byte, error) {
	bound, err := t.parsed.Clone()
	if err != nil {
		return nil, err
	}
	out := &output{ctx: ctx}
	if err := bound.Funcs(sources.functions()).Execute(out, nil); err != nil {
		return nil, locate(t.file, err)
	}
	return out.content, nil
}

// parseName stands for the file in text/template's messages, which would garble a path that holds a %.
const parseName = "<template>"

// locate restates an error of text/template as file:line: cause, without the
// quoted action, which adapting has made unrecognisable.
func locate(file string, err error) error {
	rest, ok := strings.CutPrefix(err.Error(), "template: "+parseName+":")
	if !ok {
		return fmt.Errorf("%s: %w", file, err)
	}
	line, message, _ := strings.Cut(rest, ":")
	if exec, ok := errors.AsType[template.ExecError](err); ok {
		if cause := errors.Unwrap(exec.Err); cause != nil {
			return fmt.Errorf("%s:%s: %w", file, line, cause)
		}
		_, message, _ = strings.Cut(message, ">: ")
	}
	return fmt.Errorf("%s:%s: %s", file, line, strings.ReplaceAll(strings.TrimSpace(message), parseName, file))
}

// maxOutput bounds what a template may produce.
const maxOutput = 64 << 20

type output struct {
	ctx     context.Context
	content []byte
}

func (o *output) Write(p []byte) (int, error) {
	if len(o.content)+len(p) > maxOutput {
		return 0, fmt.Errorf("the output is larger than %d MiB", maxOutput>>20)
	}
	o.content = append(o.content, p...)
	return len(p), context.Cause(o.ctx)
}

func (s Sources) functions() template.FuncMap {
	named := func(get func(string) (value.Value, error)) func(operand) (operand, error) {
		return func(name operand) (operand, error) {
			text := textOf(name)
			v, err := get(text)
			return deferMissing(text, v, err)
		}
	}
	return template.FuncMap{"fact": named(s.Fact), "param": named(s.Param), "lookup": s.lookup, "call": s.call}
}

func (s Sources) lookup(key operand, merge ...string) (operand, error) {
	text := textOf(key)
	if len(merge) > 1 {
		return nil, errors.New("lookup takes a key, and at most a merge strategy")
	}
	v, err := s.Lookup(text, strings.Join(merge, ""))
	return deferMissing(text, v, err)
}

// call passes a list as one argument for each item. Like $(...), it drops final newlines.
func (s Sources) call(name string, operands ...operand) (string, error) {
	result, err := s.Call(name, slices.Concat(each(operands, textsOf)...))
	return strings.TrimRight(string(result), "\n"), err
}

func deferMissing(name string, v value.Value, err error) (operand, error) {
	if missing, ok := errors.AsType[*Missing](err); ok {
		return missing, nil
	}
	return operandOf(name, v), err
}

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
