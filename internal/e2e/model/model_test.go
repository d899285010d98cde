package model

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var (
	sites = flag.Uint64("sites", 5, "how many sites each test makes")
	first = flag.Uint64("first", 1, "the first site's seed")
)

func eachWorld(t *testing.T, selective bool, test func(*world)) {
	for i := range *sites {
		t.Run(fmt.Sprint("seed", *first+i), func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, *first+i, selective))
		})
	}
}

func TestRunKeepsItsPromises(t *testing.T) {
	eachWorld(t, false, func(w *world) {
		for _, run := range []struct {
			oneIn int
			flags string
		}{{1, ""}, {1, "-j4"}, {3, ""}, {2, "-j4 --keep-going"}} {
			stale := w.disturb(run.oneIn)
			w.config(run.flags, 0)
			w.checkCode(stale)
			w.checkRefreshes(stale, 1)
			w.config("--check", 0)
		}
	})
}

func TestDryRunChangesNothing(t *testing.T) {
	eachWorld(t, false, func(w *world) {
		stale := w.disturb(2)
		w.config("--check", 3*min(len(stale), 1))
		for o := range stale {
			if w.marked(o) {
				w.t.Errorf("%s has run", o.id)
			}
		}
		if w.logText() != "" {
			w.t.Error("code has run")
		}
	})
}

func TestNextRunMakesUpForAFailure(t *testing.T) {
	eachWorld(t, false, func(w *world) {
		for _, flags := range []string{"", "--keep-going"} {
			stale, broken := w.disturb(2), w.pick()
			w.write("broken/"+broken.id, "")
			w.history.WriteString("\nbroken: " + broken.id)
			if fails := stale[broken] && !broken.file || w.refreshes(stale, false)[broken] != nil; fails {
				w.config(flags, 1)
			} else {
				w.config(flags, 0)
			}
			w.remove("broken")
			w.config("", 0)
			w.checkCode(stale)
			w.checkRefreshes(stale, 2)
			w.config("--check", 0)
		}
	})
}

func TestOnlyTakesWhatIsRequired(t *testing.T) {
	eachWorld(t, true, func(w *world) {
		stale := w.disturb(1)
		w.config("--only some", 0)
		for _, o := range w.objects {
			if o.tagged && !w.marked(o) {
				w.t.Errorf("%s has the tag and did not run", o.id)
			}
		}
		w.config("", 0)
		w.checkRefreshes(stale, 2)
		w.config("--check", 0)
	})
}

func (w *world) marked(o *object) bool {
	_, err := os.Stat(filepath.Join(w.dir, "marks", o.id))
	return err == nil
}

// checkCode sees to it that the stale objects have run, once and in order.
func (w *world) checkCode(stale set) {
	events := w.events()
	for _, o := range w.objects {
		runs := events["code "+o.id]
		if !w.marked(o) || !o.file && (len(runs) > 1 || (len(runs) == 1) != stale[o]) {
			w.t.Fatalf("the code of %s ran %d times; stale: %v, marked: %v", o.id, len(runs), stale[o], w.marked(o))
		}
		for before := range w.beforeCode(o) {
			overtook := slices.ContainsFunc(runs, func(e event) bool { return !slices.Contains(e.marks, before.id) })
			overtaken := slices.ContainsFunc(events["code "+before.id], func(e event) bool { return stale[o] && slices.Contains(e.marks, o.id) })
			if overtook || overtaken {
				w.t.Fatalf("%s ran before %s", o.id, before.id)
			}
		}
	}
}

// checkRefreshes allows each of the runs one refresh; the last must follow all its causes.
func (w *world) checkRefreshes(stale set, runs int) {
	events, possible, due := w.events(), w.refreshes(stale, false), w.refreshes(stale, runs > 1)
	for _, o := range w.objects {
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
			w.t.Fatalf("%s was refreshed %d times, with %d causes", o.id, len(done), len(due[o]))
		}
		last := done[len(done)-1]
		for cause := range due[o] {
			later := slices.ContainsFunc(events["refresh "+cause.id], func(e event) bool { return e.place > last.place && runs == 1 })
			if later || !slices.Contains(last.marks, cause.id) {
				w.t.Fatalf("%s was refreshed before %s", o.id, cause.id)
			}
		}
	}
}
