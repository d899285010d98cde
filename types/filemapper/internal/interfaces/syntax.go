package interfaces

import (
	"slices"
	"strings"

	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/iface"
	"cdist/types/filemapper/internal/lines"
)

// joinedLine is a line with those that backslashes join to it. Its row has
// the words of a line that starts a stanza, or else an option's name and value.
type joinedLine struct {
	lines.Row
	physical []*lines.Line
}

func (l *joinedLine) first() *lines.Line { return l.physical[0] }
func (l *joinedLine) last() *lines.Line  { return l.physical[len(l.physical)-1] }

func (l *joinedLine) option() iface.Option {
	return iface.Option{Name: l.Fields[0], Value: strings.Join(l.Fields[1:], "")}
}

// stanza is a line such as iface or auto, with the options below it.
type stanza struct {
	*joinedLine
	options []*joinedLine
}

// The words of an iface line.
const (
	ifaceName = iota + 1
	ifaceFamily
	ifaceMethod
)

func startsStanza(word string) bool {
	return strings.HasPrefix(word, "allow-") || slices.Contains([]string{
		"iface", "mapping", "auto", "rename", "source", "source-directory", "source-dir", "no-auto-down", "no-scripts",
	}, word)
}

// field gives the first option of a name, or nil.
func (s *stanza) field(name string) *joinedLine {
	if i := slices.IndexFunc(s.options, func(l *joinedLine) bool { return l.Fields[0] == name }); i >= 0 {
		return s.options[i]
	}
	return nil
}

// further gives the options that have no parameter of their own.
func (s *stanza) further() (found []*joinedLine, options []iface.Option) {
	for _, l := range s.options {
		if !slices.Contains(iface.AddressFields(), l.Fields[0]) {
			found, options = append(found, l), append(options, l.option())
		}
	}
	return found, options
}

type editor struct {
	*lines.File
	// stanzas and autos hold the iface and the auto stanzas of each interface.
	stanzas, autos map[string][]*stanza
	// headers finds iface stanzas by their first line.
	headers map[*lines.Line]*stanza
	sources []*stanza
	// dangling is the last line, if it ends in a backslash.
	dangling *lines.Line
}

func newEditor(file *lines.File) format.Editor {
	e := &editor{File: file, stanzas: map[string][]*stanza{}, autos: map[string][]*stanza{}, headers: map[*lines.Line]*stanza{}}
	current := &stanza{}
	for line := file.First(); line != nil; line = line.Next() {
		if strings.HasPrefix(lines.Trim(line.Text()), "#") {
			continue
		}
		l, text := e.join(line)
		line = l.last()
		switch l.Row = lines.Split(text, 2, ""); {
		case len(l.Fields) == 0:
		case startsStanza(l.Fields[0]):
			l.Row = lines.Split(text, 0, "")
			current = &stanza{joinedLine: l}
			e.note(current)
		default:
			current.options = append(current.options, l)
		}
	}
	return e
}

func (e *editor) join(line *lines.Line) (*joinedLine, string) {
	l := &joinedLine{}
	var text strings.Builder
	for ; line != nil; line = line.Next() {
		part, continues := strings.CutSuffix(line.Text(), `\`)
		text.WriteString(part)
		if l.physical = append(l.physical, line); !continues {
			return l, text.String()
		}
	}
	e.dangling = l.last()
	return l, text.String()
}

func (e *editor) note(s *stanza) {
	switch word := s.Fields[0]; {
	case word == "iface" && len(s.Fields) > ifaceMethod:
		e.stanzas[s.Fields[ifaceName]] = append(e.stanzas[s.Fields[ifaceName]], s)
		e.headers[s.first()] = s
	case word == "auto" || word == "allow-auto":
		for _, name := range slices.Compact(slices.Sorted(slices.Values(s.Fields[1:]))) {
			e.autos[name] = append(e.autos[name], s)
		}
	case strings.HasPrefix(word, "source"):
		e.sources = append(e.sources, s)
	}
}

// store writes a changed row, as one line.
func (e *editor) store(l *joinedLine) {
	if strings.HasSuffix(l.String(), `\`) {
		// A word's own backslash must not join the next line.
		l.Tail += " "
	}
	e.Set(l.first(), l.String())
	e.Remove(l.physical[1:]...)
	l.physical = l.physical[:1]
}

// insert adds a line whose row has at most limit fields; 0 is no limit.
func (e *editor) insert(after *lines.Line, text string, limit int) *joinedLine {
	return &joinedLine{lines.Split(text, limit, ""), []*lines.Line{e.InsertAfter(after, text)}}
}
