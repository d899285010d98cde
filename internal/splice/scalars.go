package splice

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// This file serves a site's own data. Only cdist reads that, so nothing in it is in
// doubt, and a value that aliases repeat may change for all of them.

var errLayout = errors.New("cannot change this without disturbing the text around it; write the place as plain `key: value` lines")

// ParseData takes text that the value package accepts, and so leaves the wording of
// syntax errors to that.
func ParseData(content []byte, isJSON bool) (*Document, error) {
	if !utf8.Valid(content) {
		return nil, errors.New("the text is not UTF-8; save it as UTF-8")
	} else if isJSON {
		return JSON.read(string(content))
	}
	return YAML.read(string(content))
}

// Scalar is a value without members, in its place.
type Scalar struct {
	// Key leads from the root to the value; a list's items have their index.
	Key []string
	// Text is the value, and Source how it is written, with any tag and anchor.
	Text, Source string
	Line         int

	node   *node
	inFlow bool
}

// ID is equal for scalars of the same key, in any document.
func (s *Scalar) ID() string { return fmt.Sprintf("%q", s.Key) }

// Scalars lists the scalars other than null and aliases, in the order of the text.
func (d *Document) Scalars() []*Scalar {
	return slices.DeleteFunc(d.leaves(), func(s *Scalar) bool {
		return s.node.kind == null || s.node.isCollection() || s.node.origin != nil && s.node.origin.Kind == yaml.AliasNode
	})
}

func (d *Document) leaves() (found []*Scalar) {
	line, counted := 1, 0
	var visit func(n *node, key []string, inFlow bool)
	visit = func(n *node, key []string, inFlow bool) {
		for i, m := range n.parsed {
			name := m.key
			if n.kind == list {
				name = strconv.Itoa(i)
			}
			visit(m.old, append(slices.Clip(key), name), inFlow || n.style == flow)
		}
		if len(n.parsed) == 0 {
			line, counted = line+strings.Count(d.source[min(counted, n.start):n.start], "\n"), n.start
			s := &Scalar{key, n.text, d.source[n.start:n.end], line, n, inFlow}
			if found = append(found, s); n.origin != nil {
				s.Text, s.Line = n.origin.Value, n.origin.Line
			}
		}
	}
	visit(d.root, nil, false)
	return found
}

// Change gives a scalar another Text. Source may say how that is written.
type Change struct {
	Scalar       *Scalar
	Text, Source string
}

// Replace gives the text with changes, and leaves the document as it is.
func (d *Document) Replace(changes ...Change) ([]byte, error) {
	p, wanted := &patch{source: d.source}, map[*node]string{}
	for _, c := range changes {
		if wanted[c.Scalar.node] = c.Text; c.Source == "" {
			c.Source = d.inPlaceOf(c.Scalar, c.Text)
		}
		p.replace(c.Scalar.node.start, c.Scalar.node.end, c.Source)
	}
	content := d.save(p.apply("\n")) // A Source has its own line endings.
	again, err := d.syntax.read(string(content))
	if err != nil || !slices.EqualFunc(d.leaves(), again.leaves(), func(old, now *Scalar) bool {
		text, changed := wanted[old.node]
		return slices.Equal(old.Key, now.Key) && (changed && now.Text == text || !changed && now.Text == old.Text)
	}) {
		return nil, errLayout
	}
	return content, nil
}

// inPlaceOf writes a text on one line, with quotes unless it is plainly a text
// without. It keeps the old value's anchor, and the comment after a | or >.
func (d *Document) inPlaceOf(old *Scalar, s string) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	n, plain := old.node, letters+"0123456789./+=-"
	if !old.inFlow {
		plain += ":,[]"
	}
	isKeyword := slices.Contains([]string{"null", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(s))
	switch {
	case d.syntax.Name == JSON.Name:
		return quote(s)
	case isKeyword, !isAt(s, 0, letters), strings.Trim(s, plain) != "", strings.HasSuffix(s, ":"):
		s = strconv.Quote(s) // YAML has all of Go's escapes.
	}
	if n.origin == nil {
		return " " + s
	} else if n.origin.Anchor != "" {
		s = "&" + n.origin.Anchor + " " + s
	}
	if header := skipProperties(d.source, n.start); n.style == yamlBlockScalar {
		if comment := strings.TrimLeft(d.source[header:lineEnd(d.source, header)], "|>+-123456789"); strings.Contains(comment, "#") {
			s += comment
		}
	}
	return s
}

// Depth counts the segments of a key that are written out, and not brought by an alias or a merge.
func (d *Document) Depth(key []string) int { return len(key) - len(d.descend(key).rest) }

// descend is walk within what is written out. A 0 starts no list.
func (d *Document) descend(key []string) place {
	p := place{member: &member{value: d.root}}
	for _, name := range key {
		if next := p.member.value.child(step{name: name}); next != nil && p.rest == nil {
			p.parent, p.member = p.member.value, next
		} else {
			p.rest = append(p.rest, step{name, true})
		}
	}
	return p
}

// Set gives a key a text, and uses the document up. It adds the maps that are missing,
// and a list's item at the index after its last. A list or a map is never replaced.
func (d *Document) Set(key []string, text string) ([]byte, error) {
	if d.root.kind == null {
		d.root = &node{kind: mapping, start: d.root.start, end: d.root.end}
	}
	p := d.descend(key)
	n, name := p.member.value, strings.Join(key[:len(key)-len(p.rest)], ".")
	switch {
	case len(p.rest) == 0 && n.isCollection():
		return nil, fmt.Errorf("%q is a list or a map; name one of its members", name)
	case len(p.rest) == 0:
		leaves := d.leaves()
		return d.Replace(Change{Scalar: leaves[slices.IndexFunc(leaves, func(s *Scalar) bool { return s.node == n })], Text: text})
	case n.kind != null && !n.isCollection():
		return nil, fmt.Errorf("%q is no map at line %d, so it can have no member %q", name, 1+strings.Count(d.source[:n.start], "\n"), p.rest[0].name)
	case n.kind == list && p.rest[0].name != strconv.Itoa(n.size()):
		return nil, fmt.Errorf("%q is a list, which has no item %s; the index %d adds one", name, p.rest[0].name, n.size())
	}
	// The key is added with any value, which is then replaced.
	add, _ := d.setting(p, name, Text("x")) // The cases above are all that it refuses.
	add()
	content, err := d.Content()
	if last := len(n.members) - 1; err != nil && n.kind == mapping {
		// A line after a block scalar can change that, so the top of the map is tried.
		n.members = slices.Concat(n.members[last:], n.members[:last])
		content, err = d.Content()
	}
	if err == nil {
		d, err = d.syntax.read(string(content))
	}
	if err != nil {
		return nil, errLayout
	}
	return d.Set(key, text)
}
