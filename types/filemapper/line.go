package filemapper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/ere"
	"cdist/types/filemapper/internal/lines"
)

// lineMapper treats each whole line as a record.
type lineMapper struct {
	lineBased
	patterns map[string]*ere.Pattern
}

func openLine(b base) (Mapper, error) {
	b.idIsPath = true
	m := &lineMapper{patterns: map[string]*ere.Pattern{}}
	m.lineBased = b.withEditor(m.newEditor)
	return m, nil
}

type lineWish struct {
	// text is the line to compare. written keeps a final carriage return, with
	// which manifests for cdist 7 ask for CRLF.
	text, written   string
	absent, replace bool
	regex, anchor   *ere.Pattern
	// before puts the line in front of the anchor rather than after it.
	before bool
}

func (m *lineMapper) read(wish Wish) (lineWish, error) {
	p := wish.Parameters
	w := lineWish{absent: wish.Absent, replace: p.Get("state") == "replace", before: p.Get("before") != ""}
	w.written = strings.TrimRight(p.Get("line"), "\n")
	w.text = strings.TrimSuffix(w.written, "\r")
	var err error
	if w.regex, err = m.pattern("regex", p); err != nil {
		return w, err
	}
	switch {
	case w.absent && w.regex != nil:
		return w, nil
	case w.absent && w.text == "":
		return w, errors.New("--line and --regex are missing or empty, so nothing says which line to remove; for blank lines write --regex '^$'")
	case !p.Has("line"):
		return w, missing("line")
	case w.before && p.Get("after") != "":
		return w, errors.New("--before and --after exclude each other; keep one")
	case w.before:
		w.anchor, err = m.pattern("before", p)
	default:
		w.anchor, err = m.pattern("after", p)
	}
	return w, cmp.Or(err, singleLine("line", w.text))
}

// pattern compiles a parameter, and gives nil where it is missing or empty.
func (m *lineMapper) pattern(parameter string, p cconfig.Parameters) (*ere.Pattern, error) {
	expression := strings.TrimRight(p.Get(parameter), "\n")
	if expression == "" || m.patterns[expression] != nil {
		return m.patterns[expression], nil
	}
	pattern, err := ere.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("--%s '%s' is not an extended regular expression: %w", parameter, expression, err)
	}
	m.patterns[expression] = pattern
	return pattern, nil
}

func (m *lineMapper) Claim(wish Wish) (Claim, error) {
	w, err := m.read(wish)
	if err != nil || w.absent && w.regex != nil {
		return Claim{}, err
	}
	return claim(wish, w.text, "present"), nil
}

func (m *lineMapper) newEditor(file *lines.File) editor {
	return &lineEditor{File: file, mapper: m, search: newLineSearch(file), neighbours: map[neighbour]bool{}}
}

type lineEditor struct {
	*lines.File
	mapper *lineMapper
	search *lineSearch
	// neighbours holds the lines that earlier wishes want beside an anchor. Later
	// ones queue up behind them; otherwise each would push the other away.
	neighbours map[neighbour]bool
}

type neighbour struct {
	anchor *ere.Pattern
	before bool
	text   string
}

func (e *lineEditor) plan(wish Wish) (edit, error) {
	w, err := e.mapper.read(wish)
	if err != nil {
		return edit{}, err
	}
	matches := e.search.matching(w.regex)
	if w.absent {
		if w.regex == nil {
			matches = e.search.equal(w.text)
		}
		return e.change(w, Remove, matches, func() { e.Remove(matches...) }), nil
	}

	// Each line in good meets the wish but for its place; each in stale must go.
	good, stale := e.search.equal(w.text), []*lines.Line(nil)
	if others := slices.DeleteFunc(matches, func(l *lines.Line) bool { return l.Text() == w.text }); w.replace {
		stale = others
	} else {
		good = append(good, others...)
	}
	anchor, placed := e.findPlace(w, good)
	switch {
	case anchor != nil && !placed:
		old := slices.Concat(good, stale)
		return e.change(w, Update, old, func() {
			e.Remove(old...)
			e.insertBeside(w, anchor)
		}), nil
	case len(good) > 0 && len(stale) == 0:
		return edit{}, nil
	case len(good) > 0:
		return e.change(w, Update, stale, func() { e.Remove(stale...) }), nil
	case len(stale) > 0:
		return e.change(w, Update, stale, func() {
			e.Set(stale[0], w.written)
			e.Remove(stale[1:]...)
		}), nil
	}
	return e.change(w, Update, nil, func() { e.Append(w.written) }), nil
}

// change describes an edit that replaces the old lines. Without any, an update
// is an addition and a removal is nothing.
func (e *lineEditor) change(w lineWish, action Action, old []*lines.Line, do func()) edit {
	var texts, wanted []string
	for _, line := range old {
		texts = append(texts, line.Text())
	}
	if action == Update {
		wanted = []string{w.text}
	}
	if len(old) == 0 && action == Remove {
		return edit{}
	} else if len(old) == 0 {
		action = Add
	}
	return newEdit(action, "", differ("line", texts, wanted), do).touching(slices.Concat(texts, wanted)...)
}

// findPlace gives the first anchor, or nil if there is none, and reports whether
// one of the good lines is beside any anchor.
func (e *lineEditor) findPlace(w lineWish, good []*lines.Line) (anchor *lines.Line, placed bool) {
	if w.anchor == nil {
		return nil, false
	}
	e.neighbours[neighbour{w.anchor, w.before, w.text}] = true
	for _, line := range good {
		for near := line.Step(!w.before); near != nil; near = near.Step(!w.before) {
			if w.anchor.Match(near.Text()) {
				return near, true
			}
			if !e.neighbours[neighbour{w.anchor, w.before, near.Text()}] {
				break
			}
		}
	}
	for _, line := range e.search.matching(w.anchor) {
		if own := line.Text() == w.text || w.regex != nil && w.regex.Match(line.Text()); !own {
			return line, false
		}
	}
	return nil, false
}

func (e *lineEditor) insertBeside(w lineWish, anchor *lines.Line) {
	for next := anchor.Step(w.before); next != nil && e.neighbours[neighbour{w.anchor, w.before, next.Text()}]; {
		anchor, next = next, next.Step(w.before)
	}
	if w.before {
		e.InsertBefore(anchor, w.written)
	} else {
		e.InsertAfter(anchor, w.written)
	}
}

func (e *lineEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	var entries []Entry
	for line := range e.All() {
		if text := line.Text(); text != "" && callable(text) && e.search.byText.First(text) == line {
			entries = append(entries, newEntry(text, entryID(text), cconfig.Parameters{"line": {text}}))
		}
	}
	return entries, nil
}
