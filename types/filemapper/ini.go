package filemapper

import (
	"cmp"
	"fmt"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/lines"
)

// iniMapper treats a key of a section as a record, with a value per repetition.
type iniMapper struct{ lineBased }

func openINI(b base) (Mapper, error) { return iniMapper{b.withEditor(newINIEditor)}, nil }

// unnamedSection holds the keys under an empty or broken header. No wish can name it.
const unnamedSection = "[]"

// iniName names a record. Keys before the first header have no section.
type iniName struct{ section, key string }

func (n iniName) String() string {
	if n.section == "" {
		return n.key
	}
	return "[" + n.section + "] " + n.key
}

func (n iniName) lower() iniName { return iniName{strings.ToLower(n.section), strings.ToLower(n.key)} }

type iniWish struct {
	iniName
	// values is empty for an absent record.
	values []string
}

func readINIWish(wish Wish) (iniWish, error) {
	w := iniWish{iniName: iniName{lines.Trim(wish.Parameters.Get("section")), lines.Trim(named(wish, "key"))}}
	if err := w.check(); err != nil || wish.Absent {
		return w, err
	}
	for _, value := range wish.Parameters["value"] {
		if err := singleLine("value", value); err != nil {
			return w, err
		}
		w.values = append(w.values, lines.Trim(value))
	}
	if len(w.values) == 0 {
		return w, missing("value")
	}
	return w, nil
}

func (n iniName) check() error {
	if s, ok := parseINISetting(n.key + " = x"); !ok || s.key != n.key {
		return fmt.Errorf("%q cannot be a key: it is empty, holds a separator, or starts with [, # or ;", n.key)
	}
	if name, _ := parseINIHeader("[" + n.section + "]"); name != n.section || strings.HasPrefix(name, "[") {
		return fmt.Errorf("--section %q would break out of its brackets; give the name without them", n.section)
	}
	return cmp.Or(singleLine("section", n.section), singleLine("key", n.key))
}

func (iniMapper) Claim(wish Wish) (Claim, error) {
	w, err := readINIWish(wish)
	return claim(wish, w.String(), describe(cconfig.Parameters{"value": w.values})), err
}

type iniEditor struct {
	*lines.File
	byName map[iniName][]*iniEntry
	// owners gives the entry of each line that is part of one.
	owners  map[*lines.Line]*iniEntry
	headers map[*lines.Line]string
	// ends gives the line of each section after which a key is added: its last
	// setting or else its header.
	ends map[string]*lines.Line
	// repeated marks the sections that have several headers.
	repeated map[string]bool
	// spellings finds a name by its lower case. A section's has no key.
	spellings map[iniName]iniName
}

// iniEntry is a setting in its place. Comments between its lines are not its own.
type iniEntry struct {
	iniSetting
	section string
	lines   []*lines.Line
}

func (n *iniEntry) last() *lines.Line { return n.lines[len(n.lines)-1] }

func newINIEditor(file *lines.File) editor {
	e := &iniEditor{
		File: file, byName: map[iniName][]*iniEntry{}, owners: map[*lines.Line]*iniEntry{},
		headers: map[*lines.Line]string{}, ends: map[string]*lines.Line{}, repeated: map[string]bool{},
		spellings: map[iniName]iniName{},
	}
	var (
		section    string
		open       *iniEntry
		afterBlank bool
	)
	for line := range file.All() {
		text := line.Text()
		if blank := lines.Trim(text) == ""; blank || isINIComment(text) {
			afterBlank = afterBlank || blank
			continue
		}
		if open != nil && open.continuedBy(text, afterBlank) {
			open.more, open.lines = append(open.more, text), append(open.lines, line)
			e.owners[line], e.ends[section] = open, line
		} else if name, isHeader := parseINIHeader(text); isHeader {
			section, open = cmp.Or(name, unnamedSection), nil
			e.repeated[section] = e.ends[section] != nil
			e.headers[line], e.ends[section] = section, line
			e.spellings[iniName{section: section}.lower()] = iniName{section: section}
		} else if setting, isSetting := parseINISetting(text); isSetting {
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

func (e *iniEditor) register(section string, setting iniSetting, line *lines.Line) *iniEntry {
	entry, name := &iniEntry{setting, section, []*lines.Line{line}}, iniName{section, setting.key}
	e.byName[name], e.owners[line] = append(e.byName[name], entry), entry
	e.spellings[name.lower()] = name
	return entry
}

func iniValues(entries []*iniEntry) (values []string) {
	for _, entry := range entries {
		values = append(values, entry.value())
	}
	return values
}

// Entries leaves out keys without a separator, which may as well be stray words.
func (e *iniEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	var entries []Entry
	ids := map[string]bool{}
	for line := range e.All() {
		first := e.owners[line]
		if first == nil || first.separator == "" {
			continue
		}
		name := iniName{first.section, first.key}
		if e.byName[name][0].lines[0] != line {
			continue
		}
		values := iniValues(e.byName[name])
		if name.check() != nil || !callable(values...) || !callable(name.String()) {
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
		entries = append(entries, newEntry(name.String(), entryID(id), parameters))
	}
	return entries, nil
}
