package structured

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

type editor struct {
	syntax
	path, source, newline string
	bom                   bool
	root                  *node
}

// locate starts an error with the file, and with the line if it has one.
func (e *editor) locate(err error) error {
	if p, ok := errors.AsType[*problem](err); ok && p.offset >= 0 {
		return fmt.Errorf("%s:%d: %w", e.path, 1+strings.Count(e.source[:min(p.offset, max(len(e.source)-1, 0))], "\n"), err)
	}
	return fmt.Errorf("%s: %w", e.path, err)
}

func (e *editor) refuse(n *node, key, reason string, args ...any) error {
	offset := n.start
	if n.style == unwritten {
		offset = -1
	}
	return e.locate(problemAt(offset, "cannot change %s: %s", key, fmt.Sprintf(reason, args...)))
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

func (e *editor) walk(steps []step) place {
	p := place{member: &member{value: e.root}, rest: steps}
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

func (e *editor) Plan(wish format.Wish) (format.Edit, error) {
	r, err := e.read(wish)
	if err != nil {
		return format.Edit{}, err
	}
	p, keys := e.walk(r.steps), keysAlong(r.steps)
	key, found := keys[len(keys)-1], p.member.value
	var old, wanted []string
	if exists := len(p.rest) == 0; !exists && r.value == nil || exists && r.value != nil && equal(found, r.value) {
		return format.Edit{}, nil
	} else if exists {
		old, p.hazard = []string{show(found)}, cmp.Or(p.hazard, found.find(func(n *node) bool { return n.hazard != "" }))
		eachRecord(found, key, func(below string, _ *node) { keys = append(keys, below) })
	}
	if p.hazard != nil {
		return format.Edit{}, e.refuse(p.hazard, key, "%s", p.hazard.hazard)
	}
	var do func()
	if r.value == nil {
		do, err = e.removal(p, key)
	} else {
		wanted = []string{show(r.value)}
		do, err = e.setting(p, key, r.value)
	}
	if err != nil {
		return format.Edit{}, err
	}
	return format.Replace(key, "value", old, wanted, do).Touching(keys...), nil
}

func (e *editor) removal(p place, key string) (func(), error) {
	switch {
	case p.parent.kind == list && p.member != p.parent.members[p.parent.size()-1]:
		return nil, e.refuse(p.member.value, key, "the next item would take its place and go in the next run; give the whole list with --value")
	case p.parent.merged[p.member.key] != nil:
		return nil, e.refuse(p.parent.byKey[mergeKey].value, key, "this merge key would give it a value again; set it to the value that you want")
	}
	return func() { p.parent.remove(p.member) }, nil
}

func (e *editor) setting(p place, key string, value *node) (func(), error) {
	n := p.member.value
	switch {
	case len(p.rest) == 0:
		return func() { p.member.assign(value) }, nil
	case n.kind == null && p.parent != nil:
		return func() { p.member.value = nest(p.rest, value) }, nil
	case !n.isCollection():
		return nil, e.refuse(n, key, "the value that would hold %q is neither a mapping nor a list; set that value as a whole", p.rest[0].name)
	}
	if i, ok := p.rest[0].index(); n.kind == list && (!ok || i != n.size()) {
		return nil, e.refuse(n, key, "this list has no item %q; items count from 0, and %d adds one", p.rest[0].name, n.size())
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

func (e *editor) Entries(cconfig.Parameters) []format.Entry {
	var entries []format.Entry
	eachRecord(e.root, "", func(key string, n *node) {
		if key == "" || !format.Callable(key) || n.find(func(n *node) bool { return n.kind == opaque || n.hazard != "" }) != nil {
			return
		}
		parameters := cconfig.Parameters{"value": {show(n)}}
		if n.kind == text && format.Callable(n.text) {
			parameters = cconfig.Parameters{"string": {n.text}}
		}
		entries = append(entries, format.NamedEntry(key, key, "key", parameters))
	})
	return entries
}

func (e *editor) Content() ([]byte, error) {
	p := &patch{source: e.source}
	if e.root.isEdited() {
		e.splice(p, e.root)
	}
	content := p.apply(e.newline)
	if again, err := e.parse(content); err != nil || !equal(again, e.root) {
		advice := "simplify the layout"
		if e.root.find(func(n *node) bool { return n.style == yamlBlockScalar && n.end == len(e.source) }) != nil {
			advice = "end the file with a newline, which becomes part of its last value"
		}
		return nil, e.locate(problemAt(p.firstChange(),
			"the edits from here on would not read back as the wanted %s, so nothing is written; %s, or manage the file whole with __file", e.name, advice))
	}
	if e.bom {
		content = lines.BOM + content
	}
	return []byte(content), nil
}
