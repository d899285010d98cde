package report

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"cdist/internal/record"
)

func render(t *testing.T, style Style, run func(Printer)) (stdout, stderr string) {
	t.Helper()
	var out, diagnostics strings.Builder
	printer := NewText(&out, &diagnostics, style)
	run(printer)
	if err := printer.Close(); err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(` \(\d+\.\d\ds\)`).ReplaceAllString(out.String(), ""), diagnostics.String()
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// eventful is a run with one of everything, in which each text ends in suffix.
func eventful(suffix string) func(Printer) {
	return func(p Printer) {
		p.Begin([]string{"web"}, false)
		p.HostStarted("web")
		p.Log("web", Warning, "old"+suffix)
		p.Log("web", Debug, "detail")
		p.Object("web", Object{
			Name: "__file/a" + suffix, Status: Changed, Actions: []string{"upload", "chmod" + suffix},
			Differences: []record.Difference{
				{Property: "mode", Old: []string{"0644" + suffix}, New: []string{"0600"}},
				{Property: "alias" + suffix, New: []string{"a,b", ""}},
			},
			Diff: "--- a\n+++ a\n@@ -1 +1 @@\n-old" + suffix + "\n+new\n", Code: "true" + suffix, Stdout: "said" + suffix,
		})
		p.Object("web", Object{Name: "__x/b", Status: Skipped, Reason: "needs __bad/x" + suffix})
		p.HostFinished(Host{
			Name: "web", Objects: 3, Changed: 1, Skipped: 1, Elapsed: time.Second, RoundTrips: 3, Scripts: 1,
			Timings: []Timing{{"explore", 1500 * time.Microsecond, 1}},
			Failures: []*Failure{{
				Object: "__bad/x" + suffix, Stage: "code-remote", Position: "init:3" + suffix,
				Message: "exit status 1\nmore" + suffix, Stderr: "no water" + suffix + "\n", Hint: "add water" + suffix,
			}},
		})
		p.End()
	}
}

func TestOneHost(t *testing.T) {
	stdout, stderr := render(t, Style{Level: Warning, Timings: true}, eventful(""))
	same(t, stdout, `web: changed __file/a (upload, chmod)
    mode: 0644 -> 0600
    alias: (unset) -> "a,b", ""
    --- a
    +++ a
    @@ -1 +1 @@
    -old
    +new
web: skipped __x/b (needs __bad/x)
web: failed: 3 objects, 1 changed, 1 skipped
    explore                    1.5 ms  1 round trip
    total                   1000.0 ms  3 round trips, 1 script
`)
	same(t, stderr, `WARNING: web: old
ERROR: web: __bad/x: code-remote: exit status 1
    more
    at init:3
    stderr| no water
    hint: add water
`)
}

func TestLevels(t *testing.T) {
	marks := []string{"ERROR:", "changed __file/a", "stdout| said", "code| true", "DEBUG: web: detail"}
	for shown, level := range []Level{Off, Error, Warning, Info, Verbose, Debug} {
		stdout, stderr := render(t, Style{Level: level}, eventful(""))
		for i, mark := range marks {
			if got := strings.Contains(stdout+stderr, mark); got != (i < shown) {
				t.Errorf("at %s, %q shown: %t", level.Name(), mark, got)
			}
		}
	}
}

func TestColorAndTimestamps(t *testing.T) {
	stdout, stderr := render(t, Style{Level: Warning, ColorStdout: true, Timestamps: true}, eventful(""))
	if !strings.Contains(stdout, "\x1b[31m-old\x1b[0m") || !regexp.MustCompile(`^WARNING: \[\d{14}\.\d{6}\] web: old\n`).MatchString(stderr) {
		t.Errorf("got %q and %q", stdout, stderr)
	}
}

const hostile = "\x1b]0;title\a\r\x7f\u009b\x9b\u202e"

func TestControlCharactersAreSpelledOut(t *testing.T) {
	same(t, Printable("é\t\ufffd"+hostile), "é\t\ufffd"+`\x1b]0;title\x07\r\x7f\u009b\x9b\u202e`)
	stdout, stderr := render(t, Style{Level: Trace}, eventful(hostile))
	same(t, stdout+stderr, Printable(stdout+stderr))
}

func TestLongStderrKeepsItsEnd(t *testing.T) {
	var out strings.Builder
	PrintError(&out, fmt.Errorf("wrapped: %w", &Failure{Message: "m", Stderr: strings.Repeat("noise\n", 150) + "cause\n"}))
	if got := out.String(); strings.Count(got, "stderr| ") != stderrLines || !strings.Contains(got, "51 earlier lines") || !strings.HasSuffix(got, "| cause\n") {
		t.Error(got)
	}
}

func TestSummaryGroupsEqualChanges(t *testing.T) {
	stdout, _ := render(t, Style{Level: Warning}, func(p Printer) {
		p.Begin(strings.Fields("dead a b c quiet late gone"), true)
		for host, objects := range map[string]string{"a": "1 2 3 4", "b": "1", "c": "4 3 2 1"} {
			for name := range strings.FieldsSeq(objects) {
				p.Object(host, Object{Name: "__t/" + name, Status: Changed})
			}
			p.HostFinished(Host{Name: host, Changed: 1})
		}
		p.HostFinished(Host{Name: "quiet"})
		p.HostFinished(Host{Name: "late", NotStarted: true})
		for _, host := range []string{"dead", "gone"} {
			p.HostFinished(Host{Name: host, Failures: []*Failure{{Stage: "connect", Message: host + ": " + host + ":22 refused\nmore"}}})
		}
		p.End()
	})
	_, summary, _ := strings.Cut(stdout, "\n\n")
	same(t, summary, `7 hosts: 1 unchanged, 3 would change, 1 not started, 2 failed
  unchanged: quiet
  would change: a c
    __t/1, __t/2, __t/3 and 1 more
  would change: b
    __t/1
  not started: late
  failed: dead gone
    connect: HOST:22 refused
`)
}

// stalled takes nothing until it is released.
type stalled struct {
	release chan struct{}
	writes  []string
}

func (s *stalled) Write(p []byte) (int, error) {
	<-s.release
	s.writes = append(s.writes, string(p))
	return len(p), nil
}

func TestStalledReaderHoldsUpNoHostAndBlocksStayWhole(t *testing.T) {
	out := &stalled{release: make(chan struct{})}
	printer := NewText(out, out, Style{Level: Warning})
	var hosts sync.WaitGroup
	for host := range 8 {
		hosts.Go(func() {
			for range 200 {
				printer.Object(fmt.Sprint(host), Object{Name: "o", Status: Changed, Diff: fmt.Sprint("+", host)})
			}
		})
	}
	hosts.Wait()
	close(out.release)
	if err := printer.Close(); err != nil || len(out.writes) != 1600 {
		t.Fatal(len(out.writes), err)
	}
	for _, written := range out.writes {
		same(t, written, fmt.Sprintf("%[1]c: changed o\n    +%[1]c\n", written[0]))
	}
}

type full struct{}

var errFull = errors.New("disk full")

func (full) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrorIsReturned(t *testing.T) {
	printer := NewJSON(full{}, Warning)
	if err := printer.Close(); !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
}
