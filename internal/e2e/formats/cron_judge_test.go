package formats

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/shell"
)

const cronFile = "/etc/cron.d/app"

func cronAccepts(s *e2e.Site, file string) bool {
	return e2e.Start(s.T, s.OnHost("crontab", "-n", file)).Status() == 0
}

// judgeCron wants a call accepted exactly if cron accepts its line below the file's others.
func judgeCron(s *e2e.Site, before, line string, arguments ...string) {
	s.T.Helper()
	writeAll(s, cronFile, before, "/srv/whole", before+line+"\n")
	a := try(s, "__cron job --user root --file "+cronFile+" "+shell.Join(arguments...), cronFile, before)
	// Cron takes a backward range, but never runs the job.
	if wanted := cronAccepts(s, "/srv/whole"); a.accepted != wanted && !strings.Contains(a.story, "runs backwards") || a.accepted && !cronAccepts(s, cronFile) {
		s.T.Errorf("crontab -n accepts: %v, but: %s", wanted, a.story)
	}
}

func TestCronJudgesTypedLines(t *testing.T) {
	s := judged(t, "crontab")
	for _, line := range []string{
		"@weekley root x", "@midnight root x", "0 noon * * * root x", "0 4 * * Monday root x", "30 4 * JAN-mar mon,Fri root x", "0 0 L * ? root x",
		"MAILTO=", `MAILTO=""`, `A = "b" c`, "export A=1", "A = b # c", "x",
	} {
		judgeCron(s, "", line, "--raw_command", "--command", line)
	}
	for _, before := range []string{"# c\n\n\tA = 1\n", "@Daily root x\n", "export A=1\n", "# c\r\n\r\n", "\xef\xbb\xbf# c\n"} {
		judgeCron(s, before, "@daily root x", "--raw", "@daily", "--command", "x")
	}
	for _, length := range []int{985, 986} {
		command := strings.Repeat("x", length)
		writeAll(s, "/srv/whole", "@daily "+command+" # __cron/job\n")
		if a := try(s, "__cron job --user root --raw @daily --file /srv/crontabs/root --command "+command+" --state present"); !cronAccepts(s, "/srv/whole") {
			a.want(t, "at most")
		} else if strings.Contains(a.story, "at most") {
			t.Error(a.story)
		}
	}
}

func TestCronJudgesGeneratedTimes(t *testing.T) {
	s := judged(t, "crontab")
	eachSeed(func(d dice) {
		number := func() string { return d.pick("1", "2", "5", "07", "0", "12", "24", "60", "mar", "Fri", "noon") }
		item := func() string {
			return d.pick("*", "*", number(), number(), number()+"-"+number()) + d.pick("", "", "", "/2", "/"+number())
		}
		fields := strings.Fields("* * * * *")
		fields[d.IntN(len(fields))] = d.pick(item(), item(), item()+","+item())
		times := strings.Join(fields, d.pick(" ", "\t"))
		judgeCron(s, "", times+" root x", "--raw", times, "--command", "x")
	})
}

// TestCronWouldNotRunIt holds what passes crontab -n and still does not run as declared.
func TestCronWouldNotRunIt(t *testing.T) {
	s := judged(t, "crontab")
	const call, old = "__cron job --user root --file " + cronFile, "@weekley root x # __cron/job"
	for _, c := range []struct{ before, arguments, refusal string }{
		{"", `--command 'tar cf /b-$(date +%F).tar /etc'`, `write \%`},
		{"", `--command 'date +\%F-%H'`, `write \%`},
		{"", `--command 'stat -c %size /x'`, `write \%`},
		{"", `--command 'ps --format=%cpu'`, `write \%`},
		{"", `--command 'mail root%DISK FULL'`, ""},
		{"", `--command 'true # 50% done'`, ""},
		{"", `--command 'true # 50 % done'`, ""},
		{"", `--command 'date +\%F'`, ""},
		{"", `--command 'mail -s hello root%Good morning%'`, ""},
		{"", "--command x --day_of_week sat-sun", "6-7"},
		{"", "--command x --raw '0 0 4 * * *'", "takes five"},
		{old, "--command x --raw @weekly", "no newline"},
		{old + "\n", "--command x --raw @weekly", ""},
	} {
		writeAll(s, cronFile, c.before)
		try(s, call+" "+c.arguments, cronFile, c.before).want(t, c.refusal)
	}
	for _, file := range []string{"/etc/cron.d/example.org", "/etc/cron.d/app~", "/etc/cron.daily/app"} {
		try(s, "__cron job --user root --command x --file "+file).want(t, "would ignore")
		try(s, "__cron job --user root --command x --state absent --file "+file).want(t, "")
	}
}
