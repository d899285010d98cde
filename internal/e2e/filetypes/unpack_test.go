package filetypes

import (
	"bytes"
	"os"
	"path/filepath"

	"cdist/internal/testhost"
)

// send copies a file of $WWW to the target's directory.
func (s *scene) send(name, as string) {
	s.Helper()
	content, err := os.ReadFile(filepath.Join(s.www, name))
	s.must(err)
	cmd := s.target("/bin/sh", "-ec", `cat >"$T/$0"`, as)
	cmd.Stdin = bytes.NewReader(content)
	s.script(cmd)
}

func unpackTar(s *scene) {
	testhost.Need(s, "tar", "gzip")
	s.keepLog()
	s.here(`mkdir -p top/sub; echo 1 >top/a; echo 1 >top/sub/b; tar czf 1.tgz top
		echo 2 >top/a; tar czf 2.tgz top
		echo 3 >top/a; head -c 200000 /dev/urandom >top/z; tar czf - top/a top/z | head -c 100000 >cut.tgz; rm top/z
		rm -r top/sub; echo file >top/sub; tar czf clash.tgz top`)
	const call = `__unpack "$T/a b.tar.gz" --destination "$T/out dir/" --tar-strip 1 --onchange "echo unpacked >>$LOG"`
	s.refuses(call, "is not on the target")

	s.send("1.tgz", "a b.tar.gz")
	s.says(call)
	s.shows("cat out*/a out*/sub/b log; ls -A", "1 1 unpacked a b.tar.gz.cdist__unpack_sum log out dir")

	s.there(`echo mine >"out dir/mine"`)
	s.send("2.tgz", "a b.tar.gz")
	s.settles(call + " --preserve-archive")
	s.shows("cat out*/a; ls -A out*; ls *.gz", "2 a mine sub a b.tar.gz")

	s.send("cut.tgz", "a b.tar.gz")
	s.refuses(call, "could not be unpacked")
	s.refuses(call+" --backup-destination", "could not be unpacked")
	s.send("clash.tgz", "a b.tar.gz")
	s.refuses(call, "is a directory on one side")

	s.settles(call + " --backup-destination")
	s.shows(`ls -A "out dir"; cat "out dir".cdist__unpack_backup_[0-9]*/mine log`, "a sub mine unpacked unpacked unpacked")
}

func unpackFormats(s *scene) {
	// With these at hand, no package is declared.
	testhost.Need(s, "zip", "unzip", "xz", "bzip2", "gzip", "tar")
	s.here(`echo text >f; zip -q f.zip f; gzip -c f >f.gz; bzip2 -k f; xz -k f; xz -k -F lzma f; tar cJf f.tar.xz f; tar cf f.tar f`)
	var manifest string
	for _, ending := range []string{"zip", "gz", "bz2", "xz", "lzma", "tar.xz", "tar"} {
		s.send("f."+ending, "f."+ending)
		manifest += `__unpack "$T/f.` + ending + `" --destination "$T/new/` + ending + `"` + "\n"
	}
	s.settles(manifest)
	s.shows("cd new; cat zip/f gz bz2 xz lzma tar.xz/f tar/f; ls -A", "text text text text text text text bz2 gz lzma tar tar.xz xz zip")

	const again = `__unpack "$T/f.gz" --destination "$T/new/gz" --sum-file "$T/sum"`
	s.there("chmod 750 new/gz; echo nonsense >f.gz")
	s.refuses(again, "could not be unpacked")
	s.there("echo newer | gzip >f.gz")
	s.settles(again)
	s.shows("cat new/gz; ls sum", "newer sum")
	s.hasMode("new/gz", "-rwxr-x---")
	s.refuses(`__unpack "$T/sum" --destination "$T/x"`, "does not tell the archive's format")
}

func unpackTarArguments(s *scene) {
	testhost.Need(s, "tar")
	s.there(`echo theirs >kept; echo new >added; echo no >"left out"; tar cf a.tar kept added "left out"
		mkdir out; echo mine >out/kept`)
	s.settles(`__unpack "$T/a.tar" --destination "$T/out" --tar-extra-args '--exclude "left *" --skip-old-files'`)
	s.shows("cat out/*", "new mine")
}

func unpackAfterCdist7(s *scene) {
	testhost.Need(s, "cksum")
	s.there("echo hello >a.tar; echo 30156174256 >a.tar.cdist__unpack_sum")
	s.exits(0, `__unpack "$T/a.tar" --destination "$T/out"`, "--check")
}
