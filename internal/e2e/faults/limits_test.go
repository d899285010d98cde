package faults

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// peakMemory is in MiB, and covers the children too. Linux starts a child's
// figure at its parent's, so one that does not exceed the test's own counts as 0.
func peakMemory(r *e2e.Run) int64 {
	var own syscall.Rusage
	usage := r.Cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if syscall.Getrusage(syscall.RUSAGE_SELF, &own) == nil && usage.Maxrss <= own.Maxrss {
		return 0
	}
	peak := int64(usage.Maxrss) //nolint:unconvert // its type depends on the system
	if runtime.GOOS == "darwin" {
		return peak >> 20
	}
	return peak >> 10
}

// The inputs are endless or far beyond each limit, so a refusal that came only
// after reading all would never come.
func TestLimits(t *testing.T) {
	t.Parallel()
	provider := func(s *site, instances string) {
		s.Write("type/__big/provider/plain/instances", instances)
		s.Write("type/__big/provider/plain/create", ":")
		s.Write("type/__big/provider/plain/destroy", ":")
	}
	for name, limit := range map[string]struct {
		exceed func(*site)
		says   string
	}{
		"depth": {func(s *site) { s.Write("type/__big/manifest", `__big "$__object_id.a"`) }, "deeper than the limit of 100"},
		"depth, branching": {
			func(s *site) { s.Write("type/__big/manifest", `__big "a$__object_id"`, `__big "b$__object_id"`) }, "deeper than the limit of 100",
		},
		"explorer":        {func(s *site) { s.Write("type/__big/explorer/state", "yes") }, "explorer state of __big/one.*limit of 16 MiB"},
		"global explorer": {func(s *site) { s.Write("type/__big/manifest", ":"); s.Write("explorer/big", "yes") }, "big.*limit of"},
		"provider":        {func(s *site) { provider(s, "yes") }, "limit of"},
		"gencode":         {func(s *site) { s.Write("type/__big/gencode-remote", "yes") }, "limit of 64 MiB"},
		"edited file": {func(s *site) {
			s.put("$C/huge", "")
			e2e.Must(s.T, os.Truncate(s.path("$C/huge"), 1<<36))
			s.Write("type/__big/manifest", "__line x --file $C/huge --line x")
		}, "huge.*32 MiB"},
		"function depth": {func(s *site) {
			s.Write("functions/again", "cdist call again")
			s.Write("type/__big/manifest", "cdist call again")
		}, "64"},
		"template": {func(s *site) {
			s.Write("files/big", `{{range 1000000000000}}`+strings.Repeat("x", 1000)+`{{end}}`)
			s.Write("type/__big/manifest", "__file $T/big --template $S/files/big")
		}, "64 MiB"},
		"data nesting": {func(s *site) { s.data("key: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)) }, "200"},
		"data aliases": {func(s *site) {
			text := "a: &a [xxxxxxxx]\n"
			for name := 'b'; name <= 'z'; name++ {
				text += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+",", 9) + "]\n"
			}
			s.data(text + "key: *z")
		}, "alias"},
		"interpolation": {func(s *site) {
			text := "a: xxxxxxxx\n"
			for name := 'b'; name <= 'z'; name++ {
				text += string(name) + `: "` + strings.Repeat("%{lookup('"+string(name-1)+"')}", 9) + "\"\n"
			}
			s.data(text + `key: "%{lookup('z')}"`)
		}, "64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			s := onServer(t, testhost.ServerOptions{})
			limit.exceed(s)
			s.Manifest("__big one", "require=__big/one __file $T/file")
			r := s.Config().Exits(1).Says(limit.says)
			if peakMemory(r) > 400 || len(r.Output()) > 20<<10 {
				t.Errorf("the refusal took %d MiB, and is %d bytes long", peakMemory(r), len(r.Output()))
			}
			s.holds("$T")
			s.tidy()
		})
	}
}

func (s *site) data(text string) {
	s.Write("hiera.yaml", "version: 5", "hierarchy:", "  - name: all", "    path: all.yaml")
	s.Write("data/all.yaml", text)
	s.Write("type/__big/manifest", "cdist lookup key")
}

func TestObjectLimit(t *testing.T) {
	if os.Getenv("CI") != "true" {
		t.Skip("so many objects take half a minute; set CI=true to run this test")
	}
	out, err := os.MkdirTemp("/dev/shm", "tree")
	e2e.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(out) })
	s := onServer(t, testhost.ServerOptions{})
	s.Write("type/__one/gencode-remote", ":")
	s.Manifest(`i=0; while i=$((i + 1)); do __one "$((i / 1000))/$i"; done`)
	r := s.Config("-o", out)
	<-r.Ended
	if peak := peakMemory(r.Exits(1).Says("more objects than the limit of 50000")); peak > 500 {
		t.Errorf("the refusal took %d MiB", peak)
	}
}

func TestLongOutputIsCutToItsEnd(t *testing.T) {
	t.Parallel()
	const flood = "yes 'a line of a long log' | head -n 4000000 >&2; echo last words >&2; exit 1"
	s := onServer(t, testhost.ServerOptions{})
	s.Write("type/__explores/explorer/state", flood)
	s.Write("type/__generates/gencode-remote", flood)
	s.code("__runs", flood)
	s.Write("facts.d/endless", "#!/bin/sh", "yes a=b")
	e2e.Must(t, os.Chmod(s.expand("$S/facts.d/endless"), 0o755))
	s.Manifest("__explores one", "__generates one", "__runs one")
	r := s.Config("--keep-going").Exits(1).Says("(?s)(last words.*){3}", "endless")
	if peakMemory(r) > 100 || len(r.Output()) > 20<<10 {
		t.Errorf("the run took %d MiB, and printed %d bytes", peakMemory(r), len(r.Output()))
	}
	s.tidy()
}

func TestEndlessHostListIsRefused(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Manifest(":")
	if r := s.Cdist("config", "-c", "$S", "-f", "/dev/zero"); r.Status() == 0 || peakMemory(r.Says("16 MiB")) > 200 {
		t.Errorf("the refusal took %d MiB:\n%.500s", peakMemory(r), r.Output())
	}
}
