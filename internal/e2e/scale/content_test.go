package scale

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/shell"
	"cdist/internal/testhost"
)

func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return string(content)
}

// newTappedSite also returns a function that gives what the target has sent
// since the last call. Without SFTP, that is everything.
func newTappedSite(t *testing.T) (*site, func() string) {
	dir := t.TempDir()
	login, tap := filepath.Join(dir, "login"), filepath.Join(dir, "tap")
	e2e.WriteFile(t, login, "#!/bin/sh\n"+`/bin/sh "$@" | tee -a `+shell.Quote(tap)+"\n")
	e2e.Must(t, os.Chmod(login, 0o755))
	return newSite(t, testhost.ServerOptions{LoginShell: login, NoSFTP: true}), func() string {
		sent := e2e.ReadFile(t, tap)
		e2e.Must(t, os.Remove(tap))
		return sent
	}
}

func TestUnchangedLargeFileStaysWhereItIs(t *testing.T) {
	t.Parallel()
	const size, allowance = 16 << 20, 1 << 20
	s, replies := newTappedSite(t)
	content := noise(size)
	e2e.WriteFile(t, s.Dir+"/files/image", content)
	s.Manifest(`__file "$T/image" --source "$__files/image"`)
	s.apply()
	if e2e.ReadFile(t, s.target+"/image") != content {
		t.Fatal("the file did not arrive whole")
	}

	replies()
	s.Server.CutAfter(allowance) // which fails a run that sends more
	s.applyConverged()
	if fetched := len(replies()); fetched > allowance {
		t.Errorf("the target sent %d bytes", fetched)
	}
}

func TestChangeThatKeepsSizeAndTimeIsFound(t *testing.T) {
	t.Parallel()
	s := newSite(t, testhost.ServerOptions{})
	e2e.WriteFile(t, s.Dir+"/files/large", noise(4<<20))
	s.Manifest(`
echo 'small content' | __file "$T/small" --source -
__file "$T/large" --source "$__files/large"
__key_value port --file "$T/edited" --delimiter = --value 8080`)
	s.apply()
	s.applyConverged()

	for _, path := range []string{s.target + "/small", s.target + "/large", s.target + "/edited"} {
		want := e2e.ReadFile(t, path)
		tamper(t, path)
		if run := s.apply(); run.Changed != 1 || e2e.ReadFile(t, path) != want {
			t.Errorf("%s was not repaired; %d objects changed", path, run.Changed)
		}
	}
	tamper(t, s.Dir+"/files/large")
	if s.apply(); e2e.ReadFile(t, s.target+"/large") != e2e.ReadFile(t, s.Dir+"/files/large") {
		t.Error("the changed source was not sent")
	}
}

// tamper flips a bit in place, and puts the time back.
func tamper(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	e2e.Must(t, err)
	content := []byte(e2e.ReadFile(t, path))
	content[len(content)-2] ^= 1
	e2e.WriteFile(t, path, string(content))
	e2e.Must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// A comment in each file counts its reads in the target's replies, and the
// bucket counts its writes, since each leaves a backup.
func TestEachFileIsReadOnceAndWrittenOnce(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	const files, recordsEach = 20, 250
	s, replies := newTappedSite(t)
	s.Manifest(fmt.Sprintf(`
n=0
while [ $((n += 1)) -le %d ]; do
	__key_value "key$n" --file "$T/$((n %% %d)).conf" --delimiter = --value "$n"
done`, files*recordsEach, files))
	path := func(file int) string { return fmt.Sprintf("%s/%d.conf", s.target, file) }
	comment := func(file int) string { return fmt.Sprintf("# This is file %d.", file) }
	for file := range files {
		e2e.WriteFile(t, path(file), comment(file)+"\n")
	}

	if run := s.apply(); run.Changed != files*recordsEach || run.Scripts != 1 {
		t.Errorf("%d objects changed in %d scripts", run.Changed, run.Scripts)
	}
	sent := replies()
	backups := s.Cdist("bucket", "list", s.Name, "-r", s.Base+"/work").Exits(0).Stdout.String()
	for file := range files {
		if reads := strings.Count(sent, comment(file)); reads != 1 {
			t.Errorf("%s was read %d times", path(file), reads)
		}
		if writes := strings.Count(backups, path(file)); writes != 1 {
			t.Errorf("%s was written %d times", path(file), writes)
		}
		if records := strings.Count(e2e.ReadFile(t, path(file)), "="); records != recordsEach {
			t.Errorf("%s has %d records, want %d", path(file), records, recordsEach)
		}
	}
}
