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
	p.t.Helper()
	for pages := 0; !p.t.Failed(); pages = growth(pages) {
		p.reset()
		limit(pages)
		r := p.start()
		status := r.wait()
		p.t.Logf("with %d pages: %s", pages, r.output())
		p.awaitUnlocked()
		p.oldOrNew()
		free()
		p.completes()
		if status == 0 && pages > 0 {
			return
		}
		r.exits(1).says(saysFull)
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
	for name, start := range map[string]func(*testing.T, testhost.HostOptions) *scene{"Debian": onDebian, "BusyBox": onBusyBox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t, testhost.HostOptions{}).wholeProduct()
			p.onTarget("mkdir -p /var/lib; mount -t tmpfs -o size=16m small /var/lib")
			withRoom(p, func(pages int) { p.onTarget(fill("/var/lib", pages)) }, func() { p.onTarget("rm /var/lib/ballast") }, steeply)
		})
	}
}

func TestTargetsWorkDiskRunsOutOfInodes(t *testing.T) {
	t.Parallel()
	p := onDebian(t, testhost.HostOptions{}).wholeProduct()
	p.onTarget("mount -t tmpfs -o nr_inodes=1000 small /var/lib")
	withRoom(p, func(inodes int) {
		p.onTarget(fmt.Sprintf("rm -rf /var/lib/*; mount -o remount,nr_inodes=%d /var/lib", inodes+1))
	},
		func() { p.onTarget("mount -o remount,nr_inodes=1000 /var/lib") }, func(inodes int) int { return inodes + 10 })
}

func TestControllersDiskFills(t *testing.T) {
	t.Parallel()
	p := onDebian(t, testhost.HostOptions{}).wholeProduct()
	state := p.base + "/home/.cdist"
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
	state, tmp := s.base+"/home/.cdist", s.base+"/tmp"
	s.onController("for dir in " + state + " " + tmp + "; do mkdir -p $dir; mount -t tmpfs -o size=16m small $dir; done")
	s.manifest("echo old | __file $T/file --source -")
	s.apply()
	s.manifest("echo new | __file $T/file --source -")
	s.onController("mount -o remount,ro " + state)
	s.refuse().says(saysReadOnly, "on the controller")
	s.onController("mount -o remount,rw " + state + "; rm -r " + state + "/*; " + fill(state, 0))
	s.refuse().says(saysFull, "on the controller")
	s.onController("rm " + state + "/ballast; " + fill(tmp, 0))
	s.refuse().says(saysFull, "on the controller", "TMPDIR")
	s.has("$T/file", "old\n")

	// A TMPDIR that is read-only is passed over.
	s.onController("mount -o remount,ro " + tmp)
	s.converges()
	s.has("$T/file", "new\n")
}

func TestCodeFillsTheDiskThatTakesItsOutput(t *testing.T) {
	t.Parallel()
	s := onDebian(t, testhost.HostOptions{})
	s.onTarget("mount -t tmpfs -o size=1m small /var/lib")
	s.code("__fill", "cat /dev/zero >/var/lib/ballast")
	s.manifest("__fill one")
	s.refuse().says(saysFull)
	s.tidy()
}

func TestFileCannotBeWritten(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 20<<10)
	for name, start := range map[string]func(*testing.T, testhost.HostOptions) *scene{"Debian": onDebian, "BusyBox": onBusyBox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, testhost.HostOptions{})
			s.onTarget("mkdir -p /var/lib/cdist.state/bucket; mount -t tmpfs -o size=1m small $T; mount -t tmpfs -o size=1m small /var/lib/cdist.state/bucket")
			s.site("files/large", strings.Repeat(long, 15))
			s.manifest("echo new | __file $T/small --source -", "__file $T/large --source $S/files/large",
				"__line long --file $T/edited --line "+long, "__line linked --file $T/linked --line "+long)
			for _, fault := range []struct{ cause, cure, says string }{
				{fill("$T", 0), "rm $T/ballast", saysFull},
				{"mount -o remount,ro $T", "mount -o remount,rw $T", saysReadOnly},
				{fill("/var/lib/cdist.state/bucket", 0), "rm /var/lib/cdist.state/bucket/ballast", "cannot back up.*full"},
				{"mount -o remount,ro /var/lib/cdist.state/bucket", "mount -o remount,rw /var/lib/cdist.state/bucket", "cannot back up.*" + saysReadOnly},
			} {
				s.onTarget("cd $T; rm -f *; for file in small large edited linked; do echo old >$file; done; ln linked twin")
				s.onTarget(fault.cause)
				r := s.refuse("--keep-going", "--json").says(`(?s)((` + fault.says + `).*){4}`)
				s.reports(r, "__file$T/small", "failed", "__file$T/large", "failed", "__line/long", "failed", "__line/linked", "failed")
				s.awaitUnlocked()
				s.onTarget(fault.cure)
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
	s.onTarget("mount -t tmpfs -o size=1m small $T; echo old >$T/file; ln $T/file $T/twin; " + fill("$T", 15))
	s.site("files/new", strings.Repeat("x", 40<<10))
	s.manifest("__file $T/file --source $S/files/new")
	s.refuse().says(saysFull)
	s.has("$T/twin", "old\n")
	s.onTarget("rm $T/ballast")
	s.converges()
	s.has("$T/twin", strings.Repeat("x", 40<<10)+"\n")
}

// The target's cat is replaced by one that loses power in the middle of the write.
func TestTargetDiesDuringAWriteInPlace(t *testing.T) {
	t.Parallel()
	s := onDebian(t, testhost.HostOptions{})
	s.onTarget("echo old >$T/file; ln $T/file $T/twin")
	s.box.WriteFile("/usr/local/bin/cat", "#!/bin/sh\n[ \"$1\" = ./new ] || exec /bin/cat \"$@\"\nrm \"$0\"; head -c 6 ./new; kill -s KILL 0\n")
	s.onTarget("chmod +x /usr/local/bin/cat")
	s.manifest("__line new --file $T/file --line 'a new line'")
	s.refuse().says("outcome is unknown")
	s.has("$T/file", "old\na ")
	s.cdist("bucket", "show", s.host, "$T/file").exits(0).says(`^old\n$`)
	s.converges()
	s.has("$T/twin", "old\na new line\n")
	s.holds("$T", "file", "twin")
}

func TestUnusableWorkDirectory(t *testing.T) {
	t.Parallel()
	s := onDebian(t, testhost.HostOptions{})
	s.manifest("__file $T/file")
	s.onTarget("mount -t tmpfs -o size=1m,ro small /var/lib")
	s.refuse().says("read-only file system", "--remote-out-dir")
	s.start("--check").exits(3)
	s.onTarget("mount -o remount,rw /var/lib; mkdir /var/lib/cdist; mount -o remount,nr_inodes=2 /var/lib")
	s.start("--check").exits(3)
	eventually(t, "the dry runs have cleaned up", func() bool { return !strings.Contains(s.onTarget("ls /tmp"), "cdist") })
	s.work, s.flags = "/run/cdist", []string{"--remote-out-dir", "/run/cdist"}
	s.converges()
}
