package booted

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/shell"
	"cdist/internal/testhost"
)

// Each is a way to type ExecStart, with the line that follows it.
var typedCommands = []string{
	"ExecStart=/bin/sh -c 'sleep 1 ; exec true'\nNice=5",
	"ExecStart=/bin/sh -c \"echo it's # here\"\nNice=5",
	"ExecStart=/bin/true ; /bin/false\nNice=5",
	"ExecStart=/bin/true # no comment\nNice=5",
	"ExecStart=/bin/find / -exec true {} \\;\nNice=5",
	"ExecStart=/bin/env \\\nA=b \\\n# a comment\n  true\nNice=5",
	"ExecStart=/bin/env a\\\nB=c true\nNice=5",
	"ExecStart=/bin/echo a\\\\\nNice=5",
	"ExecStart=\n  ExecStart=/bin/false\n    Nice=5",
	"  ExecStart = /bin/false  \n; a comment\nNice=5",
}

var wantedCommands = []string{"/bin/true", "/bin/sh -c 'true ; true # x'", `/bin/echo "a ; b" \; ; /bin/true`}

// After an edit, systemd must read a file as it reads one that was written whole.
func TestEditedUnitsAgreeWithSystemd(t *testing.T) {
	t.Parallel()
	testhost.Need(t, "systemd-analyze")
	s := e2e.InLab(t, testhost.NewLab(t).Debian(testhost.HostOptions{}))
	const head = "[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\n"
	var manifest, units []string
	add := func(typed, wanted, call string) {
		name := fmt.Sprintf("u%d.service", len(units))
		s.Host.WriteFile("/tmp/edited/"+name, head+typed+"\n")
		s.Host.WriteFile("/tmp/whole/"+name, head+"ExecStart="+wanted+"\nNice=5\n")
		units = append(units, name)
		manifest = append(manifest, fmt.Sprintf("%s %s --file /tmp/edited/%[2]s --key ExecStart --value %s", call, name, shell.Quote(wanted)))
	}
	for _, wanted := range wantedCommands {
		for _, typed := range typedCommands {
			add(typed, wanted, "__ini --section Service")
		}
		add("Nice=5", wanted, "__ini --section Service")
		for _, typed := range typedCommands[:5] {
			add(typed, wanted, "__key_value --delimiter =")
		}
	}
	s.Converge(manifest...)

	// At the level debug, verify prints each unit as it has understood it.
	understood := func(dir string) []string {
		verify := "systemd-analyze verify --man=no " + strings.Join(units, " ")
		s.Prints("cd "+dir+"; "+verify+" 2>&1", "")
		dump := s.Sh("cd " + dir + "; SYSTEMD_LOG_LEVEL=debug " + verify + " 2>/dev/null")
		return regexp.MustCompile(`(?:-> Unit u\d|Command Line:|Nice:).*`).FindAllString(dump, -1)
	}
	if got, want := understood("/tmp/edited"), understood("/tmp/whole"); !slices.Equal(got, want) || len(want) < 3*len(units) {
		t.Errorf("systemd reads\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestUnitThatCannotBeLoaded(t *testing.T) {
	s := boot(t)
	const call = `__systemd_unit bad.service --source "$__files/unit"`
	s.Write("files/unit", "[Service]", "ExecStrat=/bin/true")
	s.Sh("printf '[Service]\\nExecStrat=/bin/true\\n' >/etc/systemd/system/bad.service; chmod 644 /etc/systemd/system/bad.service")
	s.Apply(call).Exits(1).Contains("cannot be loaded", "ExecStrat")
	s.Converge(call + " --enablement-state masked")
	for range 2 {
		s.Apply(call).Exits(1).Contains("cannot be loaded", "ExecStrat")
	}
	s.Write("files/unit", unitText(sleeps))
	s.Converge(call)
}
