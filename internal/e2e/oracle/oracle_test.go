// Package oracle holds the engine against the plain loop that defines its order.
// It makes random sites from seeds, applies each to @local with the real binary,
// and wants the same host, the same order of effects and the same refreshes.
//
// More sites: go test ./internal/e2e/oracle -sites 500 -first 1000
package oracle

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"cdist/internal/e2e"
)

var (
	sites = flag.Int("sites", 3, "how many random sites to try")
	first = flag.Int("first", 1, "the seed of the first site")
)

func TestEngineAgreesWithThePlainLoop(t *testing.T) {
	for seed := *first; seed < *first+*sites; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			c := newComparison(t, randomSite(random), [][]string{nil, {"-j1"}, {"-j4"}}[seed%3])
			if c.run("the first run") {
				c.plain.mended = true
				c.real.Sh("touch $H/mended")
				c.run("the recovery")
			}
			c.run("the next run")
			for _, o := range c.site.objects {
				if random.IntN(3) == 0 {
					delete(c.plain.markers, o.id)
					c.real.Sh("rm -f $H/" + o.id)
				}
			}
			c.run("the run after drift")
		})
	}
}

type comparison struct {
	*testing.T
	site  *site
	real  *e2e.Site
	plain *plainHost
	flags []string
	// The refreshes are compared once a run has succeeded, since the engine may hold
	// one back that the plain loop does before the failure.
	realRefreshes, plainRefreshes []string
}

func newComparison(t *testing.T, s *site, flags []string) *comparison {
	on := e2e.Local(t)
	host := on.Base + "/host"
	variables := []string{"H=" + host, "L=" + on.Base + "/log", "SEE=" + on.Dir + "/see"}
	on.Env = append(on.Env, variables...)
	onHost := on.OnHost
	on.OnHost = func(program string, args ...string) *exec.Cmd {
		command := onHost(program, args...)
		command.Env = on.Env
		return command
	}
	on.Sh("mkdir $H; touch $H/lines0 $H/lines1")
	s.write(on, host)
	return &comparison{T: t, site: s, real: on, flags: flags, plain: &plainHost{
		markers: map[string]bool{}, lines: map[string]bool{}, unanswered: map[*object]map[*object]bool{},
	}}
}

// run applies the site both ways, and reports whether that has failed as it should.
func (c *comparison) run(name string) (failed bool) {
	c.real.Sh(": >$L; : >$L.refreshes")
	want, got := c.plain.run(c.site), c.real.Config(c.flags...)
	check := func(what, got, want string) {
		if got != want {
			c.Fatalf("%s differs in %s\n got: %s\nwant: %s\n%s", name, what, got, want, c.real.Sh("cd "+c.real.Dir+"; tail -n +1 manifest/init type/__o*/*[et] 2>&1 || :"))
		}
	}
	status := 0
	if want.failed {
		status = 1
	}
	check("its status\n"+got.Output(), fmt.Sprint(got.Status()), fmt.Sprint(status))
	check("its effects", "\n"+strings.TrimSpace(c.real.Sh("cat $L")), "\n"+strings.Join(want.log, "\n"))
	check("the host", strings.Join(strings.Fields(c.real.Sh("cd $H; { ls; cat lines*; } | sed '/^o/!d' | sort")), " "), c.plain.contents())

	c.realRefreshes = append(c.realRefreshes, strings.Fields(c.real.Sh("cat $L.refreshes"))...)
	if c.plainRefreshes = append(c.plainRefreshes, want.refreshes...); want.failed {
		return true
	}
	slices.Sort(c.realRefreshes)
	slices.Sort(c.plainRefreshes)
	// Holding a refresh back may save one, and never adds one.
	for _, id := range c.plainRefreshes {
		if i := slices.Index(c.realRefreshes, id); i >= 0 && count(c.realRefreshes, id) < count(c.plainRefreshes, id) {
			c.realRefreshes = slices.Insert(c.realRefreshes, i, id)
		}
	}
	check("its refreshes", fmt.Sprint(c.realRefreshes), fmt.Sprint(c.plainRefreshes))
	c.realRefreshes, c.plainRefreshes = nil, nil
	_, err := os.Stat(c.real.Base + "/work.state/refresh.2")
	check("the notes that it leaves", fmt.Sprint(err == nil), "false")
	return false
}

func count(ids []string, id string) int {
	return len(slices.DeleteFunc(slices.Clone(ids), func(other string) bool { return other != id }))
}
