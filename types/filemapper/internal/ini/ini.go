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
	if s, ok := parseSetting(n.key + " = x"); !ok || s.key != n.key {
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
		File: file, byName: map[recordName][]*placedSetting{}, owners: map[*lines.Line]*placedSetting{},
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
		} else if setting, isSetting := parseSetting(text); isSetting {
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
