package cron

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/shell"
	"cdist/types/filemapper/internal/lines"
)

// dialect is the target's os.family, which stands for its cron. Debian's is held to
// exactly what it accepts. For the others, only what no cron accepts is refused.
type dialect string

func (d dialect) isDebian() bool { return d == "Debian" }

// longestCommand is the most bytes that Debian's cron takes after the times and the user.
const longestCommand = 998

// timeField is one of the five time fields, with the numbers that it may hold.
type timeField struct {
	name      string
	low, high int
	// words stand for low and the numbers after it.
	words string
}

func timeFields() []timeField {
	return []timeField{
		{"minute", 0, 59, ""}, {"hour", 0, 23, ""}, {"day_of_month", 1, 31, ""},
		{"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"}, {"day_of_week", 0, 7, "sun mon tue wed thu fri sat"},
	}
}

func (f timeField) number(text string) (int, bool) {
	if i := slices.Index(strings.Fields(f.words), strings.ToLower(text)); i >= 0 {
		return f.low + i, true
	}
	n, err := strconv.ParseUint(text, 10, 31)
	return int(n), err == nil
}

func (d dialect) checkField(f timeField, text string) error {
	malformed := fmt.Errorf("the %s %q is not a time field, such as %s", f.name, text, strings.TrimSuffix("5, 1-5, */10 or 1,5; its names are "+f.words, "; its names are "))
	for item := range strings.SplitSeq(text, ",") {
		span, step, hasStep := strings.Cut(item, "/")
		if n, _ := (timeField{}).number(step); hasStep && n == 0 {
			return malformed
		}
		if span == "*" {
			continue
		}
		bounds := strings.SplitN(span, "-", 2)
		if strings.Contains(span, "~") && !d.isDebian() {
			// A random time, whose bounds may be left out.
			bounds = slices.DeleteFunc(strings.SplitN(span, "~", 2), func(bound string) bool { return bound == "" })
		}
		var numbers []int
		for _, bound := range bounds {
			n, ok := f.number(bound)
			if !ok {
				return malformed
			} else if n < f.low || n > f.high {
				return fmt.Errorf("the %s %q is outside %d-%d", f.name, text, f.low, f.high)
			}
			numbers = append(numbers, n)
		}
		switch {
		case !d.isDebian():
		case hasStep && len(numbers) == 1:
			return fmt.Errorf("the %s %q has a step without a range; write %d-%d/%s", f.name, text, numbers[0], f.high, step)
		case !slices.IsSorted(numbers):
			return fmt.Errorf("the %s %q runs backwards, %w; write %d-%d,%d-%d", f.name, text, errNeverRuns, numbers[0], f.high, f.low, numbers[1])
		}
	}
	return nil
}

// errNeverRuns marks a fault that spoils only its own line.
var errNeverRuns = errors.New("so cron never matches it")

func (d dialect) checkWord(word string) error {
	words := strings.Fields("@reboot @yearly @annually @monthly @weekly @daily @midnight @hourly")
	_, isInterval := (timeField{}).number(word[1:])
	if slices.Contains(words, word) || !d.isDebian() && (isInterval || word == "@every_minute" || word == "@every_second") {
		return nil
	}
	return fmt.Errorf("cron does not know the time %q; there are %s", word, strings.Join(words, ", "))
}

// checkJob refuses a job that cron would, which makes it ignore the whole file.
func (d dialect) checkJob(j jobLine) error {
	switch {
	case !d.isDebian():
	case strings.HasPrefix(j.Fields[j.times], "*"):
		return errors.New("a * follows the times, of which cron takes five; remove one")
	case len(j.command()) > longestCommand:
		return fmt.Errorf("cron takes at most %d bytes for a command and its marker; put the command in a script", longestCommand)
	}
	if j.times == 1 {
		return d.checkWord(j.Fields[0])
	}
	for i, field := range timeFields() {
		text := j.Fields[i]
		if i == 0 && !d.isDebian() {
			// To cronie, a dash before the times means that the job is not logged.
			text = strings.TrimPrefix(text, "-")
		}
		if err := d.checkField(field, text); err != nil {
			return err
		}
	}
	return nil
}

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:"[^"=]*"|'[^'=]*'|[^\s=]+)\s*=\s*(?:("[^"]*"|'[^']*'|[^"'\s].*)|.*)$`)
})

// checkLine is checkJob for a line of any kind.
func (d dialect) checkLine(text string, hasUser bool) error {
	if isComment(text) {
		return nil
	}
	if parts := assignment().FindStringSubmatch(lines.Trim(text)); parts != nil {
		if parts[1] == "" && d.isDebian() {
			return errors.New(`cron needs a value, either bare or quoted as a whole; write NAME="" for an empty one`)
		}
		return nil
	}
	job, ok := parseJob(text, hasUser)
	if !ok {
		return errors.New("the line is neither NAME=value nor a job, which is the times, in a system crontab a user, and a command")
	}
	return d.checkJob(job)
}

// checkRequest checks a job as it will stand in the file, with its marker.
func (d dialect) checkRequest(w request) error {
	marked, _ := parseJob(strings.Join(w.job.Fields, " ")+marker+w.id, false)
	return cmp.Or(d.checkJob(marked), d.checkPercent(w.job.command()))
}

// checkPercent refuses a % that cuts the command off. Any other starts the input.
func (d dialect) checkPercent(command string) error {
	if d == "Alpine" || strings.EqualFold(string(d), "OpenWrt") {
		return nil // BusyBox gives % no meaning.
	}
	at := strings.IndexByte(strings.NewReplacer(`\\`, "..", `\%`, "..").Replace(command), '%')
	if at < 0 {
		return nil
	}
	before := command[:at]
	if !isCutOff(before) {
		return nil
	}
	return fmt.Errorf(`cron would run only %q, since %% ends a command and starts its input; write \%% for a percent sign, or give the whole line with --raw_command`, before)
}

// isCutOff reports whether the text before a % is no whole command: it does not parse,
// or the % is in a format such as +%F, or starts an argument or a value.
func isCutOff(command string) bool {
	file, err := shell.Parse([]byte(command), syntax.KeepComments(true))
	if err != nil {
		return true
	}
	for node := range syntax.Preorder(file) {
		switch node.(type) {
		case *syntax.Comment:
			return false
		case *syntax.Word:
			if int(node.End().Offset()) == len(command) && strings.HasPrefix(command[node.Pos().Offset():], "+") {
				return true
			}
		}
	}
	return command == "" || strings.ContainsAny(command[len(command)-1:], " \t=")
}

// checkName refuses a file that cron does not read as a table.
func (d dialect) checkName(file string) error {
	dir, name := path.Base(path.Dir(file)), path.Base(file)
	switch {
	case slices.Contains([]string{"cron.hourly", "cron.daily", "cron.weekly", "cron.monthly", "cron.yearly"}, dir):
		return fmt.Errorf("%s holds scripts, so cron would ignore a job in %s; put it in /etc/cron.d", dir, file)
	case dir != "cron.d":
	case d.isDebian() && strings.ContainsFunc(name, func(r rune) bool { return r != '-' && !lines.IsWordCharacter(r) }),
		name[0] == '.', name[0] == '#', strings.HasSuffix(name, "~"), slices.Contains([]string{".rpmsave", ".rpmorig", ".rpmnew"}, path.Ext(name)):
		return fmt.Errorf("cron would ignore %s; name the file with letters, digits, - and _ only", file)
	}
	return nil
}

// checkFile refuses a file that Debian's cron would ignore as a whole, even after
// the wish is met. Marked jobs are left to their own objects, which may mend them.
func (e editor) checkFile(w request) error {
	if err := e.RefuseBOM("cron"); err != nil {
		return err
	}
	if e.Newline() != "\n" {
		return e.Errorf(e.First(), `cron does not understand lines that end in CRLF; convert the file with tr -d '\r'`)
	}
	appends := w.variable == "" && e.index.First(w.key()) == nil
	if last := e.Last(); last != nil && !last.HasNewline() && !isComment(last.Text()) && !appends {
		return e.Errorf(last, "cron ignores a file whose last line has no newline; add one")
	}
	for _, line := range e.index.Lines(spoiling) {
		if v, _ := parseVariable(line.Text()); w.variable == "" || v.name != w.variable {
			return e.Errorf(line, "cron ignores the whole file for this line; correct or remove it: %w", e.dialect.checkLine(line.Text(), e.hasUser))
		}
	}
	return nil
}
