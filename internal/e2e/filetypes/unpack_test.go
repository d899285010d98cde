package filetypes

import (
	"path/filepath"
	"strings"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// send copies a file of $WWW to the target's directory.
func (s *site) send(name, as string) {
	s.T.Helper()
	cmd := s.OnHost("/bin/sh", "-ec", `cat >"$T/$0"`, as)
	cmd.Stdin = strings.NewReader(e2e.ReadFile(s.T, filepath.Join(s.www, name)))
	e2e.Start(s.T, cmd).Exits(0)
}

func unpackTar(s *site) {
	testhost.Need(s.T, "tar", "gzip")
	s.keepLog()
	s.inWWW(`mkdir -p top/sub; echo 1 >top/a; echo 1 >top/sub/b; tar czf 1.tgz top
		echo 2 >top/a; tar czf 2.tgz top
		echo 3 >top/a; head -c 200000 /dev/urandom >top/z; tar czf - top/a top/z | head -c 100000 >cut.tgz; rm top/z
		rm -r top/sub; echo file >top/sub; tar czf clash.tgz top`)
	const call = `__unpack "$T/a b.tar.gz" --destination "$T/out dir/" --tar-strip 1 --onchange "echo unpacked >>$LOG"`
	s.refuses(call, "is not on the target")

	s.send("1.tgz", "a b.tar.gz")
	s.convergesWith(call)
	s.PrintsWords("cat out*/a out*/sub/b log; ls -A", "1 1 unpacked a b.tar.gz.cdist__unpack_sum log out dir")

	s.Sh(`echo mine >"out dir/mine"`)
	s.send("2.tgz", "a b.tar.gz")
	s.Converge(call + " --preserve-archive")
	s.PrintsWords("cat out*/a; ls -A out*; ls *.gz", "2 a mine sub a b.tar.gz")

	s.send("cut.tgz", "a b.tar.gz")
	s.refuses(call, "could not be unpacked")
	s.refuses(call+" --backup-destination", "could not be unpacked")
	s.send("clash.tgz", "a b.tar.gz")
	s.refuses(call, "is a directory on one side")

	s.Converge(call + " --backup-destination")
	s.PrintsWords(`ls -A "out dir"; cat "out dir".cdist__unpack_backup_[0-9]*/mine log`, "a sub mine unpacked unpacked unpacked")
}

func unpackFormats(s *site) {
	// With these at hand, no package is declared.
	testhost.Need(s.T, "zip", "unzip", "xz", "bzip2", "gzip", "tar")
	s.inWWW(`echo text >f; zip -q f.zip f; gzip -c f >f.gz; bzip2 -k f; xz -k f; xz -k -F lzma f; tar cJf f.tar.xz f; tar cf f.tar f`)
	var manifest string
	for _, ending := range []string{"zip", "gz", "bz2", "xz", "lzma", "tar.xz", "tar"} {
		s.send("f."+ending, "f."+ending)
		manifest += `__unpack "$T/f.` + ending + `" --destination "$T/new/` + ending + `"` + "\n"
	}
	s.Converge(manifest)
	s.PrintsWords("cd new; cat zip/f gz bz2 xz lzma tar.xz/f tar/f; ls -A", "text text text text text text text bz2 gz lzma tar tar.xz xz zip")

	const again = `__unpack "$T/f.gz" --destination "$T/new/gz" --sum-file "$T/sum"`
	s.Sh("chmod 750 new/gz; echo nonsense >f.gz")
	s.refuses(again, "could not be unpacked")
	s.Sh("echo newer | gzip >f.gz")
	s.Converge(again)
	s.PrintsWords("cat new/gz; ls sum", "newer sum")
	s.hasMode("new/gz", "-rwxr-x---")
	s.refuses(`__unpack "$T/sum" --destination "$T/x"`, "does not tell the archive's format")
}

func unpackTarArguments(s *site) {
	testhost.Need(s.T, "tar")
	s.Sh(`echo theirs >kept; echo new >added; echo no >"left out"; tar cf a.tar kept added "left out"
		mkdir out; echo mine >out/kept`)
	s.Converge(`__unpack "$T/a.tar" --destination "$T/out" --tar-extra-args '--exclude "left *" --skip-old-files'`)
	s.PrintsWords("cat out/*", "new mine")
}

func unpackAfterCdist7(s *site) {
	testhost.Need(s.T, "cksum")
	s.Sh("echo hello >a.tar; echo 30156174256 >a.tar.cdist__unpack_sum; mkdir out")
	s.Check(`__unpack "$T/a.tar" --destination "$T/out"`).Exits(3)
	s.Sh("touch out/file")
	s.Check(`__unpack "$T/a.tar" --destination "$T/out"`).Exits(0)
}

func unpackKeepsDirectories(s *site) {
	s.Sh(`mkdir -p build/lib build/etc build/v2 d/usr/lib d/etc d/v1; echo new | tee build/lib/new >build/etc/new
		ln -s v2 build/current; tar -C build -cf a.tar .
		echo old >d/usr/lib/old; ln -s usr/lib d/lib; ln -s v1 d/current; chmod 710 d d/etc`)
	const call = `__unpack "$T/a.tar" --preserve-archive --destination "$T/d"`
	s.Converge(call)
	s.PrintsWords("cd d; readlink lib; readlink current; cat usr/lib/* etc/new; ls v1; stat -c %a . etc", "usr/lib v2 new old new 710 710")
	s.Converge(call + " --backup-destination --tar-strip 1")
	s.PrintsWords("ls d; stat -c %a d", "current etc lib v2 710")

	s.Sh("ln -s d link; touch d/mine")
	s.Converge(`__unpack "$T/a.tar" --destination "$T/link" --backup-destination`)
	s.PrintsWords("readlink link; ls d; ls d.cdist*/mine | wc -l; stat -c %a d", "d current etc lib v2 1 710")
}

func unpackAgain(s *site) {
	s.Sh(`mkdir full; touch full/mine; echo a >a; echo b >b
		for v in 1 2; do echo $v >version; tar cf $v.tar version a b; done; echo patch >version; tar cf patch.tar version`)
	call := func(name, destination string) string {
		return `__unpack "$T/` + name + `.tar" --preserve-archive --destination "$T/` + destination + `"` + "\n"
	}
	for _, version := range []string{"1", "2", "1"} {
		s.Converge(call(version, "d"))
		s.PrintsWords("cat d/version", version)
	}
	s.Sh("rm d/a d/b; echo edited >d/version")
	s.Converge(call("1", "d") + `__file "$T/d/b" --state absent`)
	s.PrintsWords("cat d/*", "a edited")

	// The later of two declared archives wins, also when the earlier one changes.
	for _, version := range []string{"1", "2"} {
		s.Converge(call(version, "d") + call("patch", "d"))
		s.PrintsWords("cat d/version", "patch")
	}
	s.Converge(call("2", "full"))
	s.PrintsWords("cat full/version", "2")
	s.Sh("rm -r full 2.tar")
	s.refuses(call("2", "full"), "is not on the target")
}

func unpackAndTakeAway(s *site) {
	s.Sh("echo tool >t; echo setup >setup; tar cf two.tar t setup")
	for _, destination := range []string{"d", "d", "new"} {
		s.Sh("rm -rf d")
		s.Converge(`__unpack "$T/two.tar" --destination "$T/` + destination + `" --preserve-archive \
			--onchange 'cd "/${__object_id%/*}"; rm ` + destination + `/setup'`)
		s.PrintsWords("ls "+destination, "t")
	}
}
