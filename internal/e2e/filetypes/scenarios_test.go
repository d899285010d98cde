package filetypes

import (
	"os"
	"slices"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

type scenario struct {
	name string
	play func(*site)
}

// portable scenarios need no privilege, and nothing on the target that BusyBox lacks.
var portable = []scenario{
	{"exec failures", execFailures},
	{"download local", func(s *site) { download(s, "local") }},
	{"download remote", func(s *site) { download(s, "remote") }},
	{"unpack tar", unpackTar},
	{"unpack formats", unpackFormats},
	{"unpack keeps directories", unpackKeepsDirectories},
	{"unpack again", unpackAgain},
	{"unpack and take away", unpackAndTakeAway},
	{"tree", tree},
	{"remote source", remoteSource},
}

func TestOnThisMachine(t *testing.T) {
	long := []string{"download remote", "remote source", "unpack again", "unpack formats", "unpack and take away"}
	for _, c := range append([]scenario{
		{"check_messages bad pattern", checkMessagesBadPattern},
		{"exec refresh", execRefresh},
		{"download refusals", downloadRefusals},
		{"staged_file", stagedFile},
		{"staged_file prepared", stagedFilePrepared},
		{"unpack tar arguments", unpackTarArguments},
		{"unpack after cdist 7", unpackAfterCdist7},
	}, portable...) {
		t.Run(c.name, func(t *testing.T) {
			if slices.Contains(long, c.name) {
				testhost.OnlyInCI(t)
			}
			c.play(local(t))
		})
	}
}

func TestOnThrowAwayHosts(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	everywhere := []scenario{{"motd", motd}, {"process", process}, {"exec as a user", execAsUser}}
	for host, scenarios := range map[*testhost.Host][]scenario{
		f.lab.BusyBox(testhost.HostOptions{}): append(everywhere, portable...),
		f.lab.Debian(testhost.HostOptions{}): append([]scenario{
			{"git", git}, {"git changes", gitChanges}, {"git below a recursion", gitBelowRecursion},
			{"git ref", gitRef}, {"git failures", gitFailures}, {"acl", acl}, {"acl input", aclInput}, {"acl with a mode", aclWithMode},
		}, everywhere...),
	} {
		host.AddUser("guest", "/bin/false")
		// A host takes one run at a time.
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			for _, c := range scenarios {
				t.Run(c.name, func(t *testing.T) { c.play(f.site(t, host)) })
			}
		})
	}
}

// The cases of the types that depend most on the target's tools also hold with BusyBox's.
func TestCasesOnBusyBox(t *testing.T) {
	t.Parallel()
	s := e2e.InLab(t, testhost.NewLab(t).BusyBox(testhost.HostOptions{}))
	for _, name := range []string{"__directory", "__exec", "__file", "__link", "__tree", "__unpack"} {
		e2e.Must(t, os.CopyFS(s.Dir+"/types/"+name, os.DirFS("../../../types/"+name)))
	}
	s.Cdist("type", "test", "-c", s.Dir, "--host", s.Name).Exits(0)
}
