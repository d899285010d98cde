package lazydir

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cdist/internal/rawfile"
)

type failer interface{ Fatal(...any) }

func must(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// listing gives the mode and content of all below root.
func listing(t failer, root string) map[string]string {
	found := map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		content, _ := os.ReadFile(path)
		found[path[len(root):]] = fmt.Sprintf("%v %q", info.Mode(), content)
		return err
	}))
	return found
}

// run makes random changes to a tree, and the same at once to a plain directory.
func run(t *rapid.T, tree *Tree, plain string) {
	dirs := map[string]*Dir{}
	for range rapid.IntRange(0, 30).Draw(t, "changes") {
		id := rapid.SampledFrom([]string{"a/.m", "a/b/.m", "a/b/c/.m", "d/.m"}).Draw(t, "dir")
		name := rapid.SampledFrom([]string{"f", "g", "sub/f", "sub/g"}).Draw(t, "file")
		text := rapid.SampledFrom([]string{"", "x", "y", strings.Repeat("long", largestCompared)}).Draw(t, "text")
		d, copied := dirs[id], filepath.Join(plain, id)
		if d == nil {
			d = tree.Dir(id)
			dirs[id] = d
			must(t, rawfile.MakeDirs(copied))
		}
		switch rapid.IntRange(0, 9).Draw(t, "change") {
		case 0:
			d.Clear()
			must(t, os.RemoveAll(copied))
			must(t, rawfile.MakeDirs(copied))
		case 1:
			d.Delete(func(top string) bool { return top == "sub" })
			must(t, os.RemoveAll(copied+"/sub"))
		case 2:
			d.Append(name, text)
			must(t, rawfile.WritePrivate(copied+"/"+name, []byte(text+"\n"), os.O_APPEND))
		case 3:
			d.Mkdir("sub")
			must(t, rawfile.MakeDirs(copied+"/sub"))
		case 4:
			d.FlushSoon()
		case 5: // a script's own file
			must(t, d.Flush())
			must(t, os.WriteFile(d.Path("own"), []byte(text), 0o700))
			must(t, os.WriteFile(copied+"/own", []byte(text), 0o700))
		case 6:
			delete(dirs, id)
			must(t, d.Remove())
			must(t, New(plain, "").remove(copied))
		default:
			d.Write(name, []byte(text))
			must(t, rawfile.WritePrivate(copied+"/"+name, []byte(text), os.O_TRUNC))
		}
	}
	must(t, tree.Flush())
	tree.Wait()
}

func TestTreeEqualsPlainWrites(t *testing.T) {
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		earlier := ""
		for range 3 {
			root, err := os.MkdirTemp(scratch, "")
			must(t, err)
			must(t, os.Mkdir(root+".plain", 0o700))
			run(t, New(root, earlier), root+".plain")
			if got, want := listing(t, root), listing(t, root+".plain"); !maps.Equal(got, want) {
				t.Fatalf("got %.60v, want %.60v", got, want)
			}
			earlier = root
		}
	})
}

func writeOne(t *testing.T, earlier string) (root string) {
	root = t.TempDir()
	tree := New(root, earlier)
	tree.Dir("a/b/.m").Write("sub/f", []byte("wanted"))
	must(t, tree.Flush())
	tree.Wait()
	return root
}

func TestEqualFileIsKept(t *testing.T) {
	earlier := writeOne(t, "")
	// While it is open, no new file can have its number.
	before, err := os.Open(earlier + "/a/b/.m/sub/f")
	must(t, err)
	defer before.Close()
	old, err := before.Stat()
	must(t, err)
	if now, err := os.Stat(writeOne(t, earlier) + "/a/b/.m/sub/f"); err != nil || !os.SameFile(old, now) {
		t.Errorf("the file was written anew (%v)", err)
	}
}

func TestEarlierTreeIsNotBelieved(t *testing.T) {
	linkOut := func(path, outside string) error {
		must(t, os.Rename(path, outside+"/moved"))
		return os.Symlink(outside+"/moved", path)
	}
	for name, spoil := range map[string]func(root, outside string) error{
		"same size":        func(r, _ string) error { return os.WriteFile(r+"/a/b/.m/sub/f", []byte("wrong!"), 0) },
		"file's mode":      func(r, _ string) error { return os.Chmod(r+"/a/b/.m/sub/f", 0o644) },
		"directory's mode": func(r, _ string) error { return os.Chmod(r+"/a/b/.m", 0o755) },
		"hard link":        func(r, out string) error { return os.Link(r+"/a/b/.m/sub/f", out+"/f") },
		"sibling":          func(r, _ string) error { return os.Mkdir(r+"/a/b/gone", 0o700) },
		"linked file":      func(r, out string) error { return linkOut(r+"/a/b/.m/sub/f", out) },
		"linked directory": func(r, out string) error { return linkOut(r+"/a/b/.m", out) },
		"linked parent":    func(r, out string) error { return linkOut(r+"/a", out) },
	} {
		t.Run(name, func(t *testing.T) {
			earlier, outside := writeOne(t, ""), t.TempDir()
			want := listing(t, earlier)
			must(t, spoil(earlier, outside))
			before := listing(t, outside)
			root := writeOne(t, earlier)
			if got := listing(t, root); !maps.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			must(t, os.WriteFile(root+"/a/b/.m/sub/f", nil, 0))
			if after := listing(t, outside); !maps.Equal(before, after) {
				t.Errorf("files outside the tree went from %v to %v", before, after)
			}
		})
	}
}

func TestErrorInTheBackgroundIsKept(t *testing.T) {
	tree := New(t.TempDir(), "")
	d := tree.Dir(".m")
	d.Link("f", "/missing")
	d.FlushSoon()
	if tree.Wait(); tree.Flush() == nil {
		t.Error("Flush has lost the error")
	}
}
