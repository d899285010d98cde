package splice

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// lineBreaks are those that the parser counts.
const lineBreaks = "\n\r\u0085\u2028\u2029"

// yamlLocator finds where nodes end, since the parser tells only where they start.
type yamlLocator struct {
	text  string
	lines []int // the offset of each
}

// locateYAML returns the one document that is not null, or else the last.
func locateYAML(text string) (root *Node, err error) {
	l := yamlLocator{text, []int{0}}
	for i, r := range text {
		if strings.ContainsRune(lineBreaks, r) && !strings.HasPrefix(text[i:], "\r\n") {
			l.lines = append(l.lines, i+utf8.RuneLen(r))
		}
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, err
		}
		for _, content := range document.Content {
			if n := l.locate(content, nil, false); root == nil || root.kind == null {
				root = n
			} else if n.kind != null {
				return nil, errors.New("there is a second YAML document")
			}
		}
	}
}

func (l *yamlLocator) startOf(node *yaml.Node) int {
	if node.Line < 1 || node.Line > len(l.lines) {
		return len(l.text)
	}
	at := l.lines[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(l.text[at:])
		at += size
	}
	return at
}

func (l *yamlLocator) locate(node *yaml.Node, key []string, inFlow bool) *Node {
	n := &Node{Key: key, Line: node.Line, start: l.startOf(node), inFlow: inFlow, anchor: node.Anchor}
	n.end = l.afterProperties(n.start)
	n.entry, n.inside = n.start, l.skip(n.end, "")
	switch {
	case node.Kind == yaml.AliasNode:
		n.kind, n.Text, n.end = alias, node.Value, l.afterLetters(n.start, "*"+node.Value)
	case node.Kind != yaml.ScalarNode:
		l.locateMembers(n, node)
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		n.Text, n.end = node.Value, l.afterQuoted(n.inside)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		headerEnd := lineEnd(l.text, n.inside)
		if comment := strings.TrimLeft(l.text[n.inside:headerEnd], "|>+-123456789"); strings.Contains(comment, "#") {
			n.comment = comment
		}
		n.Text, n.end = node.Value, lineEnd(l.text, l.afterLetters(headerEnd, node.Value))
	default:
		if node.Value != "" {
			n.end = l.afterLetters(n.inside, node.Value)
		}
		if n.Text = node.Value; node.ShortTag() == "!!null" {
			n.kind = null
		}
	}
	return n
}

func (l *yamlLocator) locateMembers(n *Node, node *yaml.Node) {
	n.kind, n.isFlow = list, node.Style&yaml.FlowStyle != 0
	step := 1
	if node.Kind == yaml.MappingNode {
		n.kind, step = mapping, 2
	}
	for i := 0; i+step <= len(node.Content); i += step {
		segment := strconv.Itoa(i)
		if n.kind == mapping {
			segment = node.Content[i].Value
		}
		member := l.locate(node.Content[i+step-1], n.memberKey(segment), n.isFlow)
		if member.entry = l.startOf(node.Content[i]); n.kind == list && !n.isFlow {
			member.entry = l.skip(n.end, "")
		}
		n.members, n.end = append(n.members, member), member.end
	}
	// A pair in a list, as in [a: b], is a map without brackets.
	if n.isFlow && n.inside < len(l.text) && strings.Contains("[{", l.text[n.inside:n.inside+1]) {
		n.end = min(l.skip(max(n.end, n.inside+1), ",")+1, len(l.text))
	}
}

// skip passes over blanks, comments and the given characters.
func (l *yamlLocator) skip(at int, also string) int {
	for at < len(l.text) {
		switch c := l.text[at]; {
		case c == '#':
			at = lineEnd(l.text, at)
		case isBlank(c) || strings.IndexByte(also, c) >= 0:
			at++
		default:
			return at
		}
	}
	return at
}

// afterProperties passes over a tag and an anchor.
func (l *yamlLocator) afterProperties(at int) int {
	for next := at; next < len(l.text) && (l.text[next] == '!' || l.text[next] == '&'); next = l.skip(at, "") {
		for at = next; at < len(l.text) && !isBlank(l.text[at]) && strings.IndexByte(",]}", l.text[at]) < 0; {
			at++
		}
	}
	return at
}

// afterLetters passes over an unquoted value, which differs from its source only in blanks.
func (l *yamlLocator) afterLetters(at int, value string) int {
	for _, word := range strings.Fields(value) {
		rest := strings.TrimLeftFunc(l.text[at:], unicode.IsSpace)
		at = len(l.text) - len(strings.TrimPrefix(rest, word))
	}
	return at
}

func (l *yamlLocator) afterQuoted(start int) int {
	for at := start + 1; at < len(l.text); at++ {
		switch quote := l.text[start]; {
		case quote == '"' && l.text[at] == '\\', quote == '\'' && strings.HasPrefix(l.text[at:], "''"):
			at++
		case l.text[at] == quote:
			return at + 1
		}
	}
	return len(l.text)
}

func lineEnd(text string, at int) int {
	if length := strings.IndexAny(text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(text)
}
