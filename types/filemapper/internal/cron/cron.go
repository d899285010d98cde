// Package cron reads crontab(5). A record is a job with a marker, or else a line.
package cron

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/shell"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

//go:embed table.sh
var tableScript string

// label, followed by a user, stands for the table that crontab(1) keeps.
const label = "crontab:"

type mapper struct {
	format.LineBased
	dialect dialect
}

func Open(b format.Base) (format.Mapper, error) {
	family, _ := b.Fact("os.family")
	return mapper{b.WithEditor(dialect(family).newEditor), dialect(family)}, nil
}

// isUserCrontab tells the tables without a column for the user.
func isUserCrontab(name string) bool {
	return strings.HasPrefix(name, label) || strings.HasPrefix(name, "/var/spool/cron/") ||
		slices.Contains([]string{"crontabs", "tabs"}, path.Base(path.Dir(name)))
}

func userOf(wish format.Wish) (string, error) {
	user := format.Given(wish.Parameters, "user", "root")
	if user == "" || user[0] == '-' || strings.ContainsAny(user, " \t/#*?[") || !format.Callable(user) {
		return "", fmt.Errorf("--user %q is not the name of a user", user)
	}
	return user, nil
}

// request is a job, or with --raw_command a line.
type request struct {
	id, user string
	job      jobLine
	line     string
	// variable is set if the line is to replace other assignments of it.
	variable string
}

func readWish(wish format.Wish) (w request, err error) {
	p := wish.Parameters
	w.id = wish.ID
	command := lines.Trim(p.Get("command"))
	if w.user, err = userOf(wish); err != nil {
		return w, err
	}
	switch isLine := p.Has("raw_command"); {
	case !format.Callable(command, p.Get("raw"), wish.ID):
		return w, errors.New("a job must be one line; put a longer command in a script, or use % for a newline in its input")
	case w.id != lines.Trim(w.id) || strings.Contains(" "+w.id, marker):
		return w, fmt.Errorf("the id %q cannot mark a job; choose a plainer one", wish.ID)
	case isLine && p.Has("raw"):
		return w, errors.New("--raw and --raw_command exclude each other; give the whole line as --command, or only the times as --raw")
	case command == "" && (isLine || !wish.Absent):
		return w, format.Empty("command")
	case p.Has("replace"):
		v, ok := parseVariable(command)
		if !ok || !isLine {
			return w, errors.New("--replace is for variables; give it with --raw_command --command NAME=value")
		}
		w.line, w.variable = command, v.name
		return w, nil
	case isLine:
		w.line = command
		return w, nil
	case wish.Absent:
		return w, nil
	}
	schedule := p.Get("raw")
	if !p.Has("raw") {
		for _, field := range timeFields() {
			value := lines.Trim(format.Given(p, field.name, "*"))
			if value == "" || strings.ContainsAny(value, lines.Blanks+"\r\n#@") {
				return w, fmt.Errorf("the %s %q is not a time field, such as 5, 1-5, */10 or 1,5", field.name, value)
			}
			schedule += " " + value
		}
	}
	var ok bool
	if w.job, ok = parseJob(lines.Trim(schedule)+" "+command, false); !ok || len(lines.Split(schedule, 0, "").Fields) < w.job.times {
		return w, fmt.Errorf("--raw %q is neither five time fields nor a word such as @reboot", schedule)
	}
	return w, nil
}

func (w request) key() string {
	if w.line != "" {
		return lineKey(w.line)
	}
	return "job " + w.id
}

func (m mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readWish(wish)
	if err == nil && w.line == "" && !wish.Absent {
		err = m.dialect.checkRequest(w)
	}
	want = "the line"
	if w.line == "" {
		want = fmt.Sprintf("%q for %s", strings.Join(w.job.Fields, " "), w.user)
	}
	return w.key(), want, err
}

func (m mapper) SelectFile(wish format.Wish, files format.Files) (string, error) {
	if !wish.Parameters.Has("file") && m.DefaultFile == "" {
		user, err := userOf(wish)
		return label + user, err
	}
	file, err := m.Base.SelectFile(wish, files)
	switch {
	case err != nil:
		return "", err
	case !path.IsAbs(file):
		return "", fmt.Errorf("--file %q must be an absolute path, such as /etc/cron.d/backup", file)
	case wish.Absent || wish.ID == "":
		return file, nil
	}
	if err := m.dialect.checkName(path.Clean(file)); err != nil || !m.dialect.isDebian() || !wish.Parameters.Has("file") {
		return file, err
	}
	w, err := readWish(wish)
	if err != nil {
		return "", err
	}
	e, err := format.OpenEditor[editor](files, file)
	if err != nil {
		return "", err
	}
	return file, e.checkFile(w)
}

func (m mapper) TargetFiles(wish format.Wish, files format.Files) ([]string, error) {
	file, err := m.SelectFile(wish, files)
	return append([]string{file}, m.Also...), err
}

func (m mapper) Handling(name string) format.Handling {
	handling := m.Base.Handling(name)
	if user, isLabel := strings.CutPrefix(name, label); isLabel {
		functions := "user=" + shell.Quote(user) + "\n" + shell.Compact(tableScript) + "\n"
		handling.Read, handling.Write = functions+"read_table", functions+"write_table"
	} else if isUserCrontab(name) {
		handling.NewMode = cmp.Or(handling.NewMode, 0o600)
	}
	return handling
}

func (d dialect) newEditor(file *lines.File) format.Editor {
	e := editor{File: file, dialect: d, hasUser: !isUserCrontab(file.Path())}
	e.index = file.Index(e.indexLine)
	return e
}

// marker, followed by the object's id, ends the jobs that this format and
// cdist 7 add.
const marker = " # __cron/"

// jobLine is a line of time fields or one @word, in a system crontab a user, and
// a command. Any marker is in the row's tail.
type jobLine struct {
	lines.Row
	// times counts the fields before the user or the command.
	times int
}

// cutMarker gives a line without its marker, and the id in that.
func cutMarker(text string) (body, id string) {
	at := strings.LastIndex(text, marker)
	if at < 0 || isComment(text) {
		return text, ""
	}
	return text[:at], lines.Trim(text[at+len(marker):])
}

func isComment(text string) bool {
	text = lines.Trim(text)
	return text == "" || text[0] == '#'
}

func parseJob(body string, hasUser bool) (job jobLine, ok bool) {
	if job.times = len(timeFields()); strings.HasPrefix(lines.Trim(body), "@") {
		job.times = 1
	}
	count := job.times + 1
	if hasUser {
		count++
	}
	job.Row = lines.Split(body, count, "")
	return job, len(job.Fields) == count && !isComment(body)
}

func (j jobLine) schedule() string { return strings.Join(j.Fields[:j.times], " ") }
func (j jobLine) command() string  { return j.Fields[len(j.Fields)-1] }

// user is empty outside a system crontab.
func (j jobLine) user() string { return strings.Join(j.Fields[j.times:len(j.Fields)-1], "") }

// variableLine is a line that sets a variable: head, which holds the name, and value.
type variableLine struct{ name, head, value string }

func parseVariable(text string) (variableLine, bool) {
	left, right, found := strings.Cut(text, "=")
	v := variableLine{name: lines.Trim(left), head: left + "=" + lines.Indent(right), value: lines.Trim(right)}
	return v, found && syntax.ValidName(v.name)
}

// unquoted gives the value as cron reads it: matching quotes go, and nothing is expanded.
func (v variableLine) unquoted() string {
	if n := len(v.value); n >= 2 && v.value[0] == v.value[n-1] && slices.Contains([]byte(`"'`), v.value[0]) {
		return v.value[1 : n-1]
	}
	return v.value
}

// lineKey identifies a line by its text, apart from spacing that cron ignores.
func lineKey(text string) string {
	if v, ok := parseVariable(text); ok {
		return "line " + v.name + "=" + v.unquoted()
	}
	if job, ok := parseJob(text, false); ok {
		return "line " + strings.Join(job.Fields, " ")
	}
	return "line " + lines.Trim(text)
}
