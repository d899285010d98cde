package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func (s *site) undo() *e2e.Run { return s.Cdist(append([]string{"undo", s.Name}, s.Flags...)...) }

// undoes checks that an undo gives back all that the write path has changed.
func (p *product) undoes() {
	p.T.Helper()
	p.awaitUnlocked()
	p.undo().Exits(0)
	for name, file := range p.files {
		if byScript := strings.HasPrefix(name, "note.") || strings.HasPrefix(name, "stock.") || name == "refreshed"; !byScript {
			p.has("$T/"+name, file.old)
		}
	}
	p.has("$T/twin", p.files["linked"].old)
	if names := below(p.path("$T")); slices.Contains(names, "dïr") || slices.Contains(names, "lïnk") {
		p.T.Errorf("the undo has left %q", names)
	}
	p.tidy("refresh.2")
}

// afresh also empties the journal, so that an undo cannot reach an earlier run.
func (p *product) afresh() {
	p.awaitUnlocked()
	p.reset()
	p.Sh("rm -rf " + p.work + ".state/journal " + p.work + ".state/refresh.2")
}

func TestUndoAfterACutAtEachRequest(t *testing.T) {
	t.Parallel()
	p := onServer(t, testhost.ServerOptions{}).wholeProduct()
	for _, request := range p.requestsToFail() {
		if t.Failed() {
			return
		}
		p.afresh()
		p.Server.SetHook(at(request, func() testhost.Action { return testhost.CutReply }))
		p.Config().Exits(1)
		p.Server.SetHook(nil)
		p.undoes()
	}
}

func TestUndoIsCutAtEachRequest(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	p := onServer(t, testhost.ServerOptions{}).wholeProduct()
	for request, wasCut := 1, true; wasCut && !t.Failed(); request++ {
		for _, action := range []testhost.Action{testhost.Cut, testhost.CutReply} {
			p.afresh()
			p.Config().Exits(0)
			p.Server.SetHook(at(request, func() testhost.Action { return action }))
			wasCut = p.undo().Status() != 0
			p.Server.SetHook(nil)
			p.awaitUnlocked()
			p.oldOrNew()
			p.undoes()
		}
		if !wasCut && request < 3 {
			t.Fatalf("an undo made only %d requests", request-1)
		}
	}
}

const (
	mixedTree = `rm -rf $T /var/lib/cdist.state; mkdir -p $T/gone/in $T/r $T/empty; cd $T
		for f in a b c linked mode twice removed gone/in/x gone/y r/z; do echo old $f >$f; done; ln linked twin; ln -s a l`
	describeTree = `cd $T; find . -printf '%p %y %m %U %n %l\n' -type f -exec cat {} \; | sort`
)

// mixedSite has each kind of entry, on a host whose programs can be made to kill their
// callers. dieAt chooses the call, counted from 1, and died reports whether it has come.
func mixedSite(t *testing.T) (s *site, dieAt func(int), died func() bool) {
	s = onDebian(t, testhost.HostOptions{})
	s.Manifest("for f in a b c; do echo new | __file $T/$f --source -; done", "__directory $T/gone --state absent",
		"__line x --file $T/linked --line x", "__file $T/mode --mode 600 --owner 4000", "__directory $T/r --recursive --owner 4000",
		"__line 1 --file $T/twice --line 1", "__exec e --command :", "__line 2 --file $T/twice --line 2",
		"__file $T/removed --state absent", "__link $T/l --type symbolic --source b", "__directory $T/new/er --parents")
	s.Host.WriteFile("/usr/local/bin/dying", `#!/bin/sh
if [ -s /countdown ] && read -r left </countdown; then
	echo $((left - 1)) >/countdown
	if [ "$left" -eq 1 ]; then
		# Half of a directory is gone by then.
		[ "$*" != '-rf ./gone' ] || /bin/rm -r gone/in
		kill -s KILL 0
	fi
fi
exec "/bin/${0##*/}" "$@"
`)
	s.Sh("cd /usr/local/bin; chmod +x dying; for p in cat chmod chown cp ln mv rm rmdir; do ln -s dying $p; done")
	return s, func(call int) { s.put("/countdown", fmt.Sprintln(call)) }, func() bool {
		left := s.content("/countdown")
		s.put("/countdown", "")
		return left[0] == '0' || left[0] == '-'
	}
}

func TestUndoAfterTheTargetDiesAtEachProgram(t *testing.T) {
	t.Parallel()
	s, dieAt, died := mixedSite(t)
	s.Sh(mixedTree)
	before := s.Sh(describeTree)
	for call := 1; !t.Failed(); call++ {
		s.Sh(mixedTree)
		dieAt(call)
		r := s.Config()
		t.Log("call", call, "status", r.Status())
		hasDied := died()
		if strings.Contains(s.undo().Exits(0).Output(), "no run") {
			// What it has staged before its first entry is for the next run to remove.
			s.Sh("rm -rf $T/.cdist-staged-*")
		}
		if s.Prints(describeTree, before); !hasDied || r.Status() == 0 {
			if call < 30 {
				t.Errorf("the run was over after %d calls", call)
			}
			return
		}
	}
}

func TestUndoDiesAtEachProgram(t *testing.T) {
	t.Parallel()
	s, dieAt, died := mixedSite(t)
	s.Sh(mixedTree)
	before := s.Sh(describeTree)
	s.Config().Exits(0)
	s.awaitUnlocked()
	s.Sh("cp -a $T /saved.tree; cp -a /var/lib/cdist.state /saved.state")
	const undo = "/bin/sh /var/lib/cdist.state/journal/*/undo"
	for call := 1; !t.Failed(); call++ {
		t.Log("call", call)
		s.Sh("rm -rf $T /var/lib/cdist.state; cp -a /saved.tree $T; cp -a /saved.state /var/lib/cdist.state")
		dieAt(call)
		s.Sh("PATH=/usr/local/bin:$PATH setsid -w " + undo + " || :")
		hasDied := died()
		s.Sh(undo + " >&2")
		if s.Prints(describeTree, before); !hasDied {
			if call < 30 {
				t.Errorf("the undo was over after %d calls", call)
			}
			return
		}
	}
}

func TestUndoAfterTheWorkDiskHasFilled(t *testing.T) {
	t.Parallel()
	p := onBusyBox(t, testhost.HostOptions{}).wholeProduct()
	p.Sh("mkdir -p /var/lib; mount -t tmpfs -o size=16m small /var/lib")
	for pages, status := 13, 1; status != 0 && !t.Failed(); pages = steeply(pages) {
		p.afresh()
		p.Sh(fill("/var/lib", pages))
		status = p.Config("--keep-going").Status()
		p.Sh("rm /var/lib/ballast")
		p.undoes()
	}
}

func TestDiskFillsDuringAnUndo(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{"$T", "/var/lib"} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			s, _, _ := mixedSite(t)
			s.Sh("mount -t tmpfs -o size=2m small " + dir)
			for pages, status := 0, 1; status != 0 && !t.Failed(); pages++ {
				s.Sh(strings.Replace(mixedTree, "$T", "$T/*", 1))
				before := s.Sh(describeTree)
				s.Config().Exits(0)
				s.awaitUnlocked()
				s.Sh(fill(dir, pages))
				r := s.undo()
				if status = r.Status(); status != 0 {
					r.Says(saysFull)
				} else if pages == 0 {
					t.Error("the undo has not met the full disk")
				}
				s.Sh("rm " + dir + "/ballast")
				s.undo().Exits(0)
				s.Prints(describeTree, before)
			}
		})
	}
}
