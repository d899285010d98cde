// Package line treats each whole line as a record.
package line

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/ere"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

type mapper struct {
	format.LineBased
	patterns map[string]*ere.Pattern
}

func Open(b format.Base) (format.Mapper, error) {
	b.IDIsPath = true
	m := &mapper{patterns: map[string]*ere.Pattern{}}
	m.LineBased = b.WithEditor(m.newEditor)
	return m, nil
}

type request struct {
	// text is the line to compare. written keeps a final carriage return, with
	// which manifests for cdist 7 ask for CRLF.
	text, written   string
	absent, replace bool
	regex           *ere.Pattern
	// template is set if the wish rewrites the matches of regex.
	template *string
	side
}

func (m *mapper) read(wish format.Wish) (request, error) {
	p := wish.Parameters
	w := request{absent: wish.Absent, replace: p.Get("state") == "replace", side: side{before: p.Get("before") != ""}}
	w.written = strings.TrimRight(p.Get("line"), "\n")
	w.text = strings.TrimSuffix(w.written, "\r")
	var err error
	if w.regex, err = m.pattern("regex", p); err != nil {
		return w, err
	}
	if p.Has("substitute") {
		template, err := readTemplate(p, w.regex)
		w.template = &template
		return w, err
	}
	switch {
	case w.absent && w.regex != nil:
		return w, nil
	case w.absent && w.text == "":
		return w, errors.New("--line and --regex are missing or empty, so nothing says which line to remove; for blank lines write --regex '^$'")
	case !p.Has("line"):
		return w, format.Missing("line")
	case w.before && p.Get("after") != "":
		return w, errors.New("--before and --after exclude each other; keep one")
	case w.before:
		w.anchor, err = m.pattern("before", p)
	default:
		w.anchor, err = m.pattern("after", p)
	}
	return w, cmp.Or(err, format.SingleLine("line", w.text))
}

// pattern compiles a parameter, and gives nil where it is missing or empty.
func (m *mapper) pattern(parameter string, p cconfig.Parameters) (*ere.Pattern, error) {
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

func (m *mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := m.read(wish)
	if err != nil || w.template != nil || w.absent && w.regex != nil {
		return "", "", err
	}
	return w.text, "present", nil
}

func (m *mapper) newEditor(file *lines.File) format.Editor {
	return &editor{
		File: file, mapper: m, search: newSearcher(file),
		neighbours: map[neighbour]bool{}, runs: map[runStart]*run{}, runOf: map[*lines.Line]*run{},
	}
}

type editor struct {
	*lines.File
	mapper *mapper
	search *searcher
	// neighbours holds the lines that earlier wishes want beside an anchor. Later
	// ones queue up behind them; otherwise each would push the other away.
	neighbours map[neighbour]bool
	runs       map[runStart]*run
	runOf      map[*lines.Line]*run
}

func (e *editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := e.mapper.read(wish)
	if err != nil {
		return format.Edit{}, err
	}
	matches := slices.Collect(e.search.matching(w.regex))
	if w.template != nil {
		return e.substitute(w, matches)
	}
	if w.absent {
		if w.regex == nil {
			matches = e.search.byText.Lines(w.text)
		}
		return w.change(matches, func() { e.remove(matches...) }), nil
	}

	// Each line in good meets the wish but for its place; each in stale must go.
	good, stale := e.search.byText.Lines(w.text), []*lines.Line(nil)
	if others := slices.DeleteFunc(matches, func(l *lines.Line) bool { return l.Text() == w.text }); w.replace {
		stale = others
	} else {
		good = append(good, others...)
	}
	switch anchor := e.firstAnchor(w); {
	case anchor != nil && !slices.ContainsFunc(good, func(l *lines.Line) bool { return e.isBeside(w.side, l) }):
		old := slices.Concat(good, stale)
		return w.change(old, func() {
			e.remove(old...)
			e.insertBeside(w, anchor)
		}), nil
	case len(good) > 0 && len(stale) == 0:
		return format.Edit{}, nil
	case len(good) > 0:
		return w.change(stale, func() { e.remove(stale...) }), nil
	case len(stale) > 0:
		return w.change(stale, func() {
			e.breakRuns(stale[0])
			e.Set(stale[0], w.written)
			e.remove(stale[1:]...)
		}), nil
	}
	return w.change(nil, func() { e.Append(w.written) }), nil
}

// change describes an edit that puts the wanted line, if any, in place of the old ones.
func (w request) change(old []*lines.Line, do func()) format.Edit {
	texts, wanted := format.Map(old, (*lines.Line).Text), []string{w.text}
	if w.absent && len(old) == 0 {
		return format.Edit{}
	} else if w.absent {
		wanted = nil
	}
	return format.Replace("", "line", texts, wanted, do).Touching(slices.Concat(texts, wanted)...)
}

func (e *editor) Entries(cconfig.Parameters) []format.Entry {
	var entries []format.Entry
	for line := range e.All() {
		if text := line.Text(); text != "" && format.Callable(text) && e.search.byText.First(text) == line {
			entries = append(entries, format.NewEntry(text, format.EntryID(text), cconfig.Parameters{"line": {text}}))
		}
	}
	return entries
}
