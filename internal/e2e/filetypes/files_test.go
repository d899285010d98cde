package filetypes

import "strings"

func checkMessagesBadPattern(s *site) {
	s.Apply(`__file "$T/h"; require="__file$T/h" __check_messages m --pattern '(' --execute true`).Exits(1).
		Contains("not an extended regular expression")
}

func motd(s *site) {
	s.Converge("__motd")
	s.PrintsWords("grep -c 'managed by cdist' /etc/motd", "1")
	s.hasMode("/etc/motd", "-rw-r--r--")

	s.Sh(`printf 'art\n\nWelcome to a cdist automated system!\n\n' >/etc/motd`)
	s.Check("__motd").Exits(0)

	s.Converge("echo mine | __motd --source -")
	s.PrintsWords("cat /etc/motd", "mine")
	s.inWWW("echo filed >motd")
	s.Converge(`__motd --source "$WWW/motd"`)
	s.PrintsWords("cat /etc/motd", "filed")
}

func tree(s *site) {
	s.keepLog()
	s.inWWW(`mkdir -p src/sub src/empty src/.git; cd src; echo page >"a page"; echo deep >sub/deep
		echo run >run; chmod +x run; ln -s sub/deep link; : >.git/HEAD`)
	const manifest = `__tree "$T/www" --source "$WWW/src" --onchange "echo changed >>$LOG"`
	const list = "cd www; find . | LC_ALL=C sort"
	s.Check(manifest).Exits(3)
	s.PrintsWords("ls", "")
	s.Converge(manifest)
	s.PrintsWords(list, ". ./a page ./empty ./link ./run ./sub ./sub/deep")
	s.PrintsWords("cat www/link log; readlink www/link", "deep changed sub/deep")
	s.hasMode("www/run", "-rwxr-xr-x")
	s.hasMode("www/sub/deep", "-rw-r--r--")

	s.inWWW("echo newer >src/sub/deep")
	s.Sh("echo stray >www/stray; mkdir www/old; : >www/old/f")
	inode := s.Sh(`ls -i "www/a page"`)
	s.convergesWith(manifest, "__tree$T/www:update sub/deep")
	s.PrintsWords("cat www/sub/deep www/stray", "newer stray")
	if now := s.Sh(`ls -i "www/a page"`); now != inode {
		s.T.Errorf("an equal file was written again: %s became %s", inode, now)
	}

	s.refuses(`__tree "$T/www" --source "$WWW/nowhere" --purge`, "nowhere")
	s.Converge(`__tree "$T/www" --state absent`)
	s.PrintsWords("ls -A", "log")
}

func remoteSource(s *site) {
	const call = `__file "$T/a b" --remote-source "$T/link" --mode 640`
	s.Sh(`printf 'one\0' >origin; ln -s origin link`)
	s.convergesWith(call, "__file$T/a b:upload", "__file$T/a b:chmod '0640'")
	s.Sh(`cmp origin "a b"; chmod 600 "a b"`)
	s.convergesWith(call, "__file$T/a b:chmod '0640'")
	s.Sh(`cmp origin "a b"`)

	// The source is as earlier objects leave it, and edits apply on top.
	s.Converge(`echo two | __file "$T/origin" --source -`, call, `__line more --file "$T/a b" --line three`)
	s.PrintsWords(`cat "a b"`, "two three")
	if s.Host != nil {
		s.Cdist("undo", s.Name).Exits(0)
		s.Sh(`printf 'one\0' | cmp - "a b"`)
	}

	s.Manifest(`echo hidden-text | __file "$T/key" --source - --sensitive`, `__file "$T/key2" --remote-source "$T/key"`)
	if output := s.Config("--diff").Exits(0).Output(); strings.Contains(output, "hidden-text") {
		s.T.Errorf("the copy of a secret is shown:\n%s", output)
	}
	s.refuses(`__file "$T/a b" --remote-source "$T/nothing"`, "does not exist on the target")
	s.refuses(`__file "$T/a b" --remote-source "$T"`, "not a regular file")
	s.refuses(call+" --source /etc/passwd", "keep one")
}
