package systemtypes

import (
	"path/filepath"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const driftStatus = 3

// debian returns a site on a throw-away host that configures itself.
func debian(t *testing.T, programs ...string) *e2e.Site {
	t.Helper()
	t.Parallel()
	testhost.Need(t, programs...)
	s := e2e.Inside(t, testhost.NewLab(t).Debian(testhost.HostOptions{}))
	s.Flags = append(s.Flags, "-i", s.Dir+"/manifest/init")
	return s
}

// fixture installs a program from testdata.
func fixture(s *e2e.Site, name, as string) {
	s.T.Helper()
	s.Host.Install(filepath.Join("testdata", name), "/usr/local/bin/"+as, 0o755)
}
