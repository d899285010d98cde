package filetypes

import (
	"os"
	"path/filepath"
	"testing"

	"cdist/internal/testhost"
)

type scenario struct {
	name string
	play func(*scene)
}

// portable scenarios need no privilege, and nothing on the target that BusyBox lacks.
var portable = []scenario{
	{"exec guards", execGuards},
	{"download local", func(s *scene) { download(s, "local") }},
	{"download remote", func(s *scene) { download(s, "remote") }},
	{"unpack tar", unpackTar},
	{"unpack formats", unpackFormats},
	{"tree", tree},
}

func TestOnThisMachine(t *testing.T) {
	for _, c := range append([]scenario{
		{"config_file", configFile},
		{"check_messages", checkMessages},
		{"exec refresh", execRefresh},
		{"download sums", downloadSums},
		{"download commands", downloadCommands},
		{"staged_file", stagedFile},
		{"staged_file prepared", stagedFilePrepared},
		{"unpack tar arguments", unpackTarArguments},
		{"unpack after cdist 7", unpackAfterCdist7},
	}, portable...) {
		t.Run(c.name, func(t *testing.T) { c.play(local(t)) })
	}
}

func TestOnThrowAwayHosts(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	everywhere := []scenario{{"motd", motd}, {"process", process}, {"exec as a user", execAsUser}}
	for host, scenarios := range map[*testhost.Host][]scenario{
		f.lab.BusyBox(testhost.HostOptions{}): append(everywhere, portable...),
		f.lab.Debian(testhost.HostOptions{}): append([]scenario{
			{"git", git}, {"git failures", gitFailures}, {"acl", acl}, {"acl input", aclInput}, {"acl with a mode", aclWithMode},
		}, everywhere...),
	} {
		host.AddUser("guest", "/bin/false")
		// A host takes one run at a time.
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			for _, c := range scenarios {
				t.Run(c.name, func(t *testing.T) { c.play(f.scene(t, host)) })
			}
		})
	}
}

// A type stands alone, so it has its own copy of the shell functions.
func TestCopiesOfShellLibrariesAgree(t *testing.T) {
	for file, types := range map[string][]string{
		"lib.sh":  {"__acl", "__download", "__exec", "__git", "__process", "__staged_file", "__unpack"},
		"fill.sh": {"__download", "__staged_file"},
	} {
		var first []byte
		for _, name := range types {
			content, err := os.ReadFile(filepath.Join("../../../types", name, "files", file))
			if err != nil {
				t.Fatal(err)
			}
			if first == nil {
				first = content
			} else if string(content) != string(first) {
				t.Errorf("files/%s of %s differs from that of %s", file, name, types[0])
			}
		}
	}
}
