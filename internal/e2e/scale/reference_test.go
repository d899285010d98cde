package scale

import (
	"os"
	"strconv"
	"testing"

	"cdist/internal/bench"
	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// fewRequests bounds a converged run, from the start of the target's shell to its end.
const fewRequests = 5

func TestRoundTripsDoNotGrowWithTheSite(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	converged := func(units int) counts {
		s := newSite(t, testhost.ServerOptions{})
		reference := bench.Reference{Units: units, Root: s.target, Owner: strconv.Itoa(os.Getuid()), Group: strconv.Itoa(os.Getgid())}
		e2e.Must(t, reference.Write(s.Dir))
		e2e.WriteFile(t, s.target+"/etc/hosts", "127.0.0.1 localhost\n")
		if first := s.apply(); first.Objects != reference.Objects() {
			t.Errorf("%d units gave %d objects, want %d", units, first.Objects, reference.Objects())
		}
		e2e.Must(t, reference.Verify(""))
		return s.applyConverged()
	}
	small, large := converged(5), converged(50)
	if small.Requests != large.Requests || large.Requests > fewRequests {
		t.Errorf("%d objects took %d round trips and %d took %d; want the same, and at most %d",
			small.Objects, small.Requests, large.Objects, large.Requests, fewRequests)
	}
}

func TestReferenceSiteConvergesOnRealServers(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testhost.Lab, testhost.HostOptions) *testhost.Host{
		"OpenSSH":  (*testhost.Lab).Debian,
		"Dropbear": (*testhost.Lab).BusyBox,
	} {
		t.Run(name, func(t *testing.T) {
			host := start(testhost.NewLab(t), testhost.HostOptions{})
			s, reference := e2e.InLab(t, host), bench.Reference{Units: 5}
			e2e.Must(t, reference.Write(s.Dir))
			apply := func() counts { return hostCounts(t, s.Config("--json")) }

			apply()
			e2e.Must(t, reference.Verify(host.Root))
			managed := []string{host.Root + reference.Top(), host.Root + "/etc/hosts"}
			before := stamps(t, managed...)
			if second := apply(); second != (counts{Objects: reference.Objects()}) {
				t.Errorf("the second run came to %+v", second)
			}
			wantUntouched(t, before, managed...)
		})
	}
}
