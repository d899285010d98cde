// Package ini treats a key of a section as a record, with a value per repetition.
package ini

import (
	"cmp"
	"fmt"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

type mapper struct{ format.LineBased }

func Open(b format.Base) (format.Mapper, error) { return mapper{b.WithEditor(newEditor)}, nil }

// unnamedSection holds the keys under an empty or broken header. No wish can name it.
const unnamedSection = "[]"

// recordName names a record. Keys before the first header have no section.
type recordName struct{ section, key string }

func (n recordName) String() string {
	if n.section == "" {
		return n.key
	}
	return "[" + n.section + "] " + n.key
}

func (n recordName) lower() recordName {
	return recordName{strings.ToLower(n.section), strings.ToLower(n.key)}
}

type request struct {
	recordName
	// values is empty for an absent record.
	values []string
}

func readWish(wish format.Wish) (request, error) {
	w := request{recordName: recordName{lines.Trim(wish.Parameters.Get("section")), lines.Trim(format.Named(wish, "key"))}}
	if err := w.check(); err != nil || wish.Absent {
		return w, err
	}
	for _, value := range wish.Parameters["value"] {
		if err := format.SingleLine("value", value); err != nil {
			return w, err
		}
		w.values = append(w.values, lines.Trim(value))
	}
	if len(w.values) == 0 {
		return w, format.Missing("value")
	}
	return w, nil
}

func (n recordName) check() error {
	if s, ok := common.parseSetting(n.key + " = x"); !ok || s.key != n.key {
		return fmt.Errorf("%q cannot be a key: it is empty, holds a separator, or starts with [, # or ;", n.key)
	}
	if name, _ := parseHeader("[" + n.section + "]"); name != n.section || strings.HasPrefix(name, "[") {
		return fmt.Errorf("--section %q would break out of its brackets; give the name without them", n.section)
	}
	return cmp.Or(format.SingleLine("section", n.section), format.SingleLine("key", n.key))
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readWish(wish)
	return w.String(), format.Describe(cconfig.Parameters{"value": w.values}), err
}

type editor struct {
	*lines.File
	dialect
	byName map[recordName][]*placedSetting
	// owners gives the entry of each line that is part of one.
	owners  map[*lines.Line]*placedSetting
	headers map[*lines.Line]string
	// ends gives the line of each section after which a key is added: its last
	// setting or else its header.
	ends map[string]*lines.Line
	// repeated marks the sections that have several headers.
	repeated map[string]bool
	// spellings finds a name by its lower case. A section's has no key.
	spellings map[recordName]recordName
}

// placedSetting is a setting in its place. Comments between its lines are not its own.
type placedSetting struct {
	keySetting
	section string
	lines   []*lines.Line
}

func (n *placedSetting) last() *lines.Line { return n.lines[len(n.lines)-1] }

func newEditor(file *lines.File) format.Editor {
	e := &editor{
		File: file, dialect: dialectOf(file), byName: map[recordName][]*placedSetting{}, owners: map[*lines.Line]*placedSetting{},
		headers: map[*lines.Line]string{}, ends: map[string]*lines.Line{}, repeated: map[string]bool{},
		spellings: map[recordName]recordName{},
	}
	var (
		section    string
		open       *placedSetting
		afterBlank bool
	)
	for line := range file.All() {
		text := line.Text()
		if blank := lines.Trim(text) == ""; blank || isComment(text) {
			afterBlank = afterBlank || blank
			continue
		}
		if open != nil && open.continuedBy(text, afterBlank) {
			open.more, open.lines = append(open.more, text), append(open.lines, line)
			e.owners[line], e.ends[section] = open, line
		} else if name, isHeader := parseHeader(text); isHeader {
			section, open = cmp.Or(name, unnamedSection), nil
			e.repeated[section] = e.ends[section] != nil
			e.headers[line], e.ends[section] = section, line
			e.spellings[recordName{section: section}.lower()] = recordName{section: section}
		} else if setting, isSetting := e.parseSetting(text); isSetting {
			open, e.ends[section] = e.register(section, setting, line), line
		} else if strings.HasPrefix(lines.Trim(text), "[") {
			section, open = unnamedSection, nil
			e.headers[line] = section
		} else {
			open = nil
		}
		afterBlank = false
	}
	return e
}

func (e *editor) register(section string, setting keySetting, line *lines.Line) *placedSetting {
	entry, name := &placedSetting{setting, section, []*lines.Line{line}}, recordName{section, setting.key}
	e.byName[name], e.owners[line] = append(e.byName[name], entry), entry
	e.spellings[name.lower()] = name
	return entry
}

func valuesOf(entries []*placedSetting) []string { return format.Map(entries, (*placedSetting).value) }

// Entries leaves out keys without a separator, which may as well be stray words.
func (e *editor) Entries(cconfig.Parameters) []format.Entry {
	var entries []format.Entry
	ids := map[string]bool{}
	for line := range e.All() {
		first := e.owners[line]
		if first == nil || first.separator == "" {
			continue
		}
		name := recordName{first.section, first.key}
		if e.byName[name][0].lines[0] != line {
			continue
		}
		values := valuesOf(e.byName[name])
		if name.check() != nil || !format.Callable(values...) || !format.Callable(name.String()) {
			continue
		}
		id, parameters := name.key, cconfig.Parameters{"key": {name.key}, "value": values}
		if name.section != "" {
			id, parameters["section"] = name.section+"/"+name.key, []string{name.section}
		}
		if ids[id] {
			id = "/" + name.String() // Such a name is no id, so it gets one of its own.
		}
		ids[id] = true
		entries = append(entries, format.NewEntry(name.String(), format.EntryID(id), parameters))
	}
	return entries
}

// keySetting is a key with its value, as text. INI has no standard, so these
// rules are the common ground of Git, Samba, PHP, MySQL and Python.
type keySetting struct {
	dialect
	// The first line is indent + key + separator + first + tail. A key that
	// stands alone has no separator, and the tail holds any comment.
	indent, key, separator, first, tail string
	// more holds the lines that continue the value.
	more []string
}

func isComment(text string) bool {
	text = lines.Trim(text)
	return text != "" && (text[0] == '#' || text[0] == ';')
}

func parseHeader(text string) (name string, ok bool) {
	rest, ok := strings.CutPrefix(lines.Trim(text), "[")
	for end := 0; ok && end < len(rest); end++ {
		if rest[end] == ']' && (end == len(rest)-1 || isComment(rest[end+1:])) {
			return lines.Trim(rest[:end]), true
		}
	}
	return "", false
}

func (d dialect) parseSetting(text string) (s keySetting, ok bool) {
	s.dialect, s.indent = d, lines.Indent(text)
	text = text[len(s.indent):]
	if text == "" || strings.ContainsAny(text[:1], "#;[") {
		return s, false
	}
	end := len(text)
	for i := range len(text) {
		if text[i] == '=' || d == common && text[i] == ':' && (i+1 == len(text) || lines.Indent(text[i+1:]) != "") && !hasEquals(text[i+1:]) {
			end = i
			break
		}
	}
	if end == len(text) {
		s.key, s.tail = d.cutComment(text)
		return s, d == common && isPlainKey(s.key, "-.")
	}
	s.key = strings.TrimRight(text[:end], lines.Blanks)
	start := end + 1 + len(lines.Indent(text[end+1:]))
	s.separator = text[len(s.key):start]
	s.first, s.tail = d.cutComment(text[start:])
	if s.first == "" && s.tail != "" {
		s.separator, s.tail = text[len(s.key):end+1], text[end+1:]
	}
	return s, s.key != ""
}

// hasEquals spots Samba's "idmap config * : backend = tdb", whose colon is
// part of the key.
func hasEquals(text string) bool {
	word, _, found := strings.Cut(text, " =")
	return found && isPlainKey(lines.Trim(word), " ")
}

func isPlainKey(key, extra string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool { return !lines.IsWordCharacter(r) && !strings.ContainsRune(extra, r) })
}

// cutComment splits off the blanks and the comment after a value. A comment
// sign counts outside quotes and after a blank, but not in a value like #fff.
func (d dialect) cutComment(text string) (value, tail string) {
	end, quoted := len(text), false
	for i := 0; i < end && d == common; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && c == '\'':
			i += singleQuoted(text, i)
		case quoted || c != '#' && c != ';':
		case i > 0 && lines.Indent(text[i-1:i]) != "", i == 0 && lines.Indent(text[1:]) != "":
			end = i
		}
	}
	value = strings.TrimRight(text[:end], lines.Blanks)
	return value, text[len(value):]
}

// singleQuoted gives the distance to the quote that closes the one at start, or 0
// for an apostrophe: quotes begin and end words.
func singleQuoted(text string, start int) int {
	inWord := func(i int) bool { return i >= 0 && i < len(text) && lines.IsWordCharacter(rune(text[i])) }
	length := strings.IndexByte(text[start+1:], '\'') + 1
	if inWord(start-1) || inWord(start+length+1) {
		return 0
	}
	return length
}

func (s keySetting) line() string { return s.indent + s.key + s.separator + s.first + s.tail }

// value joins a continued value with single spaces.
func (s keySetting) value() string {
	if len(s.more) == 0 {
		return s.first
	}
	var words []string
	for i, text := range append([]string{s.first}, s.more...) {
		if i < len(s.more) {
			text = strings.TrimSuffix(text, `\`)
		}
		if text = lines.Trim(text); text != "" {
			words = append(words, text)
		}
	}
	return strings.Join(words, " ")
}

// has also accepts what looks like a comment as part of the value, because some
// programs know no comments there.
func (s keySetting) has(value string) bool {
	return s.value() == value || len(s.more) == 0 && s.separator != "" && lines.Trim(s.first+s.tail) == value
}

// with gives the setting with another value, on one line.
func (s keySetting) with(value, usualSeparator string) keySetting {
	switch {
	case s.separator == "":
		s.separator = usualSeparator
	case s.first == "":
		s.separator = fullSeparator(s.separator)
	}
	if _, comment := s.cutComment(value); comment != "" || strings.Count(value, `"`)%2 == 1 || value == "#" || value == ";" {
		s.tail = "" // It would become part of the value.
	}
	if value == "" && !strings.HasPrefix(lines.Trim(s.tail)+" ", "# ") && !strings.HasPrefix(lines.Trim(s.tail)+" ", "; ") {
		s.tail = ""
	}
	s.first, s.more = value, nil
	return s
}

// fullSeparator restores the blank that "key =" lacks for want of a value.
func fullSeparator(separator string) string {
	if separator != "=" && strings.TrimRight(separator, lines.Blanks) == separator {
		return separator + " "
	}
	return separator
}

// continuedBy reports whether the next line that is neither blank nor a comment
// belongs to the value. A backslash or deeper indentation says so, but a line
// that looks like a setting needs a clearer sign: dir=C:\ swallows nothing.
func (s keySetting) continuedBy(text string, afterBlank bool) bool {
	last := s.first + s.tail
	if len(s.more) > 0 {
		last = s.more[len(s.more)-1]
	}
	if s.dialect == systemd {
		return !afterBlank && (len(last)-len(strings.TrimRight(last, `\`)))%2 == 1
	}
	deeper := len(lines.Indent(text)) > len(s.indent)
	_, header := parseHeader(text)
	other, isSetting := s.parseSetting(text)
	alone := header || isSetting && other.separator != "" && isPlainKey(other.key, "-. []/:*") && !strings.HasPrefix(other.first, "=")
	switch {
	case s.separator == "":
		return false
	case afterBlank:
		return deeper && !header && len(s.more) > 0
	case strings.HasSuffix(last, `\`) && (deeper || !alone || strings.HasSuffix(last, ` \`) || strings.HasSuffix(last, "\t\\")):
		return true
	}
	return deeper && !header && (!alone || s.first == "" || len(s.more) > 0)
}
