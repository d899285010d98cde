package targetfs

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cdist/internal/testhost"
	"cdist/internal/writepath"
	"cdist/remote"
)

func TestDigestsAgreeWithThePrograms(t *testing.T) {
	data := bytes.Repeat([]byte("\x00\xff any bytes \n"), 1500)
	for _, summer := range []string{"sha256sum", "sha1sum", "md5sum", "cksum", "awk"} {
		testhost.Need(t, summer)
		for _, size := range []int{0, 1, 255, 8193, len(data)} {
			command := exec.Command("/bin/sh", "-c", writepath.ForProbes()+"cdist_summer="+summer+"\ncdist_sum")
			command.Stdin = bytes.NewReader(data[:size])
			output, err := command.Output()
			if got, _ := sum(summer, Text(data[:size])); err != nil || !strings.HasPrefix(string(output), got+" ") {
				t.Errorf("%s of %d bytes: we compute %s, the target %s (%v)", summer, size, got, output, err)
			}
		}
	}
}

func localSession(t *testing.T) *remote.Session {
	dialer := remote.NewDialer()
	t.Cleanup(func() { dialer.Close() })
	session, err := dialer.Open(t.Context(), remote.Target{Host: "localhost", Local: true}, remote.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func TestFilesThatAreReadTogetherStayApart(t *testing.T) {
	testhost.Need(t, "busybox")
	busybox, _ := exec.LookPath("busybox")
	dir := t.TempDir()
	files := map[string]string{
		"empty": "", "newline": "\n", "open": "no end", "binary": "\x00\xff\r\n\n", "it's <==": "odd\n",
		"forged": "a\n\n==> " + dir + "/open <==\nb\n\n==> /." + dir + "/empty <==\n", "z": "last\n",
	}
	err := errors.Join(os.Mkdir(dir+"/bin", 0o700), os.Symlink(busybox, dir+"/bin/head"))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(dir+"/"+name, []byte(content), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	// A process's memory is a regular file whose start cannot be read.
	unreadable := fmt.Sprintf("/proc/%d/mem", os.Getpid())
	for _, programs := range []string{os.Getenv("PATH"), dir + "/bin:" + os.Getenv("PATH")} {
		t.Setenv("PATH", programs)
		for _, other := range []string{dir + "/missing", unreadable} {
			fs, places := New("", "", true), map[string]Place{}
			err := fs.Explore(t.Context(), localSession(t), func() (err error) {
				places[other], err = fs.Resolve(other, Bytes)
				for name := range files {
					place, unexplored := fs.Resolve(dir+"/"+name, Bytes)
					places[name], err = place, errors.Join(err, unexplored)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
			for name, want := range files {
				if got, err := places[name].Bytes(); err != nil || string(got) != want {
					t.Errorf("beside %s, %s holds %q (%v), not %q", other, name, got, err, want)
				}
			}
			if _, err := places[other].Bytes(); (err != nil) != (other == unreadable) {
				t.Errorf("reading %s: %v", other, err)
			}
		}
	}
}

// TestResolvesAsTheKernelDoes builds random webs of links, and compares.
func TestResolvesAsTheKernelDoes(t *testing.T) {
	session := localSession(t)
	paths := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"d", "f", "x", "y", ".", "..", "d/x"}), 1, 3),
		func(components []string) string { return strings.Join(components, "/") })
	for seed := range 25 {
		root := filepath.Join(t.TempDir(), "a/b/c")
		draws := rapid.SliceOfN(paths, 15, 15).Example(seed)
		if err := errors.Join(os.MkdirAll(root+"/d", 0o700), os.WriteFile(root+"/f", nil, 0o600),
			os.Symlink(draws[0], root+"/x"), os.Symlink(root+"/"+draws[1], root+"/y"), os.Symlink(draws[2], root+"/d/x")); err != nil {
			t.Fatal(err)
		}
		fs := New("", "", true)
		for _, name := range draws[3:] {
			name = root + "/" + name
			var place Place
			err := fs.Explore(t.Context(), session, func() (err error) { place, err = fs.Resolve(name, Follow); return err })
			_, statErr := os.Stat(name)
			want, _ := filepath.EvalSymlinks(name)
			if found := err == nil && place.Node.Kind != Missing; found != (statErr == nil) || found && place.Path != want {
				t.Errorf("links %q: %s gives %q (%v), but the kernel %q (%v)", draws[:3], name, place.Path, err, want, statErr)
			}
		}
	}
}

const bsdAnswer = "@system bsd sha256 022\nuid=0(root) gid=0(wheel) groups=0(wheel)\n/root" +
	"@at /@stat 41ed 0 0 20 512 99:2 / -> \n" +
	"@at /etc@stat a1ed 0 0 1 11 99:3 /etc -> private/etc\n" +
	"@at /etc/f@stat 81a4 0 0 1 3 99:6 /etc/f -> \n" +
	"@at /private@stat 41ed 0 0 2 512 99:4 /private -> \n" +
	"@at /private/etc@stat 41ed 0 0 2 512 99:5 /private/etc -> \n" +
	"@digests abc /etc/f\n@finished "

func takeAnswer(text string) (*FS, error) {
	fs := New("", "", true)
	r := &request{mark: "@", all: []string{"/", "/etc", "/etc/f"}, questions: questions{paths: map[string]Need{"/etc/f": Digest}}}
	return fs, fs.take(r, []byte(text))
}

func TestReadsBSDAnswer(t *testing.T) {
	fs, err := takeAnswer(bsdAnswer)
	if err != nil {
		t.Fatal(err)
	}
	place, err := fs.Resolve("/etc/f", Digest)
	if err != nil {
		t.Fatal(err)
	}
	if digest, _ := fs.Digest(place); place.Path != "/private/etc/f" || place.Node.Mode != 0o644 || digest != "abc" {
		t.Errorf("got %+v, %+v, %q", place, place.Node, digest)
	}
}

func TestRefusesAnswerThatIsCutShortOrForged(t *testing.T) {
	for _, text := range []string{"", bsdAnswer[:len(bsdAnswer)-10], strings.Replace(bsdAnswer, "sha256", "$(reboot)", 1)} {
		if _, err := takeAnswer(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(bsdAnswer)
	f.Add(bsdAnswer + "@heads ==> /dev/null <==\n\n==> /etc/f <==\nabc@whole ")
	f.Add(bsdAnswer + "@listing 7 lrwxrwxrwx 1 0 0 1 Jan 1 00:00 /l -> l\n@at /etc@names ../f/@output 0@passwd a:x:1")
	f.Fuzz(func(t *testing.T, text string) {
		fs, err := takeAnswer(text)
		if err != nil {
			return
		}
		if place, err := fs.Resolve("/etc/f", Follow); err == nil && place.Path != filepath.Clean(place.Path) {
			t.Errorf("resolved to %q", place.Path)
		}
	})
}
