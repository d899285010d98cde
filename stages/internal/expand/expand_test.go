package expand

import (
	"fmt"
	"sync"
	"testing"

	"cdist/internal/localrun"
	"cdist/internal/purity"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
	"cdist/stages/internal/hosttest"
)

// counted notes when each manifest would run: a for ahead, t for in its turn.
type counted struct {
	Manifests
	mutex sync.Mutex
	runs  map[string]string
}

func (c *counted) Run(o *catalog.Object, ahead bool) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.runs[o.Name.String()] += map[bool]string{true: "a", false: "t"}[ahead]
	return nil
}

func (c *counted) Record(o *catalog.Object) error { return c.Run(o, true) }
func (*counted) Apply(*catalog.Object) error      { return nil }
func (*counted) Publish(*catalog.Object) error    { return nil }
func (*counted) HoldsBack(*catalog.Object) bool   { return false }

func TestManifestRunsAgainOnlyIfItCouldSeeAChange(t *testing.T) {
	h, c := hosttest.Open(t, map[string]string{
		"type/__pure/manifest": ":", "type/__impure/manifest": "date", "type/__reads/manifest": `cat "$__files/x"`,
		"type/__looks/manifest": `cat "$__object/explorer/x"`, "type/__looks/explorer/x": ":",
		"type/__ignores/manifest": ":", "type/__ignores/explorer/x": ":",
	})
	objects := []*catalog.Object{
		hosttest.Add(t, h, c, "__pure", "x"), hosttest.Add(t, h, c, "__impure", "x"), hosttest.Add(t, h, c, "__reads", "x"),
		hosttest.Add(t, h, c, "__looks", "same"), hosttest.Add(t, h, c, "__looks", "other"), hosttest.Add(t, h, c, "__ignores", "x"),
	}
	find := func(o *catalog.Object, answer string) {
		o.Findings = &catalog.Findings{Answers: map[string][]byte{"x": []byte(answer)}}
	}
	manifests := &counted{runs: map[string]string{}}
	e := New(h, c, manifests)
	unexplored, err := e.Ahead()
	if err != nil || len(unexplored) != 2 {
		t.Fatalf("%v: it wants findings for %s", err, catalog.Names(unexplored))
	}
	find(objects[3], "1")
	find(objects[4], "1")
	_, err = e.Ahead()
	hosttest.Must(t, err)

	find(objects[3], "1")
	find(objects[4], "2")
	find(objects[5], "2")
	_, err = h.Scripts.Run(h.Ctx, host.Script{Script: localrun.Script{Code: ":"}, Purity: &purity.Verdict{}})
	hosttest.Must(t, err)
	for o := c.Schedule.Next(); o != nil; o = c.Schedule.Next() {
		hosttest.Must(t, e.Open(o))
	}
	if got, want := fmt.Sprint(manifests.runs), "map[__ignores/x:a __impure/x:t __looks/other:at __looks/same:a __pure/x:a __reads/x:at]"; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
