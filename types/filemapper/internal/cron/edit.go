package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// anyJob is the index key of every line that is neither comment nor variable.
const anyJob = "any job"

// spoiling is the index key of the unmarked lines that Debian's cron refuses.
const spoiling = "spoiling"

func (e editor) indexLine(text string, add func(string)) {
	if e.dialect.isDebian() && !strings.Contains(text, marker) {
		if err := e.dialect.checkLine(text, e.hasUser); err != nil && !errors.Is(err, errNeverRuns) {
			add(spoiling)
		}
	}
	add(lineKey(text))
	if v, ok := parseVariable(text); ok {
		add("variable " + v.name)
	} else if !isComment(text) {
		add(anyJob)
		if _, id := cutMarker(text); id != "" {
			add("job " + id)
		}
	}
}

type editor struct {
	*lines.File
	index   *lines.Index
	dialect dialect
	hasUser bool
}

func (e editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := readWish(wish)
	if err != nil {
		return format.Edit{}, err
	}
	found := e.index.Lines(w.key())
	if w.variable != "" {
		found = e.index.Lines("variable " + w.variable)
	}
	if !wish.Absent && w.line != "" && e.index.First(w.key()) == nil {
		if err := e.dialect.checkLine(w.line, e.hasUser); err != nil {
			return format.Edit{}, fmt.Errorf("--command %q: %w", w.line, err)
		}
	}
	switch {
	case wish.Absent && len(found) == 0:
		return format.Edit{}, nil
	case wish.Absent:
		return e.touching(format.Replace(w.key(), "line", []string{found[0].Text()}, nil, func() { e.Remove(found...) }), found, ""), nil
	case w.line == "":
		return e.planJob(w, found), nil
	case w.variable != "":
		return e.planVariable(w, found), nil
	case len(found) > 0:
		return format.Edit{}, nil
	}
	// The object may have been a marked job before.
	former := e.index.Lines("job " + w.id)
	return e.touching(format.Replace(w.key(), "line", nil, []string{w.line}, func() {
		e.Remove(former...)
		e.Append(w.line)
	}), former, w.line), nil
}

// touching adds the keys of lines that change, and of a new one. Lines that share
// a marker are listed differently from one that has it to itself, so all count.
func (e editor) touching(result format.Edit, changed []*lines.Line, added string) format.Edit {
	texts := append([]string{added}, format.Map(changed, (*lines.Line).Text)...)
	seen := map[string]bool{"": true}
	for _, text := range texts {
		result.Touched = append(result.Touched, lineKey(text))
		if _, id := cutMarker(text); !seen[id] {
			seen[id], result.Touched = true, append(result.Touched, "job "+id)
			for _, line := range e.index.Lines("job " + id) {
				result.Touched = append(result.Touched, lineKey(line.Text()))
			}
		}
	}
	return result
}

// planVariable puts a new variable above the jobs, since it counts only below its line.
func (e editor) planVariable(w request, found []*lines.Line) format.Edit {
	if len(found) == 0 {
		return format.Replace(w.key(), "line", nil, []string{w.line}, func() {
			next := e.index.First(anyJob)
			for next != nil && next.Prev() != nil && strings.HasPrefix(lines.Trim(next.Prev().Text()), "#") && next.Prev() != e.First() {
				next = next.Prev()
			}
			e.InsertBefore(next, w.line)
		})
	}
	wrong := format.Filter(found, func(line *lines.Line) bool { return lineKey(line.Text()) != w.key() })
	if len(wrong) == 0 {
		return format.Edit{}
	}
	wanted, _ := parseVariable(w.line)
	return e.touching(format.Replace(w.key(), "line", []string{wrong[0].Text()}, []string{w.line}, func() {
		for _, line := range wrong {
			old, _ := parseVariable(line.Text())
			e.Set(line, old.head+wanted.value)
		}
	}), wrong, "")
}

func (e editor) planJob(w request, found []*lines.Line) format.Edit {
	wanted := w.job
	if e.hasUser {
		wanted.Fields = slices.Insert(slices.Clone(wanted.Fields), wanted.times, w.user)
	}
	text := strings.Join(wanted.Fields, " ") + marker + w.id
	if len(found) == 0 {
		return format.Replace(w.key(), "line", nil, []string{text}, func() { e.Append(text) })
	}
	line := found[0]
	differences := format.Differ("line", []string{line.Text()}, []string{text})
	body, _ := cutMarker(line.Text())
	if old, ok := parseJob(body, e.hasUser); ok {
		differences = record.Record{Properties: old.properties()}.Compare(wanted.properties())
		if len(differences) == 0 && len(found) == 1 {
			return format.Edit{}
		}
		if old.times == wanted.times {
			old.Fields = wanted.Fields
			text = old.String() + line.Text()[len(body):]
		}
	}
	return e.touching(format.NewEdit(format.Update, w.key(), differences, func() {
		e.Set(line, text)
		e.Remove(found[1:]...)
	}), found, "")
}

func (j jobLine) properties() cconfig.Parameters {
	return cconfig.Parameters{"schedule": {j.schedule()}, "user": {j.user()}, "command": {j.command()}}
}

// Entries gives a line without a marker of its own as a call with --raw_command.
// In a system crontab, a user in the filter leaves out the jobs of others.
func (e editor) Entries(filter cconfig.Parameters) []format.Entry {
	owner := "root"
	if user, isLabel := strings.CutPrefix(e.Path(), label); isLabel {
		owner = user
	}
	list := format.NewEntryList()
	for line := range e.All() {
		text := line.Text()
		if isComment(text) || !format.Callable(text) {
			continue
		}
		body, id := cutMarker(text)
		job, isJob := parseJob(body, e.hasUser)
		if _, isVariable := parseVariable(text); isVariable {
			isJob = false
		} else if !isJob {
			continue
		}
		user := owner
		if isJob && e.hasUser {
			user = job.user()
		}
		if e.hasUser && filter.Has("user") && (!isJob || user != filter.Get("user")) {
			continue
		}
		if clean, err := cconfig.CleanID(id); isJob && err == nil && clean == id && !list.IDs[id] {
			if p := job.parameters(user); e.accepts(id, p) {
				list.Add("job "+id, id, p)
				continue
			}
		}
		p := cconfig.Parameters{"user": {user}, "command": {lines.Trim(text)}, "raw_command": nil}
		// The slash at the end keeps the text itself from becoming the id.
		if id = format.EntryID(lines.Trim(text) + "/"); format.IsMet(e, id, p) {
			list.Add(lineKey(text), id, p)
		}
	}
	return list.Entries
}

// accepts reports whether the call for a marked job passes every check and changes nothing.
func (e editor) accepts(id string, p cconfig.Parameters) bool {
	w, err := readWish(format.Wish{ID: id, Parameters: p})
	return err == nil && e.dialect.checkRequest(w) == nil && format.IsMet(e, id, p)
}

func (j jobLine) parameters(user string) cconfig.Parameters {
	p := cconfig.Parameters{"user": {user}, "command": {j.command()}}
	if j.times == 1 {
		p["raw"] = j.Fields[:1]
		return p
	}
	for i, field := range timeFields() {
		p[field.name] = j.Fields[i : i+1]
	}
	return p
}
