package filemapper

import (
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/lines"
)

// cronAnyJob is the index key of every line that is neither comment nor variable.
const cronAnyJob = "any job"

func indexCronLine(text string, add func(string)) {
	add(cronLineKey(text))
	if v, ok := parseCronVariable(text); ok {
		add("variable " + v.name)
	} else if !isCronComment(text) {
		add(cronAnyJob)
		if _, id := cutCronMarker(text); id != "" {
			add("job " + id)
		}
	}
}

type cronEditor struct {
	*lines.File
	index   *lines.Index
	hasUser bool
}

func (e cronEditor) plan(wish Wish) (edit, error) {
	w, err := readCronWish(wish)
	if err != nil {
		return edit{}, err
	}
	found := e.index.Lines(w.key())
	if w.variable != "" {
		found = e.index.Lines("variable " + w.variable)
	}
	switch {
	case wish.Absent && len(found) == 0:
		return edit{}, nil
	case wish.Absent:
		return e.touching(newEdit(Remove, w.key(), differ("line", []string{found[0].Text()}, nil), func() { e.Remove(found...) }), found, ""), nil
	case w.line == "":
		return e.planJob(w, found), nil
	case w.variable != "":
		return e.planVariable(w, found), nil
	case len(found) > 0:
		return edit{}, nil
	}
	// The object may have been a marked job before.
	former := e.index.Lines("job " + w.id)
	return e.touching(newEdit(Add, w.key(), differ("line", nil, []string{w.line}), func() {
		e.Remove(former...)
		e.Append(w.line)
	}), former, w.line), nil
}

// touching adds the keys of lines that change, and of a new one. Lines that share
// a marker are listed differently from one that has it to itself, so all count.
func (e cronEditor) touching(result edit, changed []*lines.Line, added string) edit {
	texts := []string{added}
	for _, line := range changed {
		texts = append(texts, line.Text())
	}
	seen := map[string]bool{"": true}
	for _, text := range texts {
		result.Touched = append(result.Touched, cronLineKey(text))
		if _, id := cutCronMarker(text); !seen[id] {
			seen[id], result.Touched = true, append(result.Touched, "job "+id)
			for _, line := range e.index.Lines("job " + id) {
				result.Touched = append(result.Touched, cronLineKey(line.Text()))
			}
		}
	}
	return result
}

// planVariable puts a new variable above the jobs, since it counts only below its line.
func (e cronEditor) planVariable(w cronWish, found []*lines.Line) edit {
	if len(found) == 0 {
		return newEdit(Add, w.key(), differ("line", nil, []string{w.line}), func() {
			next := e.index.First(cronAnyJob)
			for next != nil && next.Prev() != nil && strings.HasPrefix(lines.Trim(next.Prev().Text()), "#") && next.Prev() != e.First() {
				next = next.Prev()
			}
			e.InsertBefore(next, w.line)
		})
	}
	wrong := those(found, func(line *lines.Line) bool { return cronLineKey(line.Text()) != w.key() })
	if len(wrong) == 0 {
		return edit{}
	}
	wanted, _ := parseCronVariable(w.line)
	return e.touching(newEdit(Update, w.key(), differ("line", []string{wrong[0].Text()}, []string{w.line}), func() {
		for _, line := range wrong {
			old, _ := parseCronVariable(line.Text())
			e.Set(line, old.head+wanted.value)
		}
	}), wrong, "")
}

func (e cronEditor) planJob(w cronWish, found []*lines.Line) edit {
	wanted := w.job
	if e.hasUser {
		wanted.Fields = slices.Insert(slices.Clone(wanted.Fields), wanted.times, w.user)
	}
	text := strings.Join(wanted.Fields, " ") + cronMarker + w.id
	if len(found) == 0 {
		return newEdit(Add, w.key(), differ("line", nil, []string{text}), func() { e.Append(text) })
	}
	line := found[0]
	differences := differ("line", []string{line.Text()}, []string{text})
	body, _ := cutCronMarker(line.Text())
	if old, ok := parseCronJob(body, e.hasUser); ok {
		differences = record.Record{Properties: old.properties()}.Compare(wanted.properties())
		if len(differences) == 0 && len(found) == 1 {
			return edit{}
		}
		if old.times == wanted.times {
			old.Fields = wanted.Fields
			text = old.String() + line.Text()[len(body):]
		}
	}
	return e.touching(newEdit(Update, w.key(), differences, func() {
		e.Set(line, text)
		e.Remove(found[1:]...)
	}), found, "")
}

func (j cronJob) properties() cconfig.Parameters {
	return cconfig.Parameters{"schedule": {j.schedule()}, "user": {j.user()}, "command": {j.command()}}
}

// Entries gives a line without a marker of its own as a call with --raw_command.
// In a system crontab, a user in the filter leaves out the jobs of others.
func (e cronEditor) Entries(filter cconfig.Parameters) ([]Entry, error) {
	owner := "root"
	if user, isLabel := strings.CutPrefix(e.Path(), cronLabel); isLabel {
		owner = user
	}
	list := newEntryList()
	for line := range e.All() {
		text := line.Text()
		if isCronComment(text) || !callable(text) {
			continue
		}
		body, id := cutCronMarker(text)
		job, isJob := parseCronJob(body, e.hasUser)
		if _, isVariable := parseCronVariable(text); isVariable {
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
		if clean, err := cconfig.CleanID(id); isJob && err == nil && clean == id && !list.ids[id] {
			if p := job.parameters(user); isMet(e, id, p) {
				list.add("job "+id, id, p)
				continue
			}
		}
		p := cconfig.Parameters{"user": {user}, "command": {lines.Trim(text)}, "raw_command": nil}
		// The slash at the end keeps the text itself from becoming the id.
		if id = entryID(lines.Trim(text) + "/"); isMet(e, id, p) {
			list.add(cronLineKey(text), id, p)
		}
	}
	return list.entries, nil
}

func (j cronJob) parameters(user string) cconfig.Parameters {
	p := cconfig.Parameters{"user": {user}, "command": {j.command()}}
	if j.times == 1 {
		p["raw"] = j.Fields[:1]
		return p
	}
	for i, field := range cronFields() {
		p[field.name] = j.Fields[i : i+1]
	}
	return p
}
