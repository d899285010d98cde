package filetypes

import "strings"

func configFile(s *scene) {
	const call = ` | __config_file "$T/a b" --source - --mod 640 --onchange "echo one >>$LOG
		echo two >>$LOG" --validate 'grep -q good %s'`
	s.keepLog()
	s.says("echo good"+call, "__file$T/a b:upload", "__file$T/a b:chmod '0640'")
	s.shows(`cat "a b" log`, "good one two")
	s.hasMode(`"a b"`, "-rw-r-----")
	s.refuses("echo bad"+call, "a b")

	// A file whose name merely starts alike is another file.
	s.settles(`__file "$T/a bc"; echo good` + call)
	s.shows("cat log", "one two")

	s.settles(`echo '{{ "made" }}' | __config_file "$T/rendered" --template -`)
	s.shows("cat rendered", "made")

	s.settles(`for part in 2 1; do
		echo $part | __config_file "$T/rendered" --source - --conflicthandler concat --order $part
	done`)
	s.shows("cat rendered", "1 2")

	s.says(`__config_file "$T/a b" --state absent --onchange "echo gone >$LOG"`, "__file$T/a b:remove")
	s.shows("ls; cat log", "a bc log rendered gone")
}

func checkMessages(s *scene) {
	s.keepLog()
	const manifest = `__file "$T/f"; __file "$T/g"
		export require="__file$T/f __file$T/g"
		__check_messages hit --pattern '/(f|g):create$' --execute "echo hit >>$LOG"
		__check_messages miss --pattern=-remove --execute "echo miss >>$LOG"`
	s.settles(manifest)
	s.shows("cat log", "hit")
	s.says(`__file "$T/f" --state absent; require="__file$T/f" __check_messages m --pattern remove --execute true`,
		"__file$T/f:remove", "__check_messages/m:true")
	output := s.exits(1, `__file "$T/h"; require="__file$T/h" __check_messages m --pattern '(' --execute true`)
	if !strings.Contains(output, "not an extended regular expression") {
		s.Errorf("a bad pattern is not named as the cause:\n%s", output)
	}
}

func motd(s *scene) {
	s.settles("__motd")
	s.shows("grep -c 'managed by cdist' /etc/motd", "1")
	s.hasMode("/etc/motd", "-rw-r--r--")

	s.there(`printf 'art\n\nWelcome to a cdist automated system!\n\n' >/etc/motd`)
	s.exits(0, "__motd", "--check")

	s.settles("echo mine | __motd --source -")
	s.shows("cat /etc/motd", "mine")
	s.here("echo filed >motd")
	s.settles(`__motd --source "$WWW/motd"`)
	s.shows("cat /etc/motd", "filed")
}

func tree(s *scene) {
	s.keepLog()
	s.here(`mkdir -p src/sub src/empty src/.git; cd src; echo page >"a page"; echo deep >sub/deep
		echo run >run; chmod +x run; ln -s sub/deep link; : >.git/HEAD`)
	const manifest = `__tree "$T/www" --source "$WWW/src" --onchange "echo changed >>$LOG"`
	const list = "cd www; find . | LC_ALL=C sort"
	s.exits(3, manifest, "--check")
	s.shows("ls", "")
	s.settles(manifest)
	s.shows(list, ". ./a page ./empty ./link ./run ./sub ./sub/deep")
	s.shows("cat www/link log; readlink www/link", "deep changed sub/deep")
	s.hasMode("www/run", "-rwxr-xr-x")
	s.hasMode("www/sub/deep", "-rw-r--r--")

	s.here("echo newer >src/sub/deep")
	s.there("echo stray >www/stray; mkdir www/old; : >www/old/f")
	inode := s.there(`ls -i "www/a page"`)
	s.says(manifest, "__tree$T/www:update sub/deep")
	s.shows("cat www/sub/deep www/stray", "newer stray")
	if now := s.there(`ls -i "www/a page"`); now != inode {
		s.Errorf("an equal file was written again: %s became %s", inode, now)
	}

	s.settles(manifest + ` --purge
		echo own | __file "$T/www/own" --source -
		__line extra --file "$T/www/sub/deep" --line extra`)
	s.shows(list, ". ./a page ./empty ./link ./own ./run ./sub ./sub/deep")
	s.shows("cat www/sub/deep", "newer extra")

	s.refuses(`__tree "$T/www" --source "$WWW/nowhere" --purge`, "nowhere")
	s.settles(`__tree "$T/www" --state absent`)
	s.shows("ls -A", "log")
}
