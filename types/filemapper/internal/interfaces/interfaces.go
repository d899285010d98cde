// Package interfaces reads Debian's interfaces(5), with the files that it sources.
package interfaces

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/iface"
	"cdist/types/filemapper/internal/lines"
)

const MainFile = "/etc/network/interfaces"

type mapper struct{ format.LineBased }

func Open(b format.Base) (format.Mapper, error) {
	return mapper{b.WithEditor(newEditor)}, nil
}

func readWish(wish format.Wish) (iface.Request, error) {
	w, err := iface.ReadWish(wish)
	if netmask := w.Given.Get("netmask"); w.Family == iface.Inet6 && netmask != "" {
		// For IPv6, ip(8) takes only a length.
		w.Given["netmask"] = []string{iface.PrefixLength(netmask)}
	}
	for _, o := range w.Options {
		switch {
		case err != nil:
		case startsStanza(o.Name), slices.Contains(iface.AddressFields(), o.Name):
			err = fmt.Errorf("--option cannot set %s, which is no further option of an interface", o.Name)
		case o.Value == "" || strings.HasSuffix(o.Value, `\`):
			err = fmt.Errorf("--option %q needs a value that does not end in a backslash", o)
		}
	}
	return w, err
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readWish(wish)
	return w.Key(), w.Want(), err
}

// sourceFile is a file of the configuration.
type sourceFile struct {
	*editor
	path string
}

// sources gives the main file, and then all that it sources, each once.
func (m mapper) sources(wish format.Wish, files format.Files) ([]sourceFile, error) {
	m.DefaultFile = cmp.Or(m.DefaultFile, MainFile)
	main, err := m.Base.SelectFile(wish, files)
	if err != nil {
		return nil, err
	}
	// A link to a directory could give one file ever longer names.
	const most = 10_000
	all, seen := []sourceFile{{path: main}}, map[string]bool{path.Clean(main): true}
	for i := 0; i < len(all); i++ {
		if i == most {
			return nil, fmt.Errorf("%s sources more than %d files; do they source each other?", main, most)
		}
		if all[i].editor, err = format.OpenEditor[*editor](files, all[i].path); err != nil {
			return nil, err
		}
		sourced, err := all[i].sourced(files)
		if err != nil {
			return nil, err
		}
		for _, file := range sourced {
			if !seen[file] {
				all, seen[file] = append(all, sourceFile{path: file}), true
			}
		}
	}
	return all, nil
}

func (s sourceFile) sourced(files format.Files) (sourced []string, err error) {
	for _, statement := range s.sources {
		isDirectory := statement.Fields[0] != "source"
		for _, pattern := range statement.Fields[1:] {
			if pattern = strings.Trim(pattern, `"'`); !path.IsAbs(pattern) {
				pattern = path.Join(path.Dir(s.path), pattern)
			}
			if isDirectory {
				pattern = path.Join(pattern, "*")
			}
			matches, err := files.Glob(pattern)
			if err != nil {
				return nil, err
			}
			sourced = append(sourced, format.Filter(matches, func(file string) bool {
				return !isDirectory || !strings.ContainsFunc(path.Base(file), func(r rune) bool { return r != '-' && !lines.IsWordCharacter(r) })
			})...)
		}
	}
	return sourced, nil
}

// SelectFile leaves a stanza in the file that has it. A new one joins the other
// family of its interface, or else goes to the main file.
func (m mapper) SelectFile(wish format.Wish, files format.Files) (string, error) {
	w, err := readWish(wish)
	if err != nil {
		return "", err
	}
	all, err := m.sources(wish, files)
	if err != nil {
		return "", err
	}
	for _, s := range all {
		if err := s.checkReadable(w); err != nil {
			return "", err
		}
		if err := s.RefuseBOM("ifup"); err != nil && !wish.Absent {
			return "", err
		}
	}
	for _, holds := range []func(sourceFile) bool{
		func(s sourceFile) bool { return withAddress(s.find(w), w) >= 0 },
		func(s sourceFile) bool { return len(s.find(w)) > 0 },
		func(s sourceFile) bool { return len(s.stanzas[w.Name]) > 0 },
	} {
		if i := slices.IndexFunc(all, holds); i >= 0 {
			return all[i].path, nil
		}
	}
	return all[0].path, nil
}

// TargetFiles adds the files from which something has to go: further stanzas of
// an absent record, and the auto lines of an interface that is not to start.
func (m mapper) TargetFiles(wish format.Wish, files format.Files) (paths []string, err error) {
	all, err := m.sources(wish, files)
	if err != nil {
		return nil, err
	}
	var w iface.Request
	if wish.ID != "" {
		if w, err = readWish(wish); err != nil {
			return nil, err
		}
	}
	hasOtherFamily := slices.ContainsFunc(all, func(s sourceFile) bool { return len(s.stanzas[w.Name]) > len(s.find(w)) })
	stops := w.Given.Get("onboot") == "false" || wish.Absent && !hasOtherFamily
	for _, s := range all {
		if wish.ID == "" || wish.Absent && len(s.find(w)) > 0 || stops && len(s.autos[w.Name]) > 0 {
			paths = append(paths, s.path)
		}
	}
	return paths, nil
}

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

// named gives the options of a name.
func (s *stanza) named(name string) []*joinedLine {
	return format.Filter(s.options, func(l *joinedLine) bool { return l.Fields[0] == name })
}

// field gives an option's value as ifup takes it, which joins those of several lines.
func (s *stanza) field(name string) string {
	return strings.Join(format.Map(s.named(name), func(l *joinedLine) string { return l.option().Value }), " ")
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
	// incomplete holds the iface stanzas of each interface that name no method.
	incomplete map[string][]*stanza
	// headers finds iface stanzas by their first line.
	headers map[*lines.Line]*stanza
	sources []*stanza
	// dangling is the last line, if it ends in a backslash.
	dangling *lines.Line
}

func newEditor(file *lines.File) format.Editor {
	e := &editor{File: file, stanzas: map[string][]*stanza{}, autos: map[string][]*stanza{}, incomplete: map[string][]*stanza{}, headers: map[*lines.Line]*stanza{}}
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
	case word == "iface" && len(s.Fields) > ifaceName && (len(s.Fields) <= ifaceMethod || slices.Contains(s.Fields[ifaceFamily:ifaceMethod+1], "inherits") || s.Fields[ifaceFamily][0] == '#'):
		e.incomplete[s.Fields[ifaceName]] = append(e.incomplete[s.Fields[ifaceName]], s)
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
