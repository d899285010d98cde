package model

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"cdist/internal/testhost"
)

var (
	sites = flag.Uint64("sites", 5, "how many sites each test makes; without this flag or CI=true, it makes one")
	first = flag.Uint64("first", 1, "the first site's seed")
)

func eachSite(t *testing.T, selective bool, test func(*site)) {
	chosen := false
	flag.Visit(func(f *flag.Flag) { chosen = chosen || f.Name == "sites" })
	for i := range *sites {
		t.Run(fmt.Sprint("seed", *first+i), func(t *testing.T) {
			if i > 0 && !chosen {
				testhost.OnlyInCI(t)
			}
			t.Parallel()
			test(newSite(t, *first+i, selective))
		})
	}
}

func TestRunKeepsItsPromises(t *testing.T) {
	eachSite(t, false, func(s *site) {
		for _, run := range []struct {
			oneIn int
			flags string
		}{{1, ""}, {1, "-j4"}, {3, ""}, {2, "-j4 --keep-going"}} {
			stale := s.disturb(run.oneIn)
			s.config(run.flags, 0)
			s.checkCode(stale)
			s.checkRefreshes(stale, 1)
			s.config("--check", 0)
		}
	})
}

func TestDryRunChangesNothing(t *testing.T) {
	eachSite(t, false, func(s *site) {
		stale := s.disturb(2)
		s.config("--check", 3*min(len(stale), 1))
		for o := range stale {
			if s.marked(o) {
				s.T.Errorf("%s has run", o.id)
			}
		}
		if s.logText() != "" {
			s.T.Error("code has run")
		}
	})
}

func TestNextRunMakesUpForAFailure(t *testing.T) {
	eachSite(t, false, func(s *site) {
		for _, flags := range []string{"", "--keep-going"} {
			stale, broken := s.disturb(2), s.pick()
			s.put("broken/"+broken.id, "")
			s.history.WriteString("\nbroken: " + broken.id)
			if fails := stale[broken] && !broken.file || s.refreshes(stale, false)[broken] != nil; fails {
				s.config(flags, 1)
			} else {
				s.config(flags, 0)
			}
			s.remove("broken")
			s.config("", 0)
			s.checkCode(stale)
			s.checkRefreshes(stale, 2)
			s.config("--check", 0)
		}
	})
}

func TestOnlyTakesWhatIsRequired(t *testing.T) {
	eachSite(t, true, func(s *site) {
		stale := s.disturb(1)
		s.config("--only some", 0)
		for _, o := range s.objects {
			if o.tagged && !s.marked(o) {
				s.T.Errorf("%s has the tag and did not run", o.id)
			}
		}
		s.config("", 0)
		s.checkRefreshes(stale, 2)
		s.config("--check", 0)
	})
}

func (s *site) marked(o *object) bool {
	_, err := os.Stat(filepath.Join(s.Base, "marks", o.id))
	return err == nil
}

// checkCode sees to it that the stale objects have run, once and in order.
func (s *site) checkCode(stale set) {
	events := s.events()
	for _, o := range s.objects {
		runs := events["code "+o.id]
		if !s.marked(o) || !o.file && (len(runs) > 1 || (len(runs) == 1) != stale[o]) {
			s.T.Fatalf("the code of %s ran %d times; stale: %v, marked: %v", o.id, len(runs), stale[o], s.marked(o))
		}
		for before := range s.beforeCode(o) {
			overtook := slices.ContainsFunc(runs, func(e event) bool { return !slices.Contains(e.marks, before.id) })
			overtaken := slices.ContainsFunc(events["code "+before.id], func(e event) bool { return stale[o] && slices.Contains(e.marks, o.id) })
			if overtook || overtaken {
				s.T.Fatalf("%s ran before %s", o.id, before.id)
			}
		}
	}
}

// checkRefreshes allows each of the runs one refresh; the last must follow all its causes.
func (s *site) checkRefreshes(stale set, runs int) {
	events, possible, due := s.events(), s.refreshes(stale, false), s.refreshes(stale, runs > 1)
	for _, o := range s.objects {
		done := events["refresh "+o.id]
		if due[o] == nil && len(done) == 0 {
			continue
		}
		most := runs
		for cause := range possible[o] {
			// A shared object may run before the container that has it refreshed is declared.
			if cause.refreshes && len(cause.declarers) > 1 {
				most = runs + 1
			}
		}
		if possible[o] == nil || len(done) == 0 || len(done) > most {
			s.T.Fatalf("%s was refreshed %d times, with %d causes", o.id, len(done), len(due[o]))
		}
		last := done[len(done)-1]
		for cause := range due[o] {
			later := slices.ContainsFunc(events["refresh "+cause.id], func(e event) bool { return e.place > last.place && runs == 1 })
			if later || !slices.Contains(last.marks, cause.id) {
				s.T.Fatalf("%s was refreshed before %s", o.id, cause.id)
			}
		}
	}
}
