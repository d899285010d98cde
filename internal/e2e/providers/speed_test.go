package providers

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// converged gives a site of 200 packages and 200 users, and a host that has them.
func converged(t testing.TB) *site {
	testhost.Need(t, "dpkg-query", "apt-get")
	s := debian(t)
	s.Sh(`for i in $(seq 200); do
		printf 'Package: p%d\nStatus: install ok installed\nMaintainer: none\nArchitecture: all\nVersion: 1\nDescription: a test\n\n' $i >>/var/lib/dpkg/status
		echo "u$i:x:$((5000 + i)):100::/home/u$i:/bin/sh" >>/etc/passwd
	done`)
	s.Manifest(`for i in $(seq 200); do __package p$i; __user u$i --uid $((5000 + i)) --gid users --shell /bin/sh; done`)
	return s
}

// spyOn copies a built-in type into the site, with scripts that log their runs:
// listings on the host, and all others in the file.
func (s *site) spyOn(kind, log string) {
	root := filepath.Join("..", "..", "..", "types")
	err := fs.WalkDir(os.DirFS(root), kind, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(root, name))
		first, rest, _ := strings.Cut(string(content), "\n")
		switch {
		case !strings.HasPrefix(first, "#!"):
			s.Write("types/"+name, string(content))
			return err
		case entry.Name() == "instances":
			s.Write("types/"+name, first, "echo "+name+" >>/tmp/calls", rest)
		default:
			s.Write("types/"+name, first, "echo "+name+" >>"+log, rest)
		}
		return os.Chmod(filepath.Join(s.Dir, "types", name), 0o755)
	})
	e2e.Must(s.T, err)
}

func TestConvergedSiteRunsOneQueryPerTypeAndNoScript(t *testing.T) {
	t.Parallel()
	s := converged(t)
	log := filepath.Join(s.Dir, "scripts")
	s.spyOn("__package", log)
	s.spyOn("__user", log)
	s.Config().Exits(0).Matches("400 objects, 0 changed")
	s.called("__package/provider/apt/instances", "__user/provider/shadow/instances")
	if scripts, err := os.ReadFile(log); err == nil {
		t.Errorf("scripts have run:\n%s", scripts)
	}

	s.Sh("usermod -s /bin/false u7")
	s.Config().Exits(0).Matches("400 objects, 1 changed")
	if scripts, err := os.ReadFile(log); string(scripts) != "__user/provider/shadow/flush\n" {
		t.Errorf("after one drift, the scripts were %q, %v", scripts, err)
	}
}

func BenchmarkConvergedSite(b *testing.B) {
	s := converged(b)
	s.Config().Exits(0)
	for b.Loop() {
		s.Config().Exits(0).Matches("400 objects, 0 changed")
	}
}
