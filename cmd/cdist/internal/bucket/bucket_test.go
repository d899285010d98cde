package bucket

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cdist/internal/shell"
	"cdist/internal/targetfs"
	"cdist/remote"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func workDir(t *testing.T) string {
	dir := t.TempDir()
	check(os.Mkdir(dir+"/payload", 0o700))
	return dir
}

func newBucket(t *testing.T) (b Bucket, dir string) {
	dialer := remote.NewDialer()
	session := must(dialer.Open(t.Context(), must(remote.ParseTarget("@local")), remote.Options{}))
	t.Cleanup(func() { session.Close(); dialer.Close() })
	return Bucket{Session: session, WorkDir: workDir(t), StateDir: t.TempDir()}, must(filepath.EvalSymlinks(t.TempDir()))
}

// replace writes a file through the write path, or removes it if text is empty.
func replace(t *testing.T, b Bucket, name, text string) error {
	fs := targetfs.New(b.WorkDir, b.StateDir, false)
	script, old := fs.NewScript(), targetfs.Old{Place: must(b.resolve(t.Context(), fs, name, 0))}
	script.Expect(old)
	if text == "" {
		script.Remove(old, false)
	} else {
		check(script.Write(old, targetfs.Write{Content: targetfs.Text([]byte(text)), Attributes: targetfs.Attributes{Mode: "0600"}}))
	}
	code := script.Code()
	_, err := b.run(t.Context(), remote.Command{Code: fmt.Sprintf("cdist_work=%s cdist_state=%s\n%s%s", shell.Quote(b.WorkDir), shell.Quote(b.StateDir), code.Library, code.Shell)})
	return err
}

func TestRestoresDeletedFileWithItsMode(t *testing.T) {
	b, dir := newBucket(t)
	name := dir + "/odd\n 'name\\\n"
	check(os.WriteFile(name, []byte("precious\x00"), 0o600))
	check(os.Chmod(name, 0o751))
	check(replace(t, b, name, ""))

	all := must(b.List(t.Context(), ""))
	if len(all) != 1 || all[0].Path != name || all[0].Size != 9 || all[0].Mode != 0o751 {
		t.Fatalf("versions: %+v", all)
	}
	var shown bytes.Buffer
	check(b.Show(t.Context(), all[0], &shown))
	check(b.Restore(t.Context(), all[0]))
	if got := string(must(os.ReadFile(name))); got != "precious\x00" || shown.String() != got || must(os.Stat(name)).Mode() != 0o751 {
		t.Errorf("restored %q with mode %v, shown %q", got, must(os.Stat(name)).Mode(), &shown)
	}
	if mode := must(os.Stat(b.StateDir + "/bucket")).Mode().Perm(); mode != 0o700 {
		t.Errorf("the bucket has mode %v", mode)
	}
}

func TestKeepsTenVersionsAndRestoresTheOldest(t *testing.T) {
	b, dir := newBucket(t)
	for i := range 13 {
		check(replace(t, b, dir+"/f", fmt.Sprint("text ", i+1)))
	}
	check(os.Symlink("f", dir+"/alias"))
	versions := must(b.List(t.Context(), dir+"/alias"))
	if len(versions) != 10 || versions[0].Number != 3 {
		t.Fatalf("versions: %+v", versions)
	}
	check(b.Restore(t.Context(), must(b.Find(t.Context(), dir+"/f", 3))))
	var shown bytes.Buffer
	check(b.Show(t.Context(), must(b.Find(t.Context(), dir+"/f", 0)), &shown))
	if got := string(must(os.ReadFile(dir + "/f"))); got != "text 3" || shown.String() != "text 13" {
		t.Errorf("the file holds %q and the newest backup %q", got, &shown)
	}
	if _, err := b.Find(t.Context(), dir+"/f", 1); err == nil || !strings.Contains(err.Error(), "4 to 13") {
		t.Errorf("a dropped version gives %v", err)
	}
}

func TestDropsPathsAfterAYear(t *testing.T) {
	b, dir := newBucket(t)
	for _, name := range []string{dir + "/old", dir + "/new"} {
		check(os.WriteFile(name, nil, 0o600))
	}
	check(replace(t, b, dir+"/old", "x"))
	then := time.Now().AddDate(-2, 0, 0)
	check(os.Chtimes(b.StateDir+"/bucket/"+targetfs.BucketKey(dir+"/old"), then, then))
	b.WorkDir = workDir(t)
	check(replace(t, b, dir+"/new", "x"))
	if all := must(b.List(t.Context(), "")); len(all) != 1 || all[0].Path != dir+"/new" {
		t.Errorf("versions: %+v", all)
	}
}

func TestRefusesNewerFormat(t *testing.T) {
	b, dir := newBucket(t)
	check(os.Mkdir(b.StateDir+"/bucket", 0o700))
	check(os.WriteFile(b.StateDir+"/bucket/format", []byte("2\n"), 0o600))
	check(os.WriteFile(dir+"/f", []byte("old"), 0o600))
	_, listErr := b.List(t.Context(), "")
	for _, err := range []error{listErr, replace(t, b, dir+"/f", "new")} {
		if err == nil || !strings.Contains(err.Error(), "upgrade cdist") {
			t.Errorf("got %v", err)
		}
	}
	if got := string(must(os.ReadFile(dir + "/f"))); got != "old" {
		t.Errorf("the file holds %q", got)
	}
}
