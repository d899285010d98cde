package formats

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestMountsAreOrderedWithPaths(t *testing.T) {
	onBoth(t, func(s *e2e.Site) {
		s.Host.WriteFile("/etc/fstab", "")
		s.Converge("__file /srv/a/b/f", "__mount /srv/view --device /srv/a/b --type none --options bind,ro", "__directory /srv/a/b --mode 0710",
			"__mount /srv/a/b --device inner --type tmpfs", "__mount /srv/a --device outer --type tmpfs")
		s.PrintsWords("ls /srv/view; stat -c %a /srv/view; touch /srv/view/g 2>/dev/null || echo read-only", "f 710 read-only")
		s.PrintsWords("awk '!/^#/ { print $2 }' /etc/fstab", "/srv/a /srv/a/b /srv/view")
		s.Converge(absent("__directory /srv/a", "__mount /srv/a", "__mount /srv/a/b", "__directory /srv/view", "__mount /srv/view")...)
		s.Prints("cat /etc/fstab; ls -d /srv/a /srv/view 2>/dev/null || :", "")
	})
}

func TestFailedMountLeavesNoLine(t *testing.T) {
	onBoth(t, func(s *e2e.Site) {
		s.Host.WriteFile("/etc/fstab", "")
		for _, options := range []string{"defaults", "nofail"} {
			s.Manifest("__fstab /srv/later --device LABEL=x", "__mount /srv/m --device /dev/no-such-disk --type ext4 --options "+options)
			s.Config("--keep-going").Exits(1)
			s.PrintsWords("cut -f2 /etc/fstab; ls -d /srv/m 2>/dev/null || :", "/srv/later")
		}
		const call = "__mount /srv/m --type tmpfs --options "
		s.Converge(call + "nodev")
		before := s.Sh("cat /etc/fstab")
		s.Apply(call + "no-such-option").Exits(1).Contains("did not take the options")
		s.Apply("__mount /srv/m --type none --device /etc --options bind").Exits(1).Contains("mounted, not /etc")
		s.Prints("cat /etc/fstab", before)
	})
}

func TestLiveOptionsAreCompared(t *testing.T) {
	onBoth(t, func(s *e2e.Site) {
		const call, live = "__mount /srv/m --type tmpfs --options ", `awk '$2 == "/srv/m" { print $4 }' /proc/mounts`
		s.Converge(call + "nodev,noexec,size=1m,mode=0750")
		wanted := s.Sh(live)
		for _, drift := range []string{"exec", "ro", "nosuid", "noatime", "size=2m"} {
			s.Sh("mount -o remount," + drift + " /srv/m")
			s.Config("--check").Exits(3)
			s.Config().Exits(0)
			s.Prints(live, wanted)
		}
		s.Converge(call + "nodev,size=1m,mode=0750")
		s.Prints(live, strings.Replace(wanted, "noexec,", "", 1))
	})
}

func TestOptionsAtTheirDefaultAreCompared(t *testing.T) {
	onBoth(t, func(s *e2e.Site) {
		const call, live = "__mount /srv/m --device tmpfs --type tmpfs --options ", `awk '$2 == "/srv/m" { print $4 }' /proc/mounts`
		s.Host.WriteFile("/etc/fstab", "")
		s.Sh("mkdir -p /srv/m; mount -t tmpfs tmpfs /srv/m")
		s.Converge(call + "size=10m,mode=1777 --nofstab")
		e2e.Contains(t, s.Sh(live), "size=10240k")
		for _, options := range []string{"size=10m,mode=0700", "uid=nobody", "gid=1"} {
			s.Apply(call + options).Exits(1).Contains("did not take the options")
		}
		s.Prints("cat /etc/fstab", "")
		s.Converge(call + "nr_inodes=500,uid=0")
		e2e.Contains(t, s.Sh(live), "nr_inodes=500")
		s.Converge(call + "size=10%")
		wanted := s.Sh(live)
		s.Sh("mount -o remount,size=1m /srv/m")
		s.Converge(call + "size=10%")
		s.Prints(live, wanted)

		s.Sh("mkdir /srv/p; mount -t proc proc /srv/p")
		s.Converge("__mount /srv/p --device proc --type proc --options hidepid=2")
		s.Sh("grep -q '/srv/p .*hidepid=' /proc/mounts")
	})
}

func TestFindmntAcceptsTheOrder(t *testing.T) {
	testhost.Need(t, "findmnt")
	s := debian(t)
	points := []string{"/srv/a", "/srv/a/b", "/srv/a/b/c", "/srv/a/d", "/srv/ab", "/srv/ab/x y"}
	s.Sh("mkdir -p /srv/a/b/c /srv/a/d '/srv/ab/x y'")
	random := rand.New(rand.NewPCG(1, 2))
	var calls []string
	for file := range 20 {
		typed := ""
		for _, i := range random.Perm(len(points))[:random.IntN(len(points))] {
			typed += "tmpfs " + strings.ReplaceAll(points[i], " ", `\040`) + " tmpfs defaults 0 0\n"
		}
		s.Host.WriteFile(fmt.Sprint("/srv/fstab", file), typed)
		for _, i := range random.Perm(len(points)) {
			calls = append(calls, fmt.Sprintf("__fstab %d-%d --file /srv/fstab%[1]d --path '%[3]s' --device tmpfs --type tmpfs", file, i, points[i]))
		}
	}
	s.Converge(calls...)
	s.Sh(`for file in /srv/fstab*; do findmnt --verify -F "$file" >&2; done`)

	const typed = "UUID=\"0a\" /srv/a ext4\nUUID='0b' none swap sw\n/data/www /srv/ab none bind\n"
	s.Host.WriteFile("/srv/typed", typed)
	s.Converge("__fstab /srv/a --file /srv/typed --device UUID=0a", "__fstab s --file /srv/typed --type swap --device UUID=0b",
		"__fstab /data --file /srv/typed --device LABEL=data")
	s.PrintsWords("findmnt -F /srv/typed -no SOURCE", "UUID=\"0a\" UUID='0b' LABEL=data /data/www")
	e2e.Contains(t, s.Sh("LC_ALL=C findmnt --verify -F /srv/typed || :"), "source: UUID=0a", "source: UUID=0b")
}
