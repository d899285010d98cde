package splice

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// parseJSON also takes comments and trailing commas.
func parseJSON(source string) (*node, error) {
	if skipJSONComments(source, 0, whitespace) == len(source) {
		return &node{kind: mapping}, nil
	}
	// The library wants a newline after a last comment.
	value, err := hujson.Parse([]byte(source + "\n"))
	if err != nil {
		// The library has the position only in its message.
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column)
		// What follows a colon is the file's own text, which may be a password.
		cause, _, _ := strings.Cut(cmp.Or(errors.Unwrap(err), err).Error(), ": ")
		return nil, broken(source, lineOffset(source, line), "JSON", cause)
	}
	return fromJSON(value), nil
}

func skipJSONComments(source string, at int, set string) int {
	for {
		at = skip(source, at, set)
		switch rest := source[at:]; {
		case strings.HasPrefix(rest, "//"):
			at = lineEnd(source, at)
		case strings.HasPrefix(rest, "/*") && strings.Contains(rest[2:], "*/"):
			at += strings.Index(rest[2:], "*/") + len("/**/")
		default:
			return at
		}
	}
}

func fromJSON(value hujson.Value) *node {
	n := &node{style: flow, start: value.StartOffset, end: value.EndOffset}
	switch v := value.Value.(type) {
	case *hujson.Object:
		n.kind = mapping
		for _, m := range v.Members {
			name, _ := m.Name.Value.(hujson.Literal)
			n.addParsed(&member{key: name.String(), start: m.Name.StartOffset, old: fromJSON(m.Value)})
		}
	case *hujson.Array:
		n.kind = list
		for _, item := range v.Elements {
			n.addParsed(&member{start: item.StartOffset, old: fromJSON(item)})
		}
	case hujson.Literal:
		n.style, n.text = scalar, v.String()
		switch v.Kind() {
		case '"':
			n.kind = text
		case '0':
			n.kind = number
		case 't', 'f':
			n.kind = boolean
		}
	}
	return n
}

// Value is what a key is to hold.
type Value = node

// Text gives a value that is a string, whatever it looks like.
func Text(s string) *Value { return &node{kind: text, text: s} }

// ParseValue reads JSON if it is valid JSON, and else a string.
func ParseValue(given string) (*Value, error) {
	if !json.Valid([]byte(given)) {
		return Text(given), nil
	}
	value, err := parseJSON(given)
	if err != nil {
		return nil, err
	}
	value.forgetPositions()
	return value, value.firstDoubt()
}

func (n *node) forgetPositions() {
	n.style, n.parsed = unwritten, nil
	for _, m := range n.members {
		m.old = nil
		m.value.forgetPositions()
	}
}

func jsonWriter(p *patch) flowWriter {
	return flowWriter{patch: p, skipComments: skipJSONComments, key: quote, colon: ": ", space: " ", unit: defaultUnit, scalar: func(n, _ *node) string {
		if n.kind == text {
			return quote(n.text)
		}
		return n.text
	}}
}

// JSON gives a value as JSON on one line.
func (n *node) JSON() string { return jsonWriter(nil).value(n, nil, layout{}) }

func spliceJSON(p *patch, root *node) {
	w := jsonWriter(p)
	if root.style == unwritten {
		p.replace(root.start, root.end, "")
		p.insertLines(len(p.source), w.value(root, nil, layout{tall: true})+"\n")
		return
	}
	if len(root.parsed) > 0 {
		first := root.parsed[0]
		if l := w.layoutOf(first); l.tall {
			w.unit = cmp.Or(l.indent, w.unit)
		} else if !strings.Contains(p.source, ": ") && !strings.Contains(p.source, ", ") {
			w.colon, w.space = ":", ""
		}
	}
	w.collection(root, layout{tall: true})
}
