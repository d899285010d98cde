// Package splice changes values in YAML and JSON text, and leaves all other bytes
// as they are. Each result is parsed again, and refused unless it differs from the
// original in exactly the values that were to change.
package splice

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

var errLayout = errors.New("cannot change this without disturbing the text around it; write the place as plain `key: value` lines")

type kind int

const (
	scalar kind = iota
	null
	alias
	list
	mapping
)

// Document is the parsed text of a file.
type Document struct {
	mark, text string
	isJSON     bool
	root       *Node // nil if there is no value
}

// Node is a value with its place in the text.
type Node struct {
	// Key leads from the root to the node; a list's items have their index.
	Key []string
	// Text is the value of a scalar, and Line where it starts.
	Text string
	Line int

	kind kind
	// start and end include a tag and an anchor, but never a line's end.
	start, end int
	// entry is where the node's key or dash starts, and inside where its content does.
	entry, inside int
	// isFlow is set for a list or map in brackets, and inFlow for all within one.
	isFlow, inFlow bool
	// anchor and comment stand within the node's place, and must outlive its value.
	anchor, comment string
	members         []*Node
}

// Parse takes text that the value package accepts, and so leaves the wording of
// syntax errors to that.
func Parse(content []byte, isJSON bool) (d *Document, err error) {
	if !utf8.Valid(content) {
		return nil, errors.New("the text is not UTF-8; save it as UTF-8")
	}
	d = &Document{isJSON: isJSON, text: strings.TrimPrefix(string(content), byteOrderMark)}
	if len(d.text) < len(content) {
		d.mark = byteOrderMark
	}
	if isJSON {
		d.root, err = locateJSON(d.text)
	} else {
		d.root, err = locateYAML(d.text)
	}
	return d, err
}

// Scalars lists the scalars other than null and aliases, in the order of the text.
func (d *Document) Scalars() []*Node {
	return slices.DeleteFunc(d.root.leaves(nil), func(n *Node) bool { return n.kind != scalar })
}

func (n *Node) leaves(found []*Node) []*Node {
	if n == nil {
		return found
	} else if len(n.members) == 0 {
		return append(found, n)
	}
	for _, member := range n.members {
		found = member.leaves(found)
	}
	return found
}

// ID is equal for nodes of the same key, in any document.
func (n *Node) ID() string { return idOf(n.Key) }

func idOf(key []string) string {
	var id []byte
	for _, segment := range key {
		id = strconv.AppendQuote(id, segment)
	}
	return string(id)
}

func (n *Node) memberKey(segment string) []string { return append(slices.Clip(n.Key), segment) }

// Source returns the node as it is written.
func (d *Document) Source(n *Node) string { return d.text[n.start:n.end] }

// Change gives a scalar another Text. Source may say how that is written.
type Change struct {
	Node         *Node
	Text, Source string
}

// Replace makes changes, which must be in the order of the text.
func (d *Document) Replace(changes []Change) ([]byte, error) {
	var text strings.Builder
	wanted, done := d.values(), 0
	for _, c := range changes {
		if c.Source == "" {
			c.Source = d.inPlaceOf(c.Node, d.spell(c.Text, c.Node.inFlow))
		}
		text.WriteString(d.text[done:c.Node.start])
		text.WriteString(c.Source)
		wanted[c.Node.ID()], done = leaf{scalar, c.Text}, c.Node.end
	}
	return d.verified(text.String()+d.text[done:], wanted)
}

// inPlaceOf returns what must be written between the node's start and end.
func (d *Document) inPlaceOf(n *Node, spelling string) string {
	if n.anchor != "" {
		spelling = "&" + n.anchor + " " + spelling
	}
	if n.start == n.end && n.start > 0 && !isBlank(d.text[n.start-1]) {
		spelling = " " + spelling
	}
	return spelling + n.comment
}

type leaf struct {
	kind kind
	text string
}

func (d *Document) values() map[string]leaf {
	values := map[string]leaf{}
	for _, n := range d.root.leaves(nil) {
		values[n.ID()] = leaf{n.kind, n.Text}
	}
	return values
}

func (d *Document) verified(text string, wanted map[string]leaf) ([]byte, error) {
	content := []byte(d.mark + text)
	if result, err := Parse(content, d.isJSON); err != nil || !maps.Equal(result.values(), wanted) {
		return nil, errLayout
	}
	return content, nil
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
