package filemapper

import (
	"fmt"
	"testing"

	"cdist/internal/testhost"
)

func fstabLaws() laws {
	return laws{
		use: "fstab",
		records: []string{
			"UUID=1  /      ext4  errors=remount-ro 0 1 # root", "/dev/a\t/srv/\text4", `//n/a\040b /mnt/a\040b cifs ro`, "/dev/s1 none swap sw 0 0", "/dev/s2 swap swap",
			"/dev/b /srv/M\xfcller xfs defaults 0", "/dev/c /srv ext4 noauto", `a\134040 /rootfs x`, "/dev/d /swap xfs", "#cdist:__mount/m\nnone /m tmpfs defaults 0 0\n#/cdist:__mount/m",
		},
		foreign: []string{"", "# M\xfcller", "#/dev/a /srv ext4", "/dev/a /srv", "/dev/a /srv ext4 a, b 0 0", "//n/a b /mnt cifs", "\x00"},
		wishes: []Wish{
			wish("srv", "device=/dev/a", "pass=2"), wish("mnt/a b", "device=x", "options=rw"), wish("s", "type=swap", "device=/dev/s2", "options=pri=1"),
			wish("r", "path=/", "device=LABEL=r"), wish("m", "device=tmpfs"),
		},
		fresh:     []Wish{wish("mnt", "device=/dev/n"), wish("s", "type=swap", "device=/swapfile")},
		withValue: func(id, value string) Wish { return wish(id, "device="+value) },
		numbered: func(n int) (string, Wish) {
			return fmt.Sprintf("/dev/a /mnt/%d ext4", n), wish(fmt.Sprint("mnt/", n), "device=/dev/b")
		},
	}
}

func mountLaws() laws {
	l := fstabLaws()
	l.use = "mount"
	l.wishes = []Wish{wish("srv", "device=/dev/a", "pass=2"), wish("m", "path=/other", "type=tmpfs"), wish("m", "device=x", "nofstab"), wish("srv")}
	l.fresh = l.fresh[:1]
	return l
}

func TestFstabLaws(t *testing.T)  { fstabLaws().test(t) }
func FuzzFstab(f *testing.F)      { fstabLaws().fuzz(f) }
func BenchmarkFstab(b *testing.B) { fstabLaws().benchmark(b) }
func TestMountLaws(t *testing.T)  { mountLaws().test(t) }
func FuzzMount(f *testing.F)      { mountLaws().fuzz(f) }
func BenchmarkMount(b *testing.B) { mountLaws().benchmark(b) }

func TestFstab(t *testing.T) {
	const spaced, swap = "//n/a\\040b\t/mnt/a\\040b\tauto\tdefaults\t0\t0\n", "/dev/s1 none swap sw 0 0\n"
	runExamples(t, "fstab", []example{
		{name: "escapes", wish: wish("mnt/a b", "device=//n/a b"), after: spaced, says: "added"},
		{name: "short line grows", before: "/dev/a /a  ext4 # c\n", wish: wish("a", "pass=2"), after: "/dev/a /a  ext4  defaults  0  2 # c\n", says: "updated"},
		{name: "one swap goes", before: swap + "/dev/s2 swap swap\n", wish: absent(wish("none", "device=/dev/s2")), after: swap, says: "removed"},
		{name: "no device", wish: wish("a", "type=xfs"), refused: "--device"},
		{name: "which swap", wish: absent(wish("swap")), refused: "--device"},
		{name: "blank after comma", wish: wish("a", "device=x", "options=a, b"), refused: "--options"},
	})
}

func TestMount(t *testing.T) {
	marked := func(line string) string { return "#cdist:__mount/a\n" + line + "\n#/cdist:__mount/a\n" }
	const manual = "/dev/m /a ext4 ro 0 0\n"
	own := marked("/dev/a /a auto defaults 0 0")
	runExamples(t, "mount", []example{
		{name: "adds as cdist 7 does", wish: wish("a", "device=/dev/a"), after: own},
		{name: "left by cdist 7", before: manual + own, wish: wish("a", "device=/dev/a"), after: unchanged},
		{name: "moves", before: own, wish: wish("a", "device=/dev/a", "path=/b"), after: marked("/dev/a /b auto defaults 0 0")},
		{name: "adopts", before: manual, wish: wish("a", "device=/dev/m", "options=rw"), after: "/dev/m /a ext4 rw 0 0\n"},
		{name: "only mounts", before: manual, wish: wish("a", "device=none", "type=auto", "options=defaults"), after: unchanged},
		{name: "absent spares manual lines", before: manual + own, wish: absent(wish("a")), after: manual},
		{name: "absent settles", before: manual + own, wish: absent(wish("a", "device=/dev/m")), after: ""},
		{name: "nofstab", wish: wish("a", "nofstab"), after: unchanged},
		{name: "no end marker", before: "#cdist:__mount/a\n" + manual, wish: wish("a"), refused: "/etc/f:1:"},
	})
}

func TestFstabSuitsFindmnt(t *testing.T) {
	testhost.Need(t, "findmnt")
	output := programReads(t, "fstab", "tmpfs /tmp tmpfs", `findmnt -F "$1" -nP -o SOURCE,TARGET,OPTIONS,PASSNO`,
		wish("mnt/a b", "device=#x y"), wish("tmp", "pass=2"))
	wantLines(t, output, `SOURCE="#x y" TARGET="/mnt/a b" OPTIONS="defaults" PASSNO="0"`, `SOURCE="tmpfs" TARGET="/tmp" OPTIONS="defaults" PASSNO="2"`)
	output = programReads(t, "fstab", "tmpfs /usr/lib tmpfs", `LC_ALL=C findmnt --verify -F "$1"`, wish("usr", "device=tmpfs", "type=tmpfs"))
	wantLines(t, output, "Success, no errors or warnings detected")
}
