package scale

import (
	"os"
	"strconv"
	"testing"

	"cdist/internal/bench"
	"cdist/internal/testhost"
)

// fewRequests bounds a converged run, from the start of the target's shell to its end.
const fewRequests = 5

func TestRoundTripsDoNotGrowWithTheSite(t *testing.T) {
	t.Parallel()
	converged := func(units int) counts {
		w := newWorld(t, testhost.ServerOptions{})
		site := bench.Reference{Units: units, Root: w.target, Owner: strconv.Itoa(os.Getuid()), Group: strconv.Itoa(os.Getgid())}
		must(t, site.Write(w.site))
		write(t, w.target+"/etc/hosts", "127.0.0.1 localhost\n")
		if first := w.apply(); first.Objects != site.Objects() {
			t.Errorf("%d units gave %d objects, want %d", units, first.Objects, site.Objects())
		}
		must(t, site.Verify(""))
		return w.applyConverged()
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
			lab := testhost.NewLab(t)
			host := start(lab, testhost.HostOptions{})
			site, dir := bench.Reference{Units: 5}, t.TempDir()
			must(t, site.Write(dir))
			apply := func() counts {
				return hostCounts(t, output(t, lab.Command(testhost.Binary(t), "config", "--json", "-c", dir, host.Name)))
			}

			apply()
			must(t, site.Verify(host.Root))
			managed := []string{host.Root + site.Top(), host.Root + "/etc/hosts"}
			before := stamps(t, managed...)
			if second := apply(); second != (counts{Objects: site.Objects()}) {
				t.Errorf("the second run came to %+v", second)
			}
			wantUntouched(t, before, managed...)
		})
	}
}
