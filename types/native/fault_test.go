package native

import (
	"os"
	"os/exec"
	"testing"

	"cdist/internal/testhost"
)

// wrap puts a script ahead of a program on the target's PATH, where $real is the
// program, and returns the function that takes it away.
func (b *bench) wrap(program, script string) (remove func()) {
	dir := b.TempDir()
	check(os.WriteFile(dir+"/"+program, []byte("#!/bin/sh\nreal="+must(exec.LookPath(program))+"\n"+script+"\nexec $real \"$@\"\n"), 0o755))
	b.setup("PATH=" + dir + ":$PATH")
	return func() { check(os.Remove(dir + "/" + program)) }
}

func TestNewContentKeepsMetadata(t *testing.T) {
	testhost.NeedRoot(t)
	testhost.Need(t, "setfacl", "getfacl", "setfattr", "getfattr")
	b := local(t)
	b.sh("echo old >f; chown 70:71 f; chmod 4750 f; setfacl -m u:72:r f; setfattr -n user.note -v kept f")
	const describe = "getfacl -n f; getfattr -d f"
	before, inode := b.sh(describe), b.sh("ls -i f")
	b.apply("__file @/f <new")
	b.is(b.sh(describe), before)
	b.is(b.sh("ls -i f") != inode, true)

	b.apply("__file @/f <newer --owner 73 --group 0 --mode 4750")
	b.is(b.sh("find f -user 73 -group 0 -perm 4750"), "f")
}

func TestUsersLinkToAnothersFileIsNotFollowed(t *testing.T) {
	testhost.NeedRoot(t)
	b := local(t)
	b.sh("mkdir etc; touch etc/f own; chown 70 own; ln -s etc/f a; ln -s etc d; ln -s etc/new n; ln -s own ok; chown -h 70 a d n ok")
	for _, name := range []string{"a", "d/f", "n"} {
		b.refuse("refusing to follow", "__line l --line x --file @/"+name)
	}
	b.apply("__line l --line x --file @/ok")
	b.is(b.sh("cat own etc/*"), "x")
}

func TestWritesInPlaceWhereRenameCannotServe(t *testing.T) {
	b := local(t)
	b.sh("echo old >f; ln f hard; echo old >mounted")
	b.wrap("mv", `case $* in *mounted) echo "Device or resource busy" >&2; exit 1; esac`)
	b.apply("__file @/f <new", "__file @/mounted <new")
	b.has("hard", "new")
	b.has("mounted", "new")
}

func TestFailedWriteInPlaceIsUndone(t *testing.T) {
	b := local(t)
	b.sh("echo old >f; ln f hard")
	b.wrap("cat", `[ "$1" != ./new ] || { printf ne; echo "No space left on device" >&2; exit 1; }`)
	b.refuse("No space", "__file @/f <new")
	b.has("hard", "old\n")
}

func TestNextRunCleansUpAfterAKilledOne(t *testing.T) {
	for program, script := range map[string]string{
		"cat":   `[ "$1" != ./new ] || { printf ne; kill -9 $PPID; exit; }`,
		"mkdir": `case $1 in -p) kill -9 $PPID; esac`,
	} {
		t.Run(program, func(t *testing.T) {
			b := local(t)
			b.sh("echo old >f; ln f hard")
			remove := b.wrap(program, script)
			b.is(b.run("__file @/f <new").err != nil, true)
			b.is(b.sh("find . -name '.cdist-*'") != "", true)
			remove()
			b.apply("__directory @")
			b.has("hard", "old\n")
		})
	}
}

func TestCutOffNoteRemovesNothing(t *testing.T) {
	b := local(t)
	b.put("d/precious", "x")
	put(b.host.StateDir+"/staging.1", b.root+"/d")
	b.apply("__directory @")
	b.has("d/precious", "x")
}

func TestDamagedUploadIsRefused(t *testing.T) {
	b := local(t)
	b.put("f", "old")
	b.wrap("cat", `case $1 in */payload/*) echo damaged; exit; esac`)
	b.refuse("damaged", "__file @/f <secret --sensitive")
	b.has("f", "old")
}

func TestNewSmallFileCostsTwoPrograms(t *testing.T) {
	b := local(t)
	b.meddle = func() {
		dir := b.TempDir()
		for _, program := range []string{"chmod", "mv"} {
			check(os.Symlink(must(exec.LookPath(program)), dir+"/"+program))
		}
		b.setup("PATH=" + dir)
	}
	b.sh("chmod 755 .")
	check(b.run("__file @/f <text --mode 640").err)
	b.is(b.listing(), "f -rw-r-----")
}
