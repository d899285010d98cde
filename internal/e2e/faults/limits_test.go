package faults

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"cdist/internal/testhost"
)

// peakMemory is in MiB, and covers the children too. Linux starts a child's
// figure at its parent's, so one that does not exceed the test's own counts as 0.
func (r *run) peakMemory() int64 {
	var own syscall.Rusage
	usage := r.cmd.ProcessState.SysUsage().(*syscall.Rusage)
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
	provider := func(s *scene, instances string) {
		s.site("type/__big/provider/plain/instances", instances)
		s.site("type/__big/provider/plain/create", ":")
		s.site("type/__big/provider/plain/destroy", ":")
	}
	for name, limit := range map[string]struct {
		exceed func(*scene)
		says   string
	}{
		"depth": {func(s *scene) { s.site("type/__big/manifest", `__big "$__object_id.a"`) }, "deeper than the limit of 100"},
		"depth, branching": {
			func(s *scene) { s.site("type/__big/manifest", `__big "a$__object_id"`, `__big "b$__object_id"`) }, "deeper than the limit of 100",
		},
		"explorer":        {func(s *scene) { s.site("type/__big/explorer/state", "yes") }, "explorer state of __big/one.*limit of 16 MiB"},
		"global explorer": {func(s *scene) { s.site("type/__big/manifest", ":"); s.site("explorer/big", "yes") }, "big.*limit of"},
		"provider":        {func(s *scene) { provider(s, "yes") }, "limit of"},
		"gencode":         {func(s *scene) { s.site("type/__big/gencode-remote", "yes") }, "limit of 64 MiB"},
		"edited file": {func(s *scene) {
			s.put("$C/huge", "")
			must(s.t, os.Truncate(s.path("$C/huge"), 1<<36))
			s.site("type/__big/manifest", "__line x --file $C/huge --line x")
		}, "huge.*32 MiB"},
		"function depth": {func(s *scene) {
			s.site("functions/again", "cdist call again")
			s.site("type/__big/manifest", "cdist call again")
		}, "64"},
		"template": {func(s *scene) {
			s.site("files/big", `{{range 1000000000000}}`+strings.Repeat("x", 1000)+`{{end}}`)
			s.site("type/__big/manifest", "__file $T/big --template $S/files/big")
		}, "64 MiB"},
		"data nesting": {func(s *scene) { s.data("key: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)) }, "200"},
		"data aliases": {func(s *scene) {
			text := "a: &a [xxxxxxxx]\n"
			for name := 'b'; name <= 'z'; name++ {
				text += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+",", 9) + "]\n"
			}
			s.data(text + "key: *z")
		}, "alias"},
		"interpolation": {func(s *scene) {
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
			s.manifest("__big one", "require=__big/one __file $T/file")
			r := s.refuse().says(limit.says)
			if r.peakMemory() > 400 || len(r.output()) > 20<<10 {
				t.Errorf("the refusal took %d MiB, and is %d bytes long", r.peakMemory(), len(r.output()))
			}
			s.holds("$T")
			s.tidy()
		})
	}
}

func (s *scene) data(text string) {
	s.site("hiera.yaml", "version: 5", "hierarchy:", "  - name: all", "    path: all.yaml")
	s.site("data/all.yaml", text)
	s.site("type/__big/manifest", "cdist lookup key")
}

func TestObjectLimit(t *testing.T) {
	if os.Getenv("CI") != "true" {
		t.Skip("so many objects take half a minute; set CI=true to run this test")
	}
	out, err := os.MkdirTemp("/dev/shm", "tree")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(out) })
	s := onServer(t, testhost.ServerOptions{})
	s.site("type/__one/gencode-remote", ":")
	s.manifest(`i=0; while i=$((i + 1)); do __one "$((i / 1000))/$i"; done`)
	r := s.start("-o", out)
	<-r.ended
	if peak := r.exits(1).says("more objects than the limit of 50000").peakMemory(); peak > 500 {
		t.Errorf("the refusal took %d MiB", peak)
	}
}

func TestLongOutputIsCutToItsEnd(t *testing.T) {
	t.Parallel()
	const flood = "yes 'a line of a long log' | head -n 4000000 >&2; echo last words >&2; exit 1"
	s := onServer(t, testhost.ServerOptions{})
	s.site("type/__explores/explorer/state", flood)
	s.site("type/__generates/gencode-remote", flood)
	s.code("__runs", flood)
	s.site("facts.d/endless", "#!/bin/sh", "yes a=b")
	must(t, os.Chmod(s.expand("$S/facts.d/endless"), 0o755))
	s.manifest("__explores one", "__generates one", "__runs one")
	r := s.refuse("--keep-going").says("(?s)(last words.*){3}", "endless")
	if r.peakMemory() > 100 || len(r.output()) > 20<<10 {
		t.Errorf("the run took %d MiB, and printed %d bytes", r.peakMemory(), len(r.output()))
	}
	s.tidy()
}

func TestEndlessHostListIsRefused(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.manifest(":")
	if r := s.cdist("config", "-c", "$S", "-f", "/dev/zero"); r.wait() == 0 || r.says("16 MiB").peakMemory() > 200 {
		t.Errorf("the refusal took %d MiB:\n%.500s", r.peakMemory(), r.output())
	}
}
