package filemapper

import (
	"fmt"
	"testing"
)

func cronLaws() laws {
	return laws{
		use: "cron",
		records: []string{
			"0  4\t* * * root a \\% b # __cron/a", "@reboot www x # __cron/a", "@daily root M\xfcller%input # __cron/b/c ", "MAILTO = \"x\"", "MAILTO=y",
			"5 * * * * root foreign", "99 * * * * root bad # __cron/bad",
		},
		foreign: []string{"", "# M\xfcller", "#0 4 * * * root a # __cron/a", "what", "\x00"},
		wishes: []Wish{
			wish("a", "command=z", "hour=4"), wish("b/c", "command=z", "raw=@reboot"), wish("v", "command=MAILTO=x", "raw_command"),
			wish("v", "command=MAILTO=z", "raw_command", "replace"), wish("a", "command=@daily root r", "raw_command"),
		},
		fresh:     []Wish{wish("new", "command=n"), wish("v", "command=SHELL=/bin/sh", "raw_command", "replace")},
		withValue: func(id, value string) Wish { return wish(id, "command="+value) },
		numbered: func(n int) (string, Wish) {
			return fmt.Sprint("* * * * * root a # __cron/", n), wish(fmt.Sprint(n), "command=b")
		},
	}
}

func TestCronLaws(t *testing.T)  { cronLaws().test(t) }
func FuzzCron(f *testing.F)      { cronLaws().fuzz(f) }
func BenchmarkCron(b *testing.B) { cronLaws().benchmark(b) }

func TestCron(t *testing.T) {
	const job = "0 4 * * * root a # __cron/a\n"
	runExamples(t, "cron", []example{
		{name: "keeps spacing", before: "0  4\t* * * root a # __cron/a\n#\n", wish: wish("a", "command=a", "minute=0", "hour=5"), after: "0  5\t* * * root a # __cron/a\n#\n", says: "updated"},
		{name: "raw times", before: job, wish: wish("a", "command=a", "raw=0 4 * * *"), after: unchanged},
		{name: "to a word", before: job, wish: wish("a", `command=date +\%F`, "raw=@reboot", "user=www"), after: "@reboot www date +\\%F # __cron/a\n"},
		{name: "id is no suffix", before: job + "@daily root b # __cron/aa\n", wish: absent(wish("a")), after: "@daily root b # __cron/aa\n"},
		{name: "variable as in cdist 7", before: "A=1\n" + job, wish: wish("v", "command=A=2", "raw_command"), after: "A=1\n" + job + "A=2\n"},
		{name: "variable is there", before: "A = '1'\n", wish: wish("v", "command=A=1", "raw_command"), after: unchanged},
		{name: "variable replaced", before: "A = 1\n" + job, wish: wish("v", "command=A=2", "raw_command", "replace"), after: "A = 2\n" + job},
		{name: "variable above jobs", before: job, wish: wish("v", "command=A=2", "raw_command", "replace"), after: "A=2\n" + job},
		{name: "range", wish: wish("a", "command=a", "hour=1-24"), refused: "outside 0-23"},
		{name: "two fields", wish: wish("a", "command=a", "hour=1 2"), refused: "not a time field"},
		{name: "few times", wish: wish("a", "command=a b c", "raw=1 2 3"), refused: "five time fields"},
		{name: "id with a blank at its end", wish: wish("a ", "command=a"), refused: "cannot mark"},
		{name: "both raw", wish: wish("a", "command=a", "raw=@daily", "raw_command"), refused: "exclude"},
	})
	runTreeExamples(t, "cron", []treeExample{
		{name: "user's table", wish: wish("a", "command=a", "user=www"), changed: []string{"crontab:www", "* * * * * a # __cron/a\n"}},
		{name: "spool file", wish: wish("a", "command=a", "file=/etc/crontabs/root"), changed: []string{"/etc/crontabs/root", "* * * * * a # __cron/a\n"}},
		{name: "bad user", wish: wish("a", "command=a", "user=-r"), refused: "--user"},
	})
}
