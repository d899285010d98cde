package filemapper

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cdist/internal/shell"
	"cdist/types/filemapper/internal/lines"
)

//go:embed cron_table.sh
var cronTable string

// cronLabel, followed by a user, stands for the table that crontab(1) keeps.
const cronLabel = "crontab:"

// cronMapper reads crontab(5). A record is a job with a marker, or else a line.
type cronMapper struct{ lineBased }

func openCron(b base) (Mapper, error) { return cronMapper{b.withEditor(newCronEditor)}, nil }

// isUserCrontab tells the tables without a column for the user.
func isUserCrontab(name string) bool {
	return strings.HasPrefix(name, cronLabel) || strings.HasPrefix(name, "/var/spool/cron/") ||
		slices.Contains([]string{"crontabs", "tabs"}, path.Base(path.Dir(name)))
}

func cronUser(wish Wish) (string, error) {
	user := "root"
	if wish.Parameters.Has("user") {
		user = wish.Parameters.Get("user")
	}
	if user == "" || user[0] == '-' || strings.ContainsAny(user, " \t/#*?[") || !callable(user) {
		return "", fmt.Errorf("--user %q is not the name of a user", user)
	}
	return user, nil
}

// cronWish is a job, or with --raw_command a line.
type cronWish struct {
	id, user string
	job      cronJob
	line     string
	// variable is set if the line is to replace other assignments of it.
	variable string
}

func readCronWish(wish Wish) (w cronWish, err error) {
	p := wish.Parameters
	w.id = wish.ID
	command := lines.Trim(p.Get("command"))
	if w.user, err = cronUser(wish); err != nil {
		return w, err
	}
	switch isLine := p.Has("raw_command"); {
	case !callable(command, p.Get("raw"), wish.ID):
		return w, errors.New("a job must be one line; put a longer command in a script, or use % for a newline in its input")
	case w.id != lines.Trim(w.id) || strings.Contains(" "+w.id, cronMarker):
		return w, fmt.Errorf("the id %q cannot mark a job; choose a plainer one", wish.ID)
	case isLine && p.Has("raw"):
		return w, errors.New("--raw and --raw_command exclude each other; give the whole line as --command, or only the times as --raw")
	case command == "" && (isLine || !wish.Absent):
		return w, empty("command")
	case p.Has("replace"):
		v, ok := parseCronVariable(command)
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
		for _, field := range cronFields() {
			value := "*"
			if p.Has(field.name) {
				value = lines.Trim(p.Get(field.name))
			}
			if err := field.check(value); err != nil {
				return w, err
			}
			schedule += " " + value
		}
	}
	var ok bool
	if w.job, ok = parseCronJob(lines.Trim(schedule)+" "+command, false); !ok || len(lines.Split(schedule, 0, "").Fields) < w.job.times {
		return w, fmt.Errorf("--raw %q is neither five time fields nor a word such as @reboot", schedule)
	}
	return w, w.job.checkTimes()
}

func (w cronWish) key() string {
	if w.line != "" {
		return cronLineKey(w.line)
	}
	return "job " + w.id
}

func (cronMapper) Claim(wish Wish) (Claim, error) {
	w, err := readCronWish(wish)
	want := "the line"
	if w.line == "" {
		want = fmt.Sprintf("%q for %s", strings.Join(w.job.Fields, " "), w.user)
	}
	return claim(wish, w.key(), want), err
}

func (m cronMapper) SelectFile(wish Wish, files Files) (string, error) {
	if !wish.Parameters.Has("file") && m.defaultFile == "" {
		user, err := cronUser(wish)
		return cronLabel + user, err
	}
	file, err := m.base.SelectFile(wish, files)
	if err == nil && !path.IsAbs(file) {
		return "", fmt.Errorf("--file %q must be an absolute path, such as /etc/cron.d/backup", file)
	}
	return file, err
}

func (m cronMapper) TargetFiles(wish Wish, files Files) ([]string, error) {
	file, err := m.SelectFile(wish, files)
	return append([]string{file}, m.also...), err
}

func (m cronMapper) Handling(name string) Handling {
	handling := m.handling
	if user, isLabel := strings.CutPrefix(name, cronLabel); isLabel {
		functions := "user=" + shell.Quote(user) + "\n" + shell.Compact(cronTable) + "\n"
		handling.Read, handling.Write = functions+"read_table", functions+"write_table"
	} else if isUserCrontab(name) {
		handling.NewMode = cmp.Or(handling.NewMode, 0o600)
	}
	return handling
}

func newCronEditor(file *lines.File) editor {
	return cronEditor{file, file.Index(indexCronLine), !isUserCrontab(file.Path())}
}
