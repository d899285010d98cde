package scale

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// site is applied through an in-process server. Manifests find the directory that
// stands for the target in $T.
type site struct {
	*e2e.Site
	target string
}

func newSite(t *testing.T, options testhost.ServerOptions) *site {
	t.Helper()
	target := t.TempDir()
	options.Env = []string{"T=" + target}
	s := &site{e2e.OnServer(t, options), target}
	s.Env = append(s.Env, options.Env...)
	return s
}

// counts is what a host's run came to.
type counts struct {
	Objects, Changed, Scripts int
	// Requests are the round trips as the server saw them.
	Requests int `json:"-"`
}

func (s *site) apply() counts {
	s.T.Helper()
	s.Server.SetHook(nil)
	run := hostCounts(s.T, s.Config("--json"))
	run.Requests = s.Server.Requests()
	return run
}

func hostCounts(t testing.TB, r *e2e.Run) counts {
	t.Helper()
	for decoder := json.NewDecoder(strings.NewReader(r.Exits(0).Stdout.String())); ; {
		var line struct {
			Event string
			counts
		}
		e2e.Must(t, decoder.Decode(&line))
		if line.Event == "host" {
			return line.counts
		}
	}
}

// applyConverged wants a run that leaves the target alone.
func (s *site) applyConverged() counts {
	s.T.Helper()
	before := stamps(s.T, s.target)
	run := s.apply()
	if run.Changed != 0 || run.Scripts != 0 {
		s.T.Errorf("a converged run changed %d objects in %d scripts", run.Changed, run.Scripts)
	}
	wantUntouched(s.T, before, s.target)
	return run
}

// stamp moves with any change to a file, also one that restores what was there.
type stamp struct {
	inode   uint64
	changed unix.Timespec
}

func stamps(t testing.TB, tops ...string) map[string]stamp {
	t.Helper()
	found := map[string]stamp{}
	for _, top := range tops {
		e2e.Must(t, filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
			var status unix.Stat_t
			if err == nil {
				err = unix.Lstat(path, &status)
			}
			found[path] = stamp{status.Ino, status.Ctim}
			return err
		}))
	}
	return found
}

func wantUntouched(t testing.TB, before map[string]stamp, tops ...string) {
	t.Helper()
	after := stamps(t, tops...)
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))) {
		if before[path] != after[path] {
			t.Fatalf("%s was touched", path)
		}
	}
}
