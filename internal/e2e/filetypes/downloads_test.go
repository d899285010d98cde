package filetypes

import (
	"crypto/sha256"
	"fmt"

	"cdist/internal/testhost"
)

func sha256Of(line string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(line+"\n"))) }

func download(s *site, side string) {
	testhost.Need(s.T, "curl")
	s.keepLog()
	call := func(name, content string) string {
		return fmt.Sprintf(`__download "$T/a b" --download %s --url "$URL/%s?a=1&b='2'" --sum %s --onchange "echo got >>$LOG"`,
			side, name, sha256Of(content))
	}
	s.inWWW("echo one >one; echo two >two")
	s.refuses(call("one", "other"), "checksum mismatch")
	s.refuses(`__download "$T/x" --url "$URL/nothing" --download `+side, "the download failed")
	s.refuses(`__download "$T/no/x" --url "$URL/one" --download `+side, "/no does not exist")

	s.convergesWith(call("one", "one"))
	s.PrintsWords(`cat "a b" log; ls -A`, "one got a b log")
	s.hasMode(`"a b"`, "-rw-------")

	s.Sh(`chmod 550 "a b"`)
	s.refuses(call("two", "other"), "checksum mismatch")
	s.Converge(call("two", "two"))
	s.PrintsWords(`cat "a b" log; ls -A`, "two got got a b log")
	s.hasMode(`"a b"`, "-r-xr-x---")

	// Without a sum, what is there will do.
	s.Check(`__download x --destination "$T/a b" --url "$URL/one" --download ` + side).Exits(0)
}

func downloadRefusals(s *site) {
	s.refuses(`__download "$T/x" --url "$URL/one" --sum abc`, "--sum is no")
	s.refuses(`__download "$T/x" --url "$URL/one" --sum md5:`+sha256Of("one"), "--sum is no md5 sum")
	s.refuses(`__download "$T" --url "$URL/one"`, "is a directory")
	s.refuses(`__download "$T/x" --url u --cmd-get 'echo half %s; false; true'`, "the download failed")
}

func stagedFile(s *site) {
	testhost.Need(s.T, "curl", "cksum")
	s.inWWW("echo one >one; echo two >two")
	call := func(name, summed string) string {
		return fmt.Sprintf(`__staged_file "$T/f" --source "$URL/%s" --cksum '%s' --stage-dir "$SITE/stage" --mode 640`,
			name, s.inWWW("cksum "+summed))
	}
	one, two := call("one", "one"), call("two", "two")
	s.refuses(call("one", "two"), "checksum mismatch")
	s.inWWW(`test ! -e "$SITE/stage"`)

	s.Check(one).Exits(3)
	s.convergesWith(one, "__file$T/f:upload", "__file$T/f:chmod '0640'")
	s.PrintsWords(`cat f "$SITE/stage$T/f"`, "one one")
	s.refuses(call("one", "two"), "checksum mismatch")
	s.Converge(two)
	s.PrintsWords(`cat f "$SITE/stage$T/f"`, "two two")

	// Either the stage or the target is enough to do without the server.
	s.inWWW(`rm two; echo drift >"$T/f"`)
	s.Converge(two)
	s.PrintsWords("cat f", "two")
	s.inWWW(`rm -r "$SITE/stage"`)
	s.Check(two).Exits(0)

	s.convergesWith(two+" --state absent", "__file$T/f:remove")
	s.PrintsWords("ls -A", "")
}

func stagedFilePrepared(s *site) {
	testhost.Need(s.T, "curl", "cksum", "tar")
	sum := s.inWWW("echo inner >inner; tar czf pack.tgz inner; cksum <inner")
	call := `__staged_file "$T/f" --source "$URL/pack.tgz" --stage-dir "$SITE/stage" --cksum '` + sum + `' --prepare-command `
	s.refuses(call+`'false "%s"'`, "--prepare-command failed")
	s.Converge(call + `'tar xvzf "%s"; cat inner'`)
	s.PrintsWords("cat f", "inner")
}
