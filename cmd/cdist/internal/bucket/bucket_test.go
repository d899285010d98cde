package bucket

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cdist/internal/e2e"
	"cdist/internal/shell"
	"cdist/internal/targetfs"
	"cdist/internal/testhost"
	"cdist/remote"
)

func workDir(t *testing.T) string {
	dir := t.TempDir()
	testhost.Must(t, os.Mkdir(dir+"/payload", 0o700))
	return dir
}

func newBucket(t *testing.T) (b Bucket, dir string) {
	dialer := remote.NewDialer()
	session, err := dialer.Open(t.Context(), remote.Target{Local: true}, remote.Options{})
	testhost.Must(t, err)
	t.Cleanup(func() { session.Close(); dialer.Close() })
	dir, err = filepath.EvalSymlinks(t.TempDir())
	testhost.Must(t, err)
	return Bucket{Session: session, WorkDir: workDir(t), StateDir: t.TempDir()}, dir
}

func list(t *testing.T, b Bucket, path string) []Version {
	versions, err := b.List(t.Context(), path)
	testhost.Must(t, err)
	return versions
}

func find(t *testing.T, b Bucket, path string, number int) Version {
	version, err := b.Find(t.Context(), path, number)
	testhost.Must(t, err)
	return version
}

func modeOf(t *testing.T, path string) os.FileMode {
	info, err := os.Stat(path)
	testhost.Must(t, err)
	return info.Mode()
}

// replace writes a file through the write path, or removes it if text is empty.
func replace(t *testing.T, b Bucket, name, text string) error {
	fs := targetfs.New(b.WorkDir, b.StateDir, false)
	place, err := b.resolve(t.Context(), fs, name, 0)
	testhost.Must(t, err)
	script, old := fs.NewScript(), targetfs.Old{Place: place}
	script.Expect(old)
	if text == "" {
		script.Remove(old, false)
	} else {
		testhost.Must(t, script.Write(old, targetfs.Write{Content: targetfs.Text([]byte(text)), Attributes: targetfs.Attributes{Mode: "0600"}}))
	}
	code := script.Code()
	_, err = b.run(t.Context(), remote.Command{Code: fmt.Sprintf("cdist_work=%s cdist_state=%s\n%s%s", shell.Quote(b.WorkDir), shell.Quote(b.StateDir), code.Library, code.Shell)})
	return err
}

func TestRestoresDeletedFileWithItsMode(t *testing.T) {
	b, dir := newBucket(t)
	name := dir + "/odd\n 'name\\\n"
	testhost.Must(t, os.WriteFile(name, []byte("precious\x00"), 0o600))
	testhost.Must(t, os.Chmod(name, 0o751))
	testhost.Must(t, replace(t, b, name, ""))

	all := list(t, b, "")
	if len(all) != 1 || all[0].Path != name || all[0].Size != 9 || all[0].Mode != 0o751 {
		t.Fatalf("versions: %+v", all)
	}
	var shown bytes.Buffer
	testhost.Must(t, b.Show(t.Context(), all[0], &shown))
	testhost.Must(t, b.Restore(t.Context(), all[0]))
	if got := e2e.ReadFile(t, name); got != "precious\x00" || shown.String() != got || modeOf(t, name) != 0o751 {
		t.Errorf("restored %q with mode %v, shown %q", got, modeOf(t, name), &shown)
	}
	if mode := modeOf(t, b.StateDir+"/bucket").Perm(); mode != 0o700 {
		t.Errorf("the bucket has mode %v", mode)
	}
}

func TestKeepsTenVersionsAndRestoresTheOldest(t *testing.T) {
	b, dir := newBucket(t)
	for i := range 13 {
		testhost.Must(t, replace(t, b, dir+"/f", fmt.Sprint("text ", i+1)))
	}
	testhost.Must(t, os.Symlink("f", dir+"/alias"))
	versions := list(t, b, dir+"/alias")
	if len(versions) != 10 || versions[0].Number != 3 {
		t.Fatalf("versions: %+v", versions)
	}
	testhost.Must(t, b.Restore(t.Context(), find(t, b, dir+"/f", 3)))
	var shown bytes.Buffer
	testhost.Must(t, b.Show(t.Context(), find(t, b, dir+"/f", 0), &shown))
	if got := e2e.ReadFile(t, dir+"/f"); got != "text 3" || shown.String() != "text 13" {
		t.Errorf("the file holds %q and the newest backup %q", got, &shown)
	}
	if _, err := b.Find(t.Context(), dir+"/f", 1); err == nil || !strings.Contains(err.Error(), "4 to 13") {
		t.Errorf("a dropped version gives %v", err)
	}
}

func TestDropsPathsAfterAYear(t *testing.T) {
	b, dir := newBucket(t)
	for _, name := range []string{dir + "/old", dir + "/new"} {
		testhost.Must(t, os.WriteFile(name, nil, 0o600))
	}
	testhost.Must(t, replace(t, b, dir+"/old", "x"))
	then := time.Now().AddDate(-2, 0, 0)
	testhost.Must(t, os.Chtimes(b.StateDir+"/bucket/"+targetfs.BucketKey(dir+"/old"), then, then))
	b.WorkDir = workDir(t)
	testhost.Must(t, replace(t, b, dir+"/new", "x"))
	if all := list(t, b, ""); len(all) != 1 || all[0].Path != dir+"/new" {
		t.Errorf("versions: %+v", all)
	}
}

func TestRefusesNewerFormat(t *testing.T) {
	b, dir := newBucket(t)
	testhost.Must(t, os.Mkdir(b.StateDir+"/bucket", 0o700))
	testhost.Must(t, os.WriteFile(b.StateDir+"/bucket/format", []byte("2\n"), 0o600))
	testhost.Must(t, os.WriteFile(dir+"/f", []byte("old"), 0o600))
	_, listErr := b.List(t.Context(), "")
	for _, err := range []error{listErr, replace(t, b, dir+"/f", "new")} {
		if err == nil || !strings.Contains(err.Error(), "upgrade cdist") {
			t.Errorf("got %v", err)
		}
	}
	if got := e2e.ReadFile(t, dir+"/f"); got != "old" {
		t.Errorf("the file holds %q", got)
	}
}
