package facts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/conf"
	"cdist/internal/shell"
	"cdist/remote"
)

// files maps paths to contents. The top directories are conf dirs (fallback,
// low, site) and the target's facts.d (target). Scripts are made executable.
type files map[string]string

// host is this machine as a target, with a site.
type host struct {
	testing.TB
	root     string
	shell    string
	session  *remote.Session
	catalog  *Catalog
	facts    *Facts
	warnings []string
}

func newHost(t testing.TB, site files) *host {
	t.Helper()
	h := &host{TB: t, root: t.TempDir()}
	site["fallback/.keep"] = ""
	for name, content := range site {
		path, mode := filepath.Join(h.root, name), os.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		h.check(os.MkdirAll(filepath.Dir(path), 0o700))
		h.check(os.WriteFile(path, []byte(content), mode))
	}
	return h
}

func (h *host) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) load() error {
	site, err := conf.Open(conf.Search{
		FallbackDirs: []string{h.root + "/fallback"},
		Dirs:         []string{h.root + "/low", h.root + "/site"},
	})
	h.check(err)
	if h.catalog, err = Load(site); err == nil {
		h.catalog.targetDir = h.root + "/target"
	}
	return err
}

func (h *host) connect() {
	dialer := remote.NewDialer()
	session, err := dialer.Open(h.Context(), remote.Target{Host: "localhost", Local: true}, remote.Options{Shell: h.shell})
	h.check(err)
	h.session = session
	h.Cleanup(func() { session.Close(); dialer.Close() })
}

func (h *host) tryGather() (err error) {
	h.Helper()
	h.check(h.load())
	h.connect()
	var first remote.Batch
	first.Setup("cdist_work=" + shell.Quote(h.root+"/work dir") + `; mkdir -p "$cdist_work/conf/explorer"`)
	h.facts, err = h.catalog.Gather(h.Context(), h.session, &first, Request{
		Env:   []string{"__target_host=it's me", "ROOT=" + h.root},
		Shell: h.shell,
		Warn:  func(text string) { h.warnings = append(h.warnings, text) },
	})
	return err
}

func gather(t *testing.T, site files) *host {
	t.Helper()
	h := newHost(t, site)
	h.check(h.tryGather())
	return h
}

// expect takes pairs of a dotted name and its printed value; "" for no such fact.
func (h *host) expect(pairs ...string) {
	h.Helper()
	for i := 0; i < len(pairs); i += 2 {
		found, _ := h.facts.Get(pairs[i])
		if got := strings.TrimSuffix(found.Print(), "\n"); got != pairs[i+1] {
			h.Errorf("%s = %q, want %q; warnings: %q", pairs[i], got, pairs[i+1], h.warnings)
		}
	}
}

func (h *host) expectWarnings(parts ...string) {
	h.Helper()
	if len(h.warnings) != len(parts) {
		h.Errorf("warnings = %q, want %d", h.warnings, len(parts))
	}
	mentions(h, strings.Join(h.warnings, "\n"), parts...)
}

func (h *host) expectTrips(want int) {
	h.Helper()
	if got := h.session.RoundTrips(); got != want {
		h.Errorf("%d round trips, want %d", got, want)
	}
}

func (h *host) expectExplorer(name, want string) {
	h.Helper()
	if got := string(h.facts.Explorers()[name]); got != want {
		h.Errorf("explorer %s = %q, want %q", name, got, want)
	}
}

func mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
