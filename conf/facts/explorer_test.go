package facts

import (
	"fmt"
	"os"
	"strconv"
	"testing"

	"cdist/remote"
)

func TestBuiltInFactsTakeOneTrip(t *testing.T) {
	h := gather(t, files{})
	name, err := os.Hostname()
	h.check(err)
	h.expect("hostname", name, "identity.uid", strconv.Itoa(os.Getuid()))
	h.expectExplorer("hostname", name+"\n")
	h.expectWarnings()
	h.expectTrips(1)
	for _, name := range BuiltinExplorers() {
		if _, ok := h.facts.Explorers()[name]; !ok {
			t.Errorf("explorer %s is missing", name)
		}
	}
	if _, ok := h.facts.Get("os.family"); !ok {
		t.Error("os.family is missing")
	}
}

func TestSiteExplorersRankAroundBuiltInOnes(t *testing.T) {
	h := gather(t, files{
		"fallback/explorer/machine": "exit 1",
		"fallback/explorer/extra":   "echo fallback",
		"low/explorer/mine":         "exit 1",
		"site/explorer/mine":        `printf %s "$__target_host"`,
		"site/explorer/os":          "echo plan9",
		"site/explorer/via":         `"${__explorer:?}/os"; "$__explorer"/extra`,
		"site/explorer/.hidden":     "exit 1",
	})
	h.expect("extra", "fallback", "mine", "it's me", "via", "plan9\nfallback")
	h.expectExplorer("mine", "it's me")
	h.expectExplorer("os", "plan9\n")
	h.expectExplorer("os_version", "")
	h.expectTrips(1)
	if _, ok := h.facts.Get("os.family"); !ok {
		t.Error("the os explorer replaced the structured fact")
	}
}

func TestExplorersRunDerivedOnes(t *testing.T) {
	h := gather(t, files{
		"site/explorer/direct":   `"$__explorer/memory"`,
		"site/explorer/computed": `rest=ory; "$__explorer/mem$rest"`,
		"site/explorer/chained":  `"$__explorer/direct"`,
		"site/facts/copy":        "fact chained",
	})
	for _, name := range []string{"direct", "computed", "chained", "copy"} {
		h.expectExplorer(name, string(h.facts.Explorers()["memory"]))
	}
	h.expectTrips(2)
}

func TestFailingExplorerFailsTheHost(t *testing.T) {
	err := newHost(t, files{"site/explorer/bad": "echo oops >&2; false; echo unreached"}).tryGather()
	mentions(t, fmt.Sprint(err), "site/explorer/bad", "status 1", "oops")
}

func TestInstalledExplorersRepeatTheirResults(t *testing.T) {
	for _, site := range []files{{}, {"site/explorer/init": "echo own"}} {
		h := gather(t, site)
		var batch remote.Batch
		h.catalog.Install(&batch, h.facts)
		replies := map[string]*remote.Reply{}
		for _, name := range BuiltinExplorers() {
			replies[name] = batch.Run(remote.Command{Code: explorerDir + "/" + name})
		}
		h.check(h.session.Do(t.Context(), &batch))
		for name, reply := range replies {
			h.check(failed(name, reply))
			h.expectExplorer(name, string(reply.Stdout))
		}
	}
}

func BenchmarkGather(b *testing.B) {
	h := newHost(b, files{})
	h.check(h.tryGather())
	for b.Loop() {
		_, err := h.catalog.Gather(b.Context(), h.session, new(remote.Batch), Request{})
		h.check(err)
	}
}

func BenchmarkOpenAndLoad250Types(b *testing.B) {
	site := files{}
	for i := range 250 {
		site[fmt.Sprintf("site/type/__t%d/manifest", i)] = ""
	}
	h := newHost(b, site)
	for b.Loop() {
		h.check(h.load())
	}
}
