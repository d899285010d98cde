package formats

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"cdist/internal/e2e"
)

const (
	sshdMain  = "/srv/sshd_config"
	sshdEarly = "/srv/sshd_config.d/10.conf"
	sshdLate  = "/srv/sshd_config.d/20.conf"
	sshdParts = "Include /srv/sshd_config.d/*.conf\n"
)

func withSSHD(t *testing.T) *e2e.Site {
	s := judged(t, "sshd")
	s.Sh("mkdir -p /srv/sshd_config.d; ssh-keygen -q -t ed25519 -N '' -f /srv/key")
	return s
}

// sshdSays gives the settings for a user's connection, or nil if sshd refuses the files.
func sshdSays(s *e2e.Site, user string) map[string]string {
	run := e2e.Start(s.T, s.OnHost("/usr/sbin/sshd", "-T", "-h", "/srv/key", "-f", sshdMain, "-C", "host=h,addr=192.0.2.1,user="+user))
	if run.Status() != 0 {
		return nil
	}
	return settings(run.Stdout.String())
}

// sshdCall asks for a number, for everyone or under criteria that the user git meets.
type sshdCall struct{ option, value, match, file string }

func judgeSSHD(s *e2e.Site, c sshdCall, main, early, late string) attempt {
	s.T.Helper()
	files := []string{sshdMain, main, sshdEarly, early, sshdLate, late}
	writeAll(s, files...)
	call, user := fmt.Sprintf("__sshd_config %s --value %s --file %s", c.option, c.value, c.file), "other"
	if c.match != "" {
		call, user = call+" --match '"+c.match+"'", "git"
	}
	before := sshdSays(s, user)
	a := try(s, call, files...)
	if before == nil {
		return a
	}
	after, option := sshdSays(s, user), strings.ToLower(c.option)
	if met := slices.Contains(strings.FieldsFunc(after[option], func(r rune) bool { return r == ' ' || r == ':' }), c.value); a.accepted && !met {
		s.T.Errorf("sshd says %s %q after %s", option, after[option], a.story)
	} else if met && !a.accepted && c.match == "" && option == "maxauthtries" {
		s.T.Errorf("sshd has the value already: %s", a.story)
	}
	for _, said := range []map[string]string{before, after} {
		// The addresses to listen on follow from the ports.
		delete(said, "listenaddress")
		delete(said, option)
	}
	if !maps.Equal(before, after) {
		s.T.Errorf("other settings changed from\n%v to\n%v: %s", before, after, a.story)
	}
	return a
}

func TestSSHDJudgesTypedFiles(t *testing.T) {
	s := withSSHD(t)
	tries, forGit := sshdCall{"MaxAuthTries", "3", "", sshdMain}, sshdCall{"MaxAuthTries", "3", "User git", sshdMain}
	for _, c := range []struct {
		call                 sshdCall
		main, early, refusal string
	}{
		{tries, " maxauthtries = 4 # low\r\nMAXAUTHTRIES 5", "", ""},
		{tries, "\"MaxAuthTries\" 4\n", "", ""},
		{tries, "\xef\xbb\xbfMaxAuthTries 3\n", "", "byte order mark"},
		{tries, "MaxAuthTries 4\n" + sshdParts, "Match User x\n Banner none\nMatch all\nMaxAuthTries 5\n", sshdEarly + ":4:"},
		{tries, "MaxAuthTries 4\nMatch All\n" + sshdParts, "MaxAuthTries 5\n", sshdEarly + ":1:"},
		{tries, sshdParts + "Match all\nMaxAuthTries 4\n", "MaxAuthTries 5\n", ""},
		{forGit, "Match all\nMaxAuthTries 4\n", "", sshdMain + ":2:"},
		{forGit, "Match User bob,g*\nMaxAuthTries 4\n", "", sshdMain + ":2:"},
		{forGit, "Match user = git\n\tMaxAuthTries 4\nMatch all\nMaxAuthTries 5\n", "", ""},
		{sshdCall{"LoginGraceTime", "3", "", sshdMain}, "LoginGraceTime 4\n" + sshdParts, "Match all\nLoginGraceTime 5\n", ""},
		{sshdCall{"MaxStartups", "3", "", sshdMain}, "MaxStartups 4\nMaxStartups 5\n", "", ""},
		{sshdCall{"AllowUsers", "3", "", sshdMain}, "AllowUsers 3\nMatch all\nAllowUsers 4\n", "", ""},
		{sshdCall{"AllowUsers", "3", "", sshdMain}, sshdParts, "Match all\nAllowUsers 4\n", sshdEarly + ":2:"},
		{sshdCall{"PubkeyAuthentication", "yes", "", sshdMain}, "DSAAuthentication no\n", "", ""},
		{sshdCall{"MaxAuthTries", "3", "", "/srv/sshd_config.d/hardening"}, sshdParts, "", "would ignore"},
	} {
		judgeSSHD(s, c.call, c.main, c.early, "").want(t, c.refusal)
	}
}

func TestSSHDJudgesGeneratedFiles(t *testing.T) {
	s := withSSHD(t)
	accepted := 0
	eachSeed(func(d dice) {
		option := d.pick("MaxAuthTries", "MaxAuthTries", "AllowUsers")
		c := sshdCall{option, d.pick("2", "3"), d.pick("", "", "User git", "Host h User git"), d.pick(sshdMain, sshdMain, sshdLate)}
		headers := []string{"Match all", "Match all", "match user git", "Match User bob", "Match User=bob,git", "Match User git Host H # c"}
		if d.IntN(4) == 0 {
			c.option, c.match, headers = d.pick("LoginGraceTime", "MaxStartups", "Port"), "", headers[:1]
		}
		line := func() string {
			name := d.pick(c.option, c.option, strings.ToLower(c.option), "#"+c.option, "MaxSessions")
			setting := d.pick("", "\t") + name + d.pick(" ", "=", " =\t") + d.pick("2", "3", "4", `"5"`) + d.pick("", "", " # c", "\r")
			return d.pick(setting, setting, d.pick(headers...))
		}
		// The Include stands where everybody meets it.
		main := d.lines(line)
		if strings.Contains(strings.ToLower(main), "match") {
			main += "Match all\n"
		}
		if judgeSSHD(s, c, main+sshdParts+d.lines(line), d.lines(line), d.lines(line)).accepted {
			accepted++
		}
	})
	if accepted < *generated/3 {
		t.Errorf("only %d calls were accepted", accepted)
	}
}
