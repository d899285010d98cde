package formats

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

var generated = flag.Int("generated", 25, "how many generated cases each program judges")

// judged returns a host that configures itself and has the program which judges the result.
func judged(t *testing.T, program string) *e2e.Site {
	testhost.Need(t, program)
	t.Parallel()
	return e2e.Inside(t, testhost.NewLab(t).Debian(testhost.HostOptions{}))
}

// dice makes the choices of one generated case.
type dice struct{ *rand.Rand }

func eachSeed(test func(dice)) {
	for seed := range *generated {
		test(dice{rand.New(rand.NewPCG(uint64(seed), 1))})
	}
}

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// lines gives up to three results of line, each with a newline.
func (d dice) lines(line func() string) string {
	var text strings.Builder
	for range d.IntN(4) {
		text.WriteString(line() + "\n")
	}
	return text.String()
}

// attempt is what became of a call.
type attempt struct {
	accepted bool
	// story tells the files, the call and its output, for a failure's message.
	story string
}

// try applies a call to files, given as pairs of path and content. A refusal must
// leave them as they are, and an accepted call must have nothing left to do.
func try(s *e2e.Site, call string, files ...string) attempt {
	s.T.Helper()
	run := s.Apply(call)
	a := attempt{run.Status() == 0, fmt.Sprintf("%s\non %q\n%s", call, files, run.Output())}
	if a.accepted && s.Config("--check").Status() != 0 {
		s.T.Errorf("a second run has work to do: %s", a.story)
	}
	for i := 0; i < len(files) && !a.accepted; i += 2 {
		e2e.Equal(s.T, s.Host.ReadFile(files[i]), files[i+1])
	}
	return a
}

func writeAll(s *e2e.Site, files ...string) {
	for i := 0; i < len(files); i += 2 {
		s.Host.WriteFile(files[i], files[i+1])
	}
}

// want checks that a call was refused with these words, or accepted if there are none.
func (a attempt) want(t testing.TB, refusal string) {
	t.Helper()
	if a.accepted != (refusal == "") || !strings.Contains(a.story, refusal) {
		t.Errorf("want the refusal %q: %s", refusal, a.story)
	}
}

// settings reads "name value" lines, and joins the values of one name.
func settings(output string) map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		name = strings.TrimSuffix(name, ":")
		all[name] = strings.TrimSpace(all[name] + " " + value)
	}
	return all
}
