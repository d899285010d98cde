package facts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

func TestHeaviestSuitableResolutionWinsInEveryShell(t *testing.T) {
	for _, name := range []string{"dash", "bash", "mksh", "yash", "busybox"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testhost.Need(t, name, "ps")
			h := newHost(t, files{
				"site/facts.d/a.yaml":    "rack: {zone: West}",
				"site/facts/role/slow":   "# weight: 50\n# timeout: 1\n(sleep 60 & echo $! >\"$ROOT/pid\"; wait) & sleep 60; echo slow",
				"site/facts/role/broken": "# weight: 40\necho half; echo why >&2; exit 3",
				"site/facts/role/silent": "# weight: 30\necho",
				"site/facts/role/east":   "# weight: 20\n# confine: rack.zone=east\necho east",
				"site/facts/role/west":   "#!/bin/sh\r\n# Weight: 10\r\n# confine: Rack.Zone = north, WEST\r\necho \"in $(fact rack.zone)\"\r\n",
				"site/facts/role/last":   "touch \"$ROOT/ran\"; echo last",
				"site/facts/a_user":      "# confine: role=in west\nfact role",
			})
			program, err := exec.LookPath(name)
			h.check(err)
			// BusyBox is a shell only under this name, and a #! line must be short.
			dir, err := os.MkdirTemp("", "sh")
			h.check(err)
			defer os.RemoveAll(dir)
			h.shell = filepath.Join(dir, "sh")
			h.check(os.Symlink(program, h.shell))
			h.check(h.tryGather())

			h.expect("role", "in West", "a_user", "in West")
			h.expectExplorer("role", "in West\n")
			h.expectWarnings("slow timed out after 1 s", "broken failed with exit status 3: why")
			h.expectTrips(2)
			mentions(t, fmt.Sprint(h.facts.Origins()), `east: confined to rack.zone=east, but it is "West"`,
				"silent: printed nothing", "last: not tried: it has weight 0", "role: from "+h.root+"/site/facts/role/west")
			if _, err := os.Stat(h.root + "/ran"); err == nil {
				t.Error("a lighter resolution ran")
			}
			// On a loaded machine the second may pass before the grandchild starts.
			pid, _ := os.ReadFile(h.root + "/pid")
			state, _ := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(string(pid))).Output()
			if strings.ContainsAny(string(state), "ST") {
				t.Errorf("a child of the killed resolution lives on in state %s", state)
			}
		})
	}
}

func TestCustomFactsReadEachOther(t *testing.T) {
	h := gather(t, files{
		"site/facts/a":             "name=z; fact $name.list.1; fact $name.deep.text; fact $name.list",
		"site/facts/b/fits":        "# confine: z.list=TWO\necho fits",
		"site/facts/b/misfit":      "# weight: 9\n# confine: z.list=three\necho misfit",
		"site/facts/kernel":        `echo "not $(fact kernel | wc -l | tr -d ' ')"`,
		"site/facts/lacking":       "fact z.nothing || fact nothing || echo neither",
		"site/types/__t/facts/z.x": `echo run >>"$ROOT/runs"; printf %s '{"list": [1, "two"], "deep": {"text": "a\"b\u00e9\ud83d\ude00, }"}}'`,
	})
	h.expect("a", "two\na\"bé😀, }\n1\ntwo", "b", "fits", "kernel", "not 1", "lacking", "neither", "z.deep.text", "a\"bé😀, }")
	h.expectWarnings()
	h.expectTrips(2)
	if runs, _ := os.ReadFile(h.root + "/runs"); string(runs) != "run\n" {
		t.Errorf("z ran as %q, want once", runs)
	}
}

func TestCycleOfFactsEnds(t *testing.T) {
	h := gather(t, files{"site/facts/a": "fact b", "site/facts/b": "fact a"})
	h.expect("a", "", "b", "")
	h.expectWarnings("is needed to resolve itself", "has no value")
}

func TestChunks(t *testing.T) {
	h := gather(t, files{
		"site/facts/map/1":         "# chunk: yes\necho '{\"a\": {\"x\": 1}}'",
		"site/facts/map/2":         "# chunk: yes\necho '{\"a\": {\"y\": 2}}'",
		"low/facts/map/3":          "# chunk: yes\necho b=3",
		"site/facts/map/4":         "# chunk: yes\n# confine: kernel=none\necho c=4",
		"site/facts/map/5":         "# chunk: yes\necho a list",
		"site/facts/list/1":        "# chunk: yes\necho one",
		"site/facts/list/2":        "# chunk: yes\necho '[\"two\", \"one\"]'",
		"site/facts/sum/1":         "# chunk: yes\nprintf 3",
		"site/facts/sum/2":         "# chunk: yes\necho 4",
		"site/facts/sum/aggregate": `read -r a; read -r b; echo "$((a + b)) $(cat "$2")"`,
		"site/facts/next/1":        "# chunk: yes\n# weight: 5\nexit 1",
		"site/facts/next/plain":    "echo plain",
		"site/facts/reader":        "fact map.a.y; fact map.b; fact list; fact sum",
	})
	h.expect("map", `{"a":{"x":1,"y":2},"b":"3"}`, "list", "one\ntwo\none", "sum", "7 4", "next", "plain",
		"reader", "2\n3\none\ntwo\none\n7 4")
	h.expectWarnings("map/5 cannot be merged", "next/1 failed")
}

func TestExternalFactsOutweighCustomOnes(t *testing.T) {
	h := gather(t, files{
		"site/facts.d/a.txt": "a=external\nb=external",
		"site/facts/a":       "echo custom",
		"site/facts/b":       "# weight: 10001\necho \"over $(fact b)\"",
	})
	h.expect("a", "external", "b", "over external")
}

func TestUnsuitableFactsCostNoTrip(t *testing.T) {
	gather(t, files{"site/facts/a": "# confine: kernel=none\necho a"}).expectTrips(1)
}

func TestOddResolutions(t *testing.T) {
	h := gather(t, files{
		"site/facts.d/a.json": `{"it's $(exit 1)": "a'b\u0000 $(exit 1)", "esac": "x"}`,
		"site/facts/quoted":   `fact "it's \$(exit 1)"`,
		"site/facts/large":    "dd if=/dev/zero bs=1024 count=1025 | tr '\\000' x",
		"site/facts/silent":   "# timeout: 0\ntrue",
		"site/facts/late":     "echo '[not json]'\n# weight: 3",
		"site/facts/daemon":   "sleep 5 & echo done",
	})
	h.expect("quoted", "a'b $(exit 1)", "large", "", "late", "[not json]", "daemon", "done")
	h.expectWarnings("over the limit of 1 MiB", "silent has no value", "late:2")
}
