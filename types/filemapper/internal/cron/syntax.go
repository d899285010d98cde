package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/types/filemapper/internal/lines"
)

// marker, followed by the object's id, ends the jobs that this format and
// cdist 7 add.
const marker = " # __cron/"

// timeField is one of the five time fields, with the numbers that it may hold.
type timeField struct {
	name      string
	low, high int
}

func timeFields() []timeField {
	return []timeField{{"minute", 0, 59}, {"hour", 0, 23}, {"day_of_month", 1, 31}, {"month", 1, 12}, {"day_of_week", 0, 7}}
}

// check looks only for what no cron accepts, since each has its extensions.
func (f timeField) check(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		span, _, _ := strings.Cut(item, "/")
		if span == "" || strings.ContainsFunc(item, func(r rune) bool { return !lines.IsWordCharacter(r) && !strings.ContainsRune("*/-~", r) }) {
			return fmt.Errorf("the %s %q is not a time field, such as 5, 1-5, */10 or 1,15", f.name, text)
		}
		for bound := range strings.SplitSeq(span, "-") {
			if n, err := strconv.Atoi(bound); err == nil && (n < f.low || n > f.high) {
				return fmt.Errorf("the %s %q is outside %d-%d", f.name, text, f.low, f.high)
			}
		}
	}
	return nil
}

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

func (j jobLine) checkTimes() error {
	if j.times == 1 {
		return nil
	}
	for i, field := range timeFields() {
		if err := field.check(j.Fields[i]); err != nil {
			return err
		}
	}
	return nil
}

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
