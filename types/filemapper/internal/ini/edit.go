package ini

import (
	"fmt"
	"slices"
	"strings"

	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// keyPlan is the edit of one key, worked out before any line changes.
type keyPlan struct {
	*editor
	name      recordName
	rewritten map[*placedSetting]keySetting
	removed   []*placedSetting
	gone      map[*lines.Line]bool
	// added go after the line called place, which is nil at the top of the file.
	added      []keySetting
	place      *lines.Line
	newSection bool
}

func (e *editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := readWish(wish)
	if err != nil {
		return format.Edit{}, err
	}
	found := e.byName[w.recordName]
	if slices.EqualFunc(found, w.values, (*placedSetting).has) {
		return format.Edit{}, nil
	}
	if len(found) == 0 {
		if err := e.checkCase(w.recordName); err != nil {
			return format.Edit{}, err
		}
	}
	p := &keyPlan{editor: e, name: w.recordName, rewritten: map[*placedSetting]keySetting{}, gone: map[*lines.Line]bool{}}
	p.assign(found, w.values)
	if err := p.check(found); err != nil {
		return format.Edit{}, err
	}
	return format.Replace(w.String(), "value", valuesOf(found), w.values, p.carryOut), nil
}

// checkCase refuses to add a name that the file has in other letter case. Some
// programs would read the two as one, and others would not.
func (e *editor) checkCase(name recordName) error {
	const advice = "the file has %s, which differs from %s only in letter case; spell it as the file does, or use __line if both are meant"
	if other := e.spellings[name.lower()]; len(e.byName[other]) > 0 && other.section == name.section {
		return e.Errorf(e.byName[other][0].lines[0], advice, other, name)
	}
	other, found := e.spellings[recordName{section: name.section}.lower()]
	if end := e.ends[other.section]; found && end != nil && e.ends[name.section] == nil {
		for e.headers[end] == "" {
			end = end.Prev()
		}
		return e.Errorf(end, advice, "["+other.section+"]", "["+name.section+"]")
	}
	return nil
}

// assign pairs entries with values. Where there are too many entries, it keeps
// those that are right already.
func (p *keyPlan) assign(found []*placedSetting, values []string) {
	for i, entry := range found {
		switch {
		case len(values) > 0 && entry.has(values[0]):
			values = values[1:]
		case len(found)-i > len(values):
			p.removed = append(p.removed, entry)
			for _, line := range entry.lines {
				p.gone[line] = true
			}
		default:
			p.rewritten[entry] = entry.with(values[0], p.style(entry.lines[0]).separator)
			values = values[1:]
		}
	}
	if len(values) == 0 {
		return
	}
	if len(found) > 0 {
		p.place = found[len(found)-1].last()
	} else {
		p.findPlace()
	}
	setting := p.style(p.place)
	if above := p.owners[p.place]; above != nil && !p.newSection {
		setting.indent = above.indent
	} else if p.name.section == "" {
		setting.indent = ""
	}
	for _, value := range values {
		setting.key, setting.first = p.name.key, value
		p.added = append(p.added, setting)
	}
}

func (p *keyPlan) findPlace() {
	if p.place = p.ends[p.name.section]; p.place != nil {
		return
	}
	p.place, p.newSection = p.Last(), p.name.section != ""
	for line := p.First(); line != nil && !p.newSection; line = line.Next() {
		if p.headers[line] == "" {
			continue
		}
		// Comments directly above a header are its own, unless they open the file.
		above := line.Prev()
		for above != nil && isComment(above.Text()) {
			above = above.Prev()
		}
		if p.place = above; above == nil {
			p.place = line.Prev()
		}
		return
	}
}

// style gives the indent and separator of the setting nearest to a line.
func (e *editor) style(near *lines.Line) keySetting {
	if near == nil {
		near = e.First()
	}
	for _, up := range []bool{true, false} {
		for line := near; line != nil && len(e.owners) > 0; line = line.Step(up) {
			if entry := e.owners[line]; entry != nil && entry.separator != "" {
				return keySetting{dialect: e.dialect, indent: entry.indent, separator: entry.with("x", "").separator}
			}
		}
	}
	return keySetting{dialect: e.dialect, separator: " = "}
}

// beside gives the nearest line from start on that stays and is neither blank nor
// a comment, and reports whether a blank line lies on the way.
func (p *keyPlan) beside(start *lines.Line, up bool) (line *lines.Line, blank bool) {
	for line = start; line != nil; line = line.Step(up) {
		if lines.Trim(line.Text()) == "" {
			blank = true
		} else if !p.gone[line] && !isComment(line.Text()) {
			break
		}
	}
	return line, blank
}

// settingAt gives the setting that a line will be part of.
func (p *keyPlan) settingAt(line *lines.Line) (keySetting, bool) {
	entry := p.owners[line]
	if setting, changed := p.rewritten[entry]; changed || entry == nil {
		return setting, changed
	}
	return entry.keySetting, true
}

// check refuses an edit whose result would be read otherwise than it is meant.
func (p *keyPlan) check(found []*placedSetting) error {
	written := slices.Clone(p.added)
	for _, entry := range found {
		setting, changed := p.rewritten[entry]
		if changed {
			written = append(written, setting)
		}
		if changed && len(p.added) > 0 && entry.last() == p.place || !changed && !p.gone[entry.last()] {
			continue
		}
		above, _ := p.beside(entry.last(), true)
		if setting, isSetting := p.settingAt(above); isSetting {
			if err := p.checkBelow(setting, above.Next()); err != nil {
				return err
			}
		}
	}
	for _, s := range written {
		if strings.HasSuffix(s.first, `\`) {
			return fmt.Errorf("%s: --value ends in a backslash, which would join the next line to it", p.Path())
		}
		if read, ok := p.parseSetting(s.line()); !ok || read.key != s.key || !read.has(s.first) {
			return fmt.Errorf("%s: %s would not be read back as written, with the separator %q", p.Path(), p.name, s.separator)
		}
	}
	if len(p.added) == 0 || p.newSection {
		return nil
	}
	above, blank := p.beside(p.place, true)
	if setting, isSetting := p.settingAt(above); isSetting && setting.continuedBy(p.added[0].line(), blank) {
		return p.Errorf(above, "a key added after this line would continue its value; remove the backslash at its end")
	}
	next := p.First()
	if p.place != nil {
		next = p.place.Next()
	}
	return p.checkBelow(p.added[len(p.added)-1], next)
}

func (p *keyPlan) checkBelow(setting keySetting, start *lines.Line) error {
	below, blank := p.beside(start, false)
	if below != nil && setting.continuedBy(below.Text(), blank) {
		return p.Errorf(below, "after a change of %s, this line would continue the value of %s; give the two the same indentation", p.name, setting.key)
	}
	return nil
}

func (p *keyPlan) carryOut() {
	section := p.name.section
	if p.newSection {
		if p.First() != nil {
			p.Append("")
		}
		p.place = p.Append("[" + section + "]")
		p.headers[p.place] = section
	}
	for _, setting := range p.added {
		line := p.InsertAfter(p.place, setting.line())
		if end := p.ends[section]; end == nil || end == p.place {
			p.ends[section] = line
		}
		read, _ := p.parseSetting(line.Text())
		p.register(section, read, line)
		p.place = line
	}
	for entry, setting := range p.rewritten {
		p.Set(entry.lines[0], setting.line())
		p.drop(section, entry.lines[1:])
		entry.lines = entry.lines[:1]
		entry.keySetting, _ = p.parseSetting(setting.line())
	}
	p.byName[p.name] = slices.DeleteFunc(p.byName[p.name], func(entry *placedSetting) bool { return p.gone[entry.last()] })
	endedFile := p.gone[p.Last()]
	for _, entry := range p.removed {
		p.drop(section, entry.lines)
	}
	if endedFile {
		p.dropAddedHeader(section)
	}
}

// drop removes lines of a section, and moves its end up where needed.
func (e *editor) drop(section string, dropped []*lines.Line) {
	for _, line := range dropped {
		delete(e.owners, line)
		if end := line; e.ends[section] == line {
			for end != nil && e.owners[end] == nil && e.headers[end] == "" {
				end = end.Prev()
			}
			e.ends[section] = end
		}
		e.Remove(line)
	}
}

// dropAddedHeader removes an emptied section if it is just as an addition makes
// one: its only header, last in the file, after a blank line. Other empty
// sections may have a meaning, so they stay.
func (e *editor) dropAddedHeader(section string) {
	header := e.Last()
	if header == nil || header.Text() != "["+section+"]" || e.headers[header] == "" || e.repeated[section] {
		return
	}
	above := header.Prev()
	if above != nil && above.Text() != "" {
		return
	}
	delete(e.headers, header)
	delete(e.ends, section)
	e.Remove(header)
	if above != nil {
		e.Remove(above)
	}
}
