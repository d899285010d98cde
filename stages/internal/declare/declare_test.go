package declare

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
	"cdist/stages/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func open(t *testing.T, manifest string) (*Declarer, *catalog.Object) {
	h, c := hosttest.Open(t, map[string]string{"type/__outer/manifest": manifest, "type/__inner/parameter/optional": "size"})
	return New(h, c, NewExportCache(h.ExportStore())), hosttest.Add(t, h, c, "__outer", "x")
}

func TestRecordedCallsAndExportsWaitForTheirTime(t *testing.T) {
	d, o := open(t, "export CDIST_ORDER_DEPENDENCY=on; __inner a; __inner b; __inner c --export")
	state := func() string { return fmt.Sprint(catalog.Names(o.Children()), "; ", len(d.Exports.own)) }
	for _, step := range []struct {
		do   func(*catalog.Object) error
		want string
	}{{d.Record, "; 0"}, {d.Apply, "__inner/a, __inner/b; 0"}, {d.Publish, "__inner/a, __inner/b; 1"}} {
		if err := step.do(o); err != nil || state() != step.want {
			t.Fatalf("got %q (%v), want %q", state(), err, step.want)
		}
	}
	if got := fmt.Sprint(o.Children()[1].Declarations[0].Require); got != "[__inner/a]" {
		t.Errorf("the second call requires %s", got)
	}
}

func TestCollectingMustWaitForItsTurn(t *testing.T) {
	d, o := open(t, "cdist collect __inner || :")
	if err := d.Record(o); !errors.Is(err, host.ErrTooEarly) {
		t.Errorf("ahead: %v", err)
	}
	if err := d.Run(o, false); err != nil || len(d.Exports.Collected()) != 1 {
		t.Errorf("in its turn: %v", err)
	}
}

func TestRefusedCallIsNamedWithItsLine(t *testing.T) {
	d, o := open(t, "__inner a --size 1\n__inner a --size 2")
	rejection, ok := errors.AsType[*catalog.Rejection](d.Run(o, false))
	if !ok || !strings.HasSuffix(rejection.Position, "__outer/manifest:2") || !strings.Contains(rejection.Message, "conflict") {
		t.Errorf("got %+v", rejection)
	}
}
