// Package splice changes values in JSON, YAML and TOML, and leaves all other bytes
// as they are. A library parses the file into a tree that knows where each value
// stands. Edits change only that tree; at the end, one walk turns them into splices
// of the text. The result is parsed again, and refused unless it gives the same tree.
package splice

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

const byteOrderMark = "\ufeff"

// Syntax is what tells one format from the others.
type Syntax struct {
	Name string
	// Check, if set, refuses a value that the format cannot hold.
	Check func(*Value) error
	// parse gives the tree of a text. A text without a value is an unwritten, empty mapping.
	parse func(source string) (*node, error)
	// splice records in a patch how the text must change to give the edited tree.
	splice func(p *patch, root *node)
}

// The formats.
var (
	JSON = Syntax{"JSON", nil, parseJSON, spliceJSON}
	YAML = Syntax{"YAML", nil, parseYAML, spliceYAML}
	TOML = Syntax{"TOML", checkTOML, parseTOML, spliceTOML}
)

// Document is the parsed text of a file.
type Document struct {
	syntax Syntax
	// mark is the byte order mark, if the file has one before its source.
	path, mark, source, newline string
	root                        *node
	// strict refuses doubts. returns is set if the file has a lone CR for each LF of source.
	strict, returns bool
}

// Open parses a file of another program, and so refuses what programs read differently.
func (s Syntax) Open(path string, content []byte) (*Document, error) {
	d, err := s.read(string(content))
	if d.path, d.strict = path, true; err == nil {
		err = d.root.firstDoubt()
	}
	if err != nil {
		return nil, d.locate(err)
	}
	return d, nil
}

func (s Syntax) read(content string) (d *Document, err error) {
	source := strings.TrimPrefix(content, byteOrderMark)
	d = &Document{syntax: s, mark: content[:len(content)-len(source)], source: source, newline: "\n"}
	if 2*strings.Count(source, "\r\n") > strings.Count(source, "\n") {
		d.newline = "\r\n"
	} else if !strings.Contains(source, "\n") && strings.Contains(strings.TrimSuffix(source, "\r"), "\r") {
		d.source, d.returns = strings.ReplaceAll(source, "\r", "\n"), true
	}
	d.root, err = s.parse(d.source)
	return d, err
}

// save undoes what read has done to the content.
func (d *Document) save(source string) []byte {
	if d.returns {
		source = strings.ReplaceAll(source, "\n", "\r")
	}
	return []byte(d.mark + source)
}

// problem is an error at a byte of the text.
type problem struct {
	offset  int
	message string
}

func (p *problem) Error() string { return p.message }

func problemAt(offset int, message string, args ...any) error {
	return &problem{offset, fmt.Sprintf(message, args...)}
}

// broken is the problem of a text that its parser rejects.
func broken(source string, offset int, name, cause string) error {
	offset = min(max(offset, 0), len(source))
	if strings.Contains(source[lineStart(source, max(lineStart(source, offset)-1, 0)):nextLine(source, offset)], "\u00a0") {
		cause += " (this line or the one above holds a no-break space, which is no blank)"
	}
	return problemAt(offset, "the file is not valid %s: %s; repair it, or manage it whole with __file", name, cause)
}

// locate starts an error with the file, and with the line if it has one.
func (d *Document) locate(err error) error {
	if p, ok := errors.AsType[*problem](err); ok && p.offset >= 0 {
		return fmt.Errorf("%s:%d: %w", d.path, 1+strings.Count(d.source[:min(p.offset, max(len(d.source)-1, 0))], "\n"), err)
	}
	return fmt.Errorf("%s: %w", d.path, err)
}

func (d *Document) refuse(n *node, key, reason string, args ...any) error {
	offset := n.start
	if n.style == unwritten {
		offset = -1
	}
	return d.locate(problemAt(offset, "cannot change %s: %s", key, fmt.Sprintf(reason, args...)))
}

// place is how far a key leads into the tree.
type place struct {
	// member holds the last value found, and parent the member. rest are the steps that remain.
	parent *node
	member *member
	rest   []step
	// hazard is the first value on the way that forbids a change.
	hazard *node
}

func (d *Document) walk(steps []step) place {
	p := place{member: &member{value: d.root}, rest: steps}
	for {
		n := p.member.value
		if p.hazard == nil && n.hazard != "" {
			p.hazard = n
		}
		if len(p.rest) == 0 {
			return p
		}
		n = cmp.Or(n.target, n)
		next := n.child(p.rest[0])
		if merged := n.merged[p.rest[0].name]; next == nil && merged != nil {
			next, p.hazard = &member{value: merged}, cmp.Or(p.hazard, n.byKey[mergeKey].value)
		}
		if next == nil {
			return p
		}
		p.parent, p.member, p.rest = n, next, p.rest[1:]
	}
}

// Edit is a change of one value. The zero Edit changes nothing.
type Edit struct {
	// Old and New hold the value as JSON, or nothing where there is none.
	Old, New []string
	// Touched holds the keys of the value, of its parents and of the records in it.
	Touched []string
	Do      func()
}

// Plan works out how to give a key a value, or to remove it if the value is nil.
func (d *Document) Plan(steps Key, value *Value) (edit Edit, err error) {
	p, key := d.walk(steps), steps.String()
	edit.Touched = keysAlong(steps)
	found := p.member.value
	if exists := len(p.rest) == 0; !exists && value == nil || exists && value != nil && equal(found, value) {
		return Edit{}, nil
	} else if exists {
		edit.Old, p.hazard = []string{found.JSON()}, cmp.Or(p.hazard, found.find(func(n *node) bool { return n.hazard != "" }))
		eachRecord(found, key, func(below string, _ *node) { edit.Touched = append(edit.Touched, below) })
	}
	switch {
	case p.hazard != nil:
		err = d.refuse(p.hazard, key, "%s", p.hazard.hazard)
	case value == nil:
		edit.Do, err = d.removal(p, key)
	default:
		edit.New = []string{value.JSON()}
		edit.Do, err = d.setting(p, key, value)
	}
	return edit, err
}

func (d *Document) removal(p place, key string) (func(), error) {
	switch {
	case p.parent.kind == list && p.member != p.parent.members[p.parent.size()-1]:
		return nil, d.refuse(p.member.value, key, "the next item would take its place and go in the next run; give the whole list with --value")
	case p.parent.merged[p.member.key] != nil:
		return nil, d.refuse(p.parent.byKey[mergeKey].value, key, "this merge key would give it a value again; set it to the value that you want")
	}
	return func() { p.parent.remove(p.member) }, nil
}

func (d *Document) setting(p place, key string, value *node) (func(), error) {
	n := p.member.value
	switch {
	case len(p.rest) == 0:
		return func() { p.member.assign(value) }, nil
	case n.kind == null && p.parent != nil:
		return func() { p.member.value = nest(p.rest, value) }, nil
	case !n.isCollection():
		return nil, d.refuse(n, key, "the value that would hold %q is neither a mapping nor a list; set that value as a whole", p.rest[0].name)
	}
	if i, ok := p.rest[0].index(); n.kind == list && (!ok || i != n.size()) {
		return nil, d.refuse(n, key, "this list has no item %q; items count from 0, and %d adds one", p.rest[0].name, n.size())
	}
	return func() { n.add(&member{key: p.rest[0].name, value: nest(p.rest[1:], value)}) }, nil
}

// eachRecord visits the values below mappings. A list is one record, since the
// place of an item does not name it for long.
func eachRecord(n *node, key string, visit func(key string, n *node)) {
	if n.kind != mapping {
		visit(key, n)
		return
	}
	for _, m := range n.current() {
		if m.key != "" && n.hazard == "" {
			eachRecord(m.value, childKey(key, m.key), visit)
		}
	}
}

// Records visits the values that ParseValue can give: each as JSON, and a string also as it is.
func (d *Document) Records(visit func(key, json string, asText *string)) {
	eachRecord(d.root, "", func(key string, n *node) {
		switch {
		case key == "" || n.find(func(n *node) bool { return n.kind == opaque || n.hazard != "" }) != nil:
		case n.kind == text:
			visit(key, n.JSON(), &n.text)
		default:
			visit(key, n.JSON(), nil)
		}
	})
}

// Content gives the text with all edits that were done.
func (d *Document) Content() ([]byte, error) {
	p := &patch{source: d.source}
	if d.root.isEdited() {
		d.syntax.splice(p, d.root)
	}
	content := p.apply(d.newline)
	if again, err := d.syntax.parse(content); err != nil || !equal(again, d.root) || d.strict && again.firstDoubt() != nil {
		advice := "simplify the layout"
		if d.root.find(func(n *node) bool { return n.style == yamlBlockScalar && n.end == len(d.source) }) != nil {
			advice = "end the file with a newline, which becomes part of its last value"
		}
		return nil, d.locate(problemAt(p.firstChange(),
			"the edits from here on would not read back as the wanted %s, so nothing is written; %s, or manage the file whole with __file", d.syntax.Name, advice))
	}
	return d.save(content), nil
}
