package facts

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExternalFactsInEveryForm(t *testing.T) {
	for _, dir := range []string{"site/facts.d/", "site/types/__app/facts.d/", "target/"} {
		h := gather(t, files{
			dir + "a.yaml":    "---\nrack: {row: 7}\numask: 0022\n",
			dir + "b.JSON":    `{"Tier": "gold"}`,
			dir + "c.txt":     "\xef\xbb\xbf# note\r\n\r\nurl = http://x/?a=b\r\nin.dots=1",
			dir + "d d.sh":    "#!/bin/sh\necho \"me=$__target_host\"",
			dir + "e":         "#!/bin/sh\necho '{\"app\": {\"ports\": [1, 2]}}'",
			dir + "d.sh.bak":  "#!/bin/sh\necho me=stale",
			dir + "README.md": "prose",
		})
		h.expect("rack.row", "7", "umask", "0022", "tier", "gold", "Tier", "gold", "url", "http://x/?a=b",
			"in.dots", "1", "me", "it's me", "app.ports", "1\n2")
		h.expectExplorer("tier", "gold\n")
		h.expectExplorer("rack", "")
		h.expectWarnings()
		h.expectTrips(1)
	}
}

func TestExternalFactsRank(t *testing.T) {
	h := gather(t, files{
		"site/types/__a/facts.d/x.txt": "a=type\nb=type\nc=type\nd=type",
		"low/facts.d/x.txt":            "hidden=yes",
		"low/facts.d/z.txt":            "b=low\nc=low\nd=low",
		"site/facts.d/x.txt":           "c=site\nd=site\nos=mine\nkernel=mine",
		"target/a.txt":                 "d=target",
	})
	h.expect("a", "type", "b", "low", "c", "site", "d", "target", "hidden", "", "kernel", "mine")
	h.expectExplorer("os", h.facts.derived["os"])
	mentions(t, fmt.Sprint(h.facts.Origins()), "kernel: not from core: replaced by", "d: from the target's "+h.root+"/target/a.txt")
}

func TestExternalFactWarnings(t *testing.T) {
	h := gather(t, files{
		"site/facts.d/empty.yaml": "",
		"site/facts.d/stray.txt":  "a=1\nrole web\n",
		"site/facts.d/other.ini":  "b=1",
		"site/facts.d/fails.sh":   "echo c=1\recho broken >&2\rexit 3\r",
		"site/facts.d/silent.sh":  "true",
		"site/facts.d/slow.sh":    "# timeout: 1\nsleep 60",
		"site/facts.d/torn.sh":    "echo '{'",
		"target/plain":            "d=1",
	})
	h.expect("a", "1", "b", "", "c", "", "d", "")
	h.expectWarnings("empty.yaml gives no facts", "stray.txt:2:", "other.ini is ignored", "fails.sh failed with exit status 3: broken",
		"silent.sh gives no facts", "slow.sh timed out after 1 s", "torn.sh:", "target/plain is ignored")
}

func TestTargetCannotNameFiles(t *testing.T) {
	h := gather(t, files{"target/a.txt": "../up=1\n/abs=1\n..=1\n-rf=1\na b=1\n" + strings.Repeat("x", 300) + "=1"})
	for name, content := range h.facts.Explorers() {
		if strings.ContainsAny(name, "/ ") || name[0] == '.' || name[0] == '-' || len(name) > 255 {
			t.Errorf("%q = %q would become a file", name, content)
		}
	}
}

func TestBrokenDataOnTheTargetFailsTheHost(t *testing.T) {
	err := newHost(t, files{"target/a.json": "{\n\"a\": }"}).tryGather()
	mentions(t, fmt.Sprint(err), "the target's", "a.json:2")
}

func TestLoadNamesFileAndLine(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"facts.d/a.yaml":    {"a: 1\nb: c: d\n", "a.yaml:2"},
		"facts.d/list.yaml": {"- a", "list.yaml:1: facts must be a map"},
		"facts.d/a.json":    {"{\n,}", "a.json:2"},
		"facts.d/a.txt":     {"a=1\nb=\xe9\n", "a.txt:2: this is not UTF-8"},
		"facts.d/a.sh":      {"# confine: a=b\n", "only custom facts"},
		"facts/a/weight":    {"#!/bin/sh\n# weight: heavy", "weight:2"},
		"facts/a/timeout":   {"# timeout: -1", "timeout:1"},
		"facts/a/confine":   {"\n# confine: kernel", "confine:2"},
		"facts/a/negated":   {"# confine: kernel!=Linux", "negated:1"},
		"facts/a/chunk":     {"# chunk: perhaps", "chunk:1"},
		"facts/a/aggregate": {"cat", "nothing to aggregate"},
		"facts/a b":         {"echo", "rename it"},
		"facts/a.yaml":      {"a: b", "facts.d/"},
	} {
		mentions(t, fmt.Sprint(newHost(t, files{"site/" + name: c.content}).load()), c.want)
	}
}

func TestAssignmentsSurviveAnyLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.StringMatching(`[a-z_]{1,8}`), rapid.StringMatching(`([!-~]([ -~]{0,8}[!-~])?)?`)).Draw(t, "facts")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r", " \n\n# note\n"}).Draw(t, "line end")
		equals := rapid.SampledFrom([]string{"=", " = "}).Draw(t, "equals")
		text := ""
		for name, content := range want {
			text += name + equals + content + end
		}
		got := parseAssignments(text, func(line int) { t.Fatalf("line %d is stray", line) })
		for name, content := range want {
			if found, ok := got.Get(name); !ok || found.Text() != content {
				t.Fatalf("%s = %q, want %q", name, found.Text(), content)
			}
		}
	})
}

func FuzzFactFiles(f *testing.F) {
	f.Add("a=b\n# weight: 3\n# confine: a=b,c\n")
	f.Add("{\"a\": [1]}")
	f.Add("a=\xff")
	f.Fuzz(func(t *testing.T, text string) {
		quiet := func(string) {}
		_, factsErr := parseExternal("file", outputFormat(text), []byte(text), quiet)
		_, headerErr := parseHeader("file", []byte(text), quiet)
		for _, err := range []error{factsErr, headerErr} {
			if err != nil && !strings.HasPrefix(err.Error(), "file") {
				t.Errorf("the error does not name the file: %v", err)
			}
		}
	})
}
