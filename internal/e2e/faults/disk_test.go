package faults

import (
	"fmt"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

const (
	saysFull     = "no space left|disk (is )?full"
	saysReadOnly = "read-only"
)

// fill is shell that leaves so many pages free on a directory's file system.
func fill(dir string, pages int) string {
	return fmt.Sprintf("rm -f %[1]s/ballast; dd if=/dev/zero of=%[1]s/spare bs=4096 count=%[2]d 2>/dev/null; "+
		"cat /dev/zero >%[1]s/ballast 2>/dev/null || :; rm %[1]s/spare", dir, pages)
}

// withRoom gives a run more and more room until it succeeds.
func withRoom(p *product, limit func(pages int), free func(), growth func(int) int) {
	p.T.Helper()
	for pages := 0; !p.T.Failed(); pages = growth(pages) {
		p.reset()
		limit(pages)
		r := p.Config()
		status := r.Status()
		p.T.Logf("with %d pages: %s", pages, r.Output())
		p.awaitUnlocked()
		p.oldOrNew()
		free()
		p.completes()
		if status == 0 && pages > 0 {
			return
		}
		r.Exits(1).Says(saysFull)
	}
}

// steeply stops once in each phase: locking, facts, exploring, and each upload.
func steeply(pages int) int {
	for _, next := range []int{1, 13, 40, 400} {
		if next > pages {
			return next
		}
	}
	return pages * 5
}

func TestTargetsWorkDiskFills(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, testhost.HostOptions) *site{"Debian": onDebian, "BusyBox": onBusyBox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t, testhost.HostOptions{}).wholeProduct()
			p.Sh("mkdir -p /var/lib; mount -t tmpfs -o size=16m small /var/lib")
			withRoom(p, func(pages int) { p.Sh(fill("/var/lib", pages)) }, func() { p.Sh("rm /var/lib/ballast") }, steeply)
		})
	}
}

func TestTargetsWorkDiskRunsOutOfInodes(t *testing.T) {
	t.Parallel()
	p := onDebian(t, testhost.HostOptions{}).wholeProduct()
	p.Sh("mount -t tmpfs -o nr_inodes=1000 small /var/lib")
	withRoom(p, func(inodes int) {
		p.Sh(fmt.Sprintf("rm -rf /var/lib/*; mount -o remount,nr_inodes=%d /var/lib", inodes+1))
	},
		func() { p.Sh("mount -o remount,nr_inodes=1000 /var/lib") }, func(inodes int) int { return inodes + 10 })
}

func TestControllersDiskFills(t *testing.T) {
	t.Parallel()
	p := onDebian(t, testhost.HostOptions{}).wholeProduct()
	state := p.Base + "/home/.cdist"
	p.onController("mkdir " + state + "; mount -t tmpfs -o size=16m small " + state)
	first := true
	withRoom(p, func(pages int) {
		// The first run finds no room to unpack the built-in types either.
		if !first {
			p.onController("rm -r " + state + "/state/run " + state + "/state/cconfig")
		}
		first = false
		p.onController(fill(state, pages))
	}, func() { p.onController("rm " + state + "/ballast") }, func(pages int) int { return pages*2 + 16 })
}

func TestControllersDiskIsUnusable(t *testing.T) {
	t.Parallel()
	s := onDebian(t, testhost.HostOptions{})
	state, tmp := s.Base+"/home/.cdist", s.Base+"/tmp"
	s.onController("for dir in " + state + " " + tmp + "; do mkdir -p $dir; mount -t tmpfs -o size=16m small $dir; done")
	s.Manifest("echo old | __file $T/file --source -")
	s.Config().Exits(0)
	s.Manifest("echo new | __file $T/file --source -")
	s.onController("mount -o remount,ro " + state)
	s.Config().Exits(1).Says(saysReadOnly, "on the controller")
	s.onController("mount -o remount,rw " + state + "; rm -r " + state + "/*; " + fill(state, 0))
	s.Config().Exits(1).Says(saysFull, "on the controller")
	s.onController("rm " + state + "/ballast; " + fill(tmp, 0))
	s.Config().Exits(1).Says(saysFull, "on the controller", "TMPDIR")
	s.has("$T/file", "old\n")

	// A TMPDIR that is read-only is passed over.
	s.onController("mount -o remount,ro " + tmp)
	s.converges()
	s.has("$T/file", "new\n")
}

func TestCodeFillsTheDiskThatTakesItsOutput(t *testing.T) {
	t.Parallel()
	s := onDebian(t, testhost.HostOptions{})
	s.Sh("mount -t tmpfs -o size=1m small /var/lib")
	s.code("__fill", "cat /dev/zero >/var/lib/ballast")
	s.Manifest("__fill one")
	s.Config().Exits(1).Says(saysFull)
	s.tidy()
}

func TestFileCannotBeWritten(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 20<<10)
	for name, start := range map[string]func(*testing.T, testhost.HostOptions) *site{"Debian": onDebian, "BusyBox": onBusyBox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, testhost.HostOptions{})
			s.Sh("mkdir -p /var/lib/cdist.state/bucket; mount -t tmpfs -o size=1m small $T; mount -t tmpfs -o size=1m small /var/lib/cdist.state/bucket")
			s.Write("files/large", strings.Repeat(long, 15))
			s.Manifest("echo new | __file $T/small --source -", "__file $T/large --source $S/files/large",
				"__line long --file $T/edited --line "+long, "__line linked --file $T/linked --line "+long)
			for _, fault := range []struct{ cause, cure, says string }{
				{fill("$T", 0), "rm $T/ballast", saysFull},
				{"mount -o remount,ro $T", "mount -o remount,rw $T", saysReadOnly},
				{fill("/var/lib/cdist.state/bucket", 0), "rm /var/lib/cdist.state/bucket/ballast", "cannot back up.*full"},
				{"mount -o remount,ro /var/lib/cdist.state/bucket", "mount -o remount,rw /var/lib/cdist.state/bucket", "cannot back up.*" + saysReadOnly},
			} {
				s.Sh("cd $T; rm -f *; for file in small large edited linked; do echo old >$file; done; ln linked twin")
				s.Sh(fault.cause)
				r := s.Config("--keep-going", "--json").Exits(1).Says(`(?s)((` + fault.says + `).*){4}`)
				s.reports(r, "__file$T/small", "failed", "__file$T/large", "failed", "__line/long", "failed", "__line/linked", "failed")
				s.awaitUnlocked()
				s.Sh(fault.cure)
				s.holds("$T", "small", "large", "edited", "linked", "twin")
				for _, file := range below(s.path("$T")) {
					s.has("$T/"+file, "old\n")
				}
				s.converges()
				s.has("$T/twin", "old\n"+long+"\n")
			}
		})
	}
}

func TestDiskFillsDuringAWriteInPlace(t *testing.T) {
	t.Parallel()
	s := onDebian(t, testhost.HostOptions{})
	s.Sh("mount -t tmpfs -o size=1m small $T; echo old >$T/file; ln $T/file $T/twin; " + fill("$T", 15))
	s.Write("files/new", strings.Repeat("x", 40<<10))
	s.Manifest("__file $T/file --source $S/files/new")
	s.Config().Exits(1).Says(saysFull)
	s.has("$T/twin", "old\n")
	s.Sh("rm $T/ballast")
	s.converges()
	s.has("$T/twin", strings.Repeat("x", 40<<10)+"\n")
}

// The target's cat is replaced by one that loses power in the middle of the write.
func TestTargetDiesDuringAWriteInPlace(t *testing.T) {
	t.Parallel()
	s := onDebian(t, testhost.HostOptions{})
	s.Sh("echo old >$T/file; ln $T/file $T/twin")
	s.Host.WriteFile("/usr/local/bin/cat", "#!/bin/sh\n[ \"$1\" = ./new ] || exec /bin/cat \"$@\"\nrm \"$0\"; head -c 6 ./new; kill -s KILL 0\n")
	s.Sh("chmod +x /usr/local/bin/cat")
	s.Manifest("__line new --file $T/file --line 'a new line'")
	s.Config().Exits(1).Says("outcome is unknown")
	s.has("$T/file", "old\na ")
	s.Cdist("bucket", "show", s.Name, "$T/file").Exits(0).Says(`^old\n$`)
	s.converges()
	s.has("$T/twin", "old\na new line\n")
	s.holds("$T", "file", "twin")
}

func TestUnusableWorkDirectory(t *testing.T) {
	t.Parallel()
	s := onDebian(t, testhost.HostOptions{})
	s.Manifest("__file $T/file")
	s.Sh("mount -t tmpfs -o size=1m,ro small /var/lib")
	s.Config().Exits(1).Says("read-only file system", "--remote-out-dir")
	s.Config("--check").Exits(3)
	s.Sh("mount -o remount,rw /var/lib; mkdir /var/lib/cdist; mount -o remount,nr_inodes=2 /var/lib")
	s.Config("--check").Exits(3)
	eventually(t, "the dry runs have cleaned up", func() bool { return !strings.Contains(s.Sh("ls /tmp"), "cdist") })
	s.work, s.Flags = "/run/cdist", []string{"--remote-out-dir", "/run/cdist"}
	s.converges()
}
