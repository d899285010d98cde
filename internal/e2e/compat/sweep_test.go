package compat

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"cdist/internal/shell"
)

// The outcomes of the sweep, as the manual's table names them.
const (
	sameCode     = "Same objects, explorer results, messages and code"
	recorded     = "Install types: same object, recorded and not run"
	sameFailure  = "Same failure: object and error text"
	bothAccept   = "Accepted by cdist 7, and here"
	onlyWeAccept = "Refused by cdist 7, accepted here"
	noProvider   = "Accepted by cdist 7, refused here for lack of the system's package manager"
	bothRefuse   = "Refused by both"
)

func TestSweep(t *testing.T) {
	if os.Getenv("CDIST_SWEEP") != "1" && os.Getenv("CI") != "true" {
		t.Skip("the sweep takes minutes; set CDIST_SWEEP=1 to run it")
	}
	s := newSite(t, false)
	s.Sh(sweepSetup)
	s.recordGlobalExplorers()
	calls := sweepCalls(t)
	var (
		results sync.Mutex
		oracles = map[string]dryRun{}
		counts  = map[string]int{}
	)
	ours := s.Program + " config -vv --keep-going "
	each := func(pass string, compare func(*testing.T, sweepCall) (outcome string)) {
		t.Run(pass, func(t *testing.T) {
			for _, call := range calls {
				t.Run(call.kind, func(t *testing.T) {
					t.Parallel()
					outcome := compare(t, call)
					t.Log(outcome)
					results.Lock()
					defer results.Unlock()
					counts[outcome]++
				})
			}
		})
	}
	each("engine", func(t *testing.T, call sweepCall) string {
		s.prepareSweep(t, call)
		oracle := s.oracleDryRun(t, call)
		results.Lock()
		oracles[call.kind] = oracle
		results.Unlock()
		return compareOnOurEngine(t, call, oracle, s.dryRun(t, call, ours+"-c "+oracleConf+" -c "+replayDir))
	})
	for _, oracle := range oracles {
		s.supplyWhatCodeNeeds(oracle.Facts)
	}
	each("built-in", func(t *testing.T, call sweepCall) string {
		oracle, ok := oracles[call.kind]
		if !ok {
			t.Skip("the first pass left this type out")
		}
		return compareOnOurTypes(t, call, oracle, s.dryRun(t, call, ours+"--fallback-dir "+oracleConf))
	})
	swept := 0
	for _, count := range counts {
		swept += count
	}
	if t.Log(counts); swept == 2*len(calls) && !t.Failed() {
		checkCounts(t, counts)
	}
}

// supplyWhatCodeNeeds makes the directories and accounts that the oracle's code
// takes for granted. Our types notice their lack in a dry run, and the oracle's
// only when the code fails.
func (s site) supplyWhatCodeNeeds(tree facts) {
	var script strings.Builder
	for name, value := range tree {
		object, file, _ := strings.Cut(strings.TrimPrefix(name, "object/"), ":")
		kind, id, _ := strings.Cut(object, "/")
		account := shell.Quote(strings.TrimSpace(value))
		switch {
		case kind != "__file" && kind != "__directory" && kind != "__link":
		case file == "source":
			fmt.Fprintf(&script, "mkdir -p %s\n", shell.Quote(path.Dir("/"+id)))
		case file == "parameter/owner":
			fmt.Fprintf(&script, "getent passwd %[1]s || useradd -rN %[1]s\n", account)
		case file == "parameter/group":
			fmt.Fprintf(&script, "getent group %[1]s || groupadd -r %[1]s\n", account)
		}
	}
	if script.Len() > 0 {
		s.Sh("set +e\n" + script.String() + "exit 0")
	}
}

// doubted is how -vv tells of a failure that a dry run forgives, since pending
// changes may be all that the object lacks.
const doubted = "can be judged only after the pending changes"

func (r dryRun) refused() bool { return r.Status != 0 || strings.Contains(r.Output, doubted) }

func compareOnOurEngine(t *testing.T, call sweepCall, oracle, ours dryRun) (outcome string) {
	t.Helper()
	if oracle.refused() {
		for _, sign := range signsOfFailure(oracle.Output) {
			if !ours.refused() || !strings.Contains(normalise(ours.Output), sign) {
				t.Errorf("with -c, we do not fail with %q as the oracle does:\n%s\nours:\n%s", sign, oracle.Output, ours.Output)
			}
		}
		return sameFailure
	}
	if ours.refused() {
		t.Errorf("with -c, we refuse what the oracle accepts:\n%s", ours.Output)
		return ""
	}
	for _, name := range differing(oracle.Facts, ours.Facts) {
		t.Error(describeDifference(name, oracle.Facts, ours.Facts))
	}
	if !slices.Contains(ours.Facts.types(), call.kind) {
		t.Errorf("the tree has no object of the type:\n%s", ours.Output)
	}
	if call.install {
		return recorded
	}
	return sameCode
}

func compareOnOurTypes(t *testing.T, call sweepCall, oracle, ours dryRun) (outcome string) {
	t.Helper()
	switch {
	case oracle.refused() && ours.refused():
		return bothRefuse
	case oracle.refused():
		return onlyWeAccept
	case len(call.system) > 0 && strings.Contains(ours.Output, "no provider of "+call.kind+" suits this host"):
		return noProvider
	case ours.refused():
		t.Errorf("with --fallback-dir, we refuse what the oracle accepts:\n%s", ours.Output)
	}
	return bothAccept
}

func (f facts) types() (kinds []string) {
	for name := range f {
		if rest, ok := strings.CutPrefix(name, "object/"); ok {
			kinds = append(kinds, rest[:strings.IndexAny(rest, "/:")])
		}
	}
	return kinds
}

var (
	failedObject = regexp.MustCompile(`(?m)^Error processing .*object '(.*)'$`)
	lastWords    = regexp.MustCompile(`(?s):std(?:err|out)\n-+\n(?:.*\n)?(?:\w+: error: unrecognized arguments: (\S+)[^\n]*|([^\n]+))\n+ERROR: cdist: Failed`)
)

// signsOfFailure gives the object at which the oracle failed, and the last line
// that the failing script printed; of a refused call, only the parameter.
func signsOfFailure(output string) (signs []string) {
	for _, pattern := range []*regexp.Regexp{failedObject, lastWords} {
		if match := pattern.FindStringSubmatch(normalise(output)); match != nil {
			signs = append(signs, strings.TrimSuffix(strings.Join(match[1:], ""), "/"))
		}
	}
	if len(signs) == 0 {
		return []string{output}
	}
	return signs
}
