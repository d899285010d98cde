package formats

import (
	"slices"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const (
	keyOne = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
	keyTwo = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC"
)

func debian(t *testing.T) *e2e.Site {
	t.Parallel()
	return e2e.InLab(t, testhost.NewLab(t).Debian(testhost.HostOptions{}))
}

// onBoth runs a test on Debian and on BusyBox.
func onBoth(t *testing.T, test func(*e2e.Site)) {
	t.Parallel()
	t.Run("Debian", func(t *testing.T) { test(debian(t)) })
	t.Run("BusyBox", func(t *testing.T) {
		t.Parallel()
		test(e2e.InLab(t, testhost.NewLab(t).BusyBox(testhost.HostOptions{})))
	})
}

// lists checks that `cdist resource` prints a part, in a manifest that changes nothing.
func lists(s *e2e.Site, part string, args ...string) {
	s.T.Helper()
	r := s.Cdist(slices.Concat([]string{"resource", "-c", s.Dir}, s.Flags, []string{s.Name}, args)...)
	r.Exits(0).Contains(part)
	s.Check(r.Output()).Exits(0)
}

func absent(calls ...string) []string {
	removals := make([]string, len(calls))
	for i, call := range calls {
		removals[i] = call + " --state absent"
	}
	return removals
}
