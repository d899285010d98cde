package filetypes

func execFailures(s *site) {
	s.Check("__exec always --command true").Exits(3)
	s.refuses(`__exec e --cwd "$T" --command 'echo broken >&2; false; : >after'`, "broken")
	s.refuses(`__exec e --cwd "$T" --unless 'if' --command ': >ran'`, "--unless could not be run")
	s.refuses(`__exec e --cwd "$T/nowhere" --onlyif true --command true`, "--onlyif could not be run")
	s.refuses(`__exec e --env novalue --command true`, "novalue")
}

func execRefresh(s *site) {
	const listeners = `
		__exec once --cwd "$T" --refresh-only --subscribe "__file$T/a __file$T/b" --command 'test ! -f jam; echo once >>log'
		__exec guarded --cwd "$T" --refresh-only --subscribe "__file$T/a" --onlyif false --command 'echo guarded >>log'
		__exec plain --cwd "$T" --subscribe "__file$T/a" --creates "$T/plain" --command 'echo plain >>plain'
		__exec idle --cwd "$T" --refresh-only --command 'echo idle >>log'`
	s.Converge(`__file "$T/a"; __file "$T/b"` + listeners)
	s.PrintsWords("cat log plain", "once plain")

	const changed = `__file "$T/a" --mode 644; __file "$T/b"` + listeners
	s.Sh(": >jam")
	s.Apply(changed).Exits(1)
	s.Sh("rm jam")
	s.convergesWith(changed, "__exec/once:executed")
	s.PrintsWords("cat log plain", "once once plain")
}

func execAsUser(s *site) {
	s.Sh("chown guest .")
	s.Converge(`__exec e --user guest --cwd "$T" --env "WORD=it's" --unless 'test "$(cat who)" = "$(id -un) $WORD"' \
		--command 'cat; echo "$(id -un) $WORD" >who'`)
	s.PrintsWords("cat who; find who -user guest", "guest it's who")
	s.refuses(`__exec e --user guest --command 'false; true'`, "__exec/e")
	s.refuses(`__exec e --user nosuchuser --onlyif true --command true`, "--onlyif could not be run")
}

func process(s *site) {
	const count = `cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' ' | grep -o 'sleep 73[0-9][0-9]' | sort`
	s.convergesWith(`__process one --name 'sleep 730[1]' --start 'sleep 7301 &'
		__process 'sleep 7302' --start 'sleep 7302 & sleep 7302 &'
		__process '/bin/sleep 7303' --start '/bin/sleep 7303 &'`,
		"__process/one:started", "__process/sleep 7302:started", "__process/bin/sleep 7303:started")
	s.PrintsWords(count, "sleep 7301 sleep 7302 sleep 7302 sleep 7303")

	// Only a whole command line matches.
	s.convergesWith(`__process 'sleep 7302' --state absent; __process 'sleep 73' --state absent; __process '/bin/sleep 7303'`,
		"__process/sleep 7302:stopped")
	s.PrintsWords(count, "sleep 7301 sleep 7303")

	s.keepLog()
	s.Apply(`__process 'sleep 7301' --state absent --stop "echo asked >$LOG"`).Exits(0)
	s.PrintsWords("cat log; "+count, "asked sleep 7301 sleep 7303")
	s.Converge(`__process all --name '.*sleep 730[13]' --state absent`)
	s.PrintsWords(count, "")

	s.Sh(`printf '#!/bin/sh\necho started >"$0.log"\n' >/srv/daemon; chmod +x /srv/daemon`)
	s.Apply("__process /srv/daemon").Exits(0)
	s.PrintsWords("cat /srv/daemon.log", "started")
}
