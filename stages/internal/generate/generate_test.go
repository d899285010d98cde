package generate

import (
	"errors"
	"testing"

	"cdist/internal/plan"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/hosttest"
)

func TestObjectWaitsOnlyForCodeThatItCouldNotice(t *testing.T) {
	for second, want := range map[string]error{"__blind": nil, "__looks": plan.ErrNeedsScript, "__impure": plan.ErrNeedsScript, "__file": plan.ErrNeedsScript} {
		t.Run(second, func(t *testing.T) {
			h, c := hosttest.Open(t, map[string]string{
				"type/__blind/gencode-remote": "echo true", "type/__impure/gencode-remote": "date >/dev/null",
				"type/__looks/gencode-remote": `cat "$__object/explorer/code"`, "type/__looks/explorer/code": "echo true",
			})
			for _, o := range []*catalog.Object{hosttest.Add(t, h, c, "__looks", "first"), hosttest.Add(t, h, c, second, "second")} {
				c.Admit(o, plan.Relations{}, nil, nil)
			}
			g := New(h, c)
			open := func() *catalog.Object {
				o := c.Schedule.Next()
				c.Move(o, catalog.Opened)
				hosttest.Must(t, g.Begin(o))
				return o
			}
			first := open()
			if err := g.Generate(first); !errors.Is(err, plan.ErrUnexplored) {
				t.Fatalf("without findings: %v", err)
			}
			hosttest.Must(t, g.Explorer.Explore(first, nil))
			hosttest.Must(t, g.Generate(first))
			if err := g.Generate(open()); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			if steps := g.Steps.Take(false); steps[0].Code.Shell != "true\n" || steps[0].Part.Heading != "__looks/first" {
				t.Errorf("the first step is %+v", steps[0])
			}
		})
	}
}
