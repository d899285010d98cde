package scale

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/shell"
	"cdist/internal/testhost"
)

func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return string(content)
}

// newTappedWorld also returns a function that gives what the target has sent
// since the last call. Without SFTP, that is everything.
func newTappedWorld(t *testing.T) (*world, func() string) {
	dir := t.TempDir()
	login, tap := filepath.Join(dir, "login"), filepath.Join(dir, "tap")
	write(t, login+".text", "#!/bin/sh\n"+`/bin/sh "$@" | tee -a `+shell.Quote(tap)+"\n")
	// Written by a child: another test's fork could hold our descriptor, and make the program busy.
	output(t, exec.Command("install", "-m", "755", login+".text", login))
	return newWorld(t, testhost.ServerOptions{LoginShell: login, NoSFTP: true}), func() string {
		sent := read(t, tap)
		must(t, os.Remove(tap))
		return sent
	}
}

func TestUnchangedLargeFileStaysWhereItIs(t *testing.T) {
	t.Parallel()
	const size, allowance = 16 << 20, 1 << 20
	w, replies := newTappedWorld(t)
	content := noise(size)
	write(t, w.site+"/files/image", content)
	w.define(map[string]string{"manifest/init": `__file "$T/image" --source "$__files/image"`})
	w.apply()
	if read(t, w.target+"/image") != content {
		t.Fatal("the file did not arrive whole")
	}

	replies()
	w.server.CutAfter(allowance) // which fails a run that sends more
	w.applyConverged()
	if fetched := len(replies()); fetched > allowance {
		t.Errorf("the target sent %d bytes", fetched)
	}
}

func TestChangeThatKeepsSizeAndTimeIsFound(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testhost.ServerOptions{})
	write(t, w.site+"/files/large", noise(4<<20))
	w.define(map[string]string{"manifest/init": `
echo 'small content' | __file "$T/small" --source -
__file "$T/large" --source "$__files/large"
__key_value port --file "$T/edited" --delimiter = --value 8080`})
	w.apply()
	w.applyConverged()

	for _, path := range []string{w.target + "/small", w.target + "/large", w.target + "/edited"} {
		want := read(t, path)
		tamper(t, path)
		if run := w.apply(); run.Changed != 1 || read(t, path) != want {
			t.Errorf("%s was not repaired; %d objects changed", path, run.Changed)
		}
	}
	tamper(t, w.site+"/files/large")
	if w.apply(); read(t, w.target+"/large") != read(t, w.site+"/files/large") {
		t.Error("the changed source was not sent")
	}
}

// tamper flips a bit in place, and puts the time back.
func tamper(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	content := []byte(read(t, path))
	content[len(content)-2] ^= 1
	write(t, path, string(content))
	must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// A comment in each file counts its reads in the target's replies, and the
// bucket counts its writes, since each leaves a backup.
func TestEachFileIsReadOnceAndWrittenOnce(t *testing.T) {
	t.Parallel()
	const files, recordsEach = 20, 250
	w, replies := newTappedWorld(t)
	w.define(map[string]string{"manifest/init": fmt.Sprintf(`
n=0
while [ $((n += 1)) -le %d ]; do
	__key_value "key$n" --file "$T/$((n %% %d)).conf" --delimiter = --value "$n"
done`, files*recordsEach, files)})
	path := func(file int) string { return fmt.Sprintf("%s/%d.conf", w.target, file) }
	comment := func(file int) string { return fmt.Sprintf("# This is file %d.", file) }
	for file := range files {
		write(t, path(file), comment(file)+"\n")
	}

	if run := w.apply(); run.Changed != files*recordsEach || run.Scripts != 1 {
		t.Errorf("%d objects changed in %d scripts", run.Changed, run.Scripts)
	}
	sent := replies()
	backups := w.cdist("bucket", "list", hostName)
	for file := range files {
		if reads := strings.Count(sent, comment(file)); reads != 1 {
			t.Errorf("%s was read %d times", path(file), reads)
		}
		if writes := strings.Count(backups, path(file)); writes != 1 {
			t.Errorf("%s was written %d times", path(file), writes)
		}
		if records := strings.Count(read(t, path(file)), "="); records != recordsEach {
			t.Errorf("%s has %d records, want %d", path(file), records, recordsEach)
		}
	}
}
