package filetypes

func execGuards(s *scene) {
	const manifest = `
		__exec creates --cwd "$T" --creates "$T/never" --creates "$T/made" --command 'echo creates >>log; : >made'
		__exec unless --cwd "$T" --env "WORD=it's \$x" --unless 'grep -qF "$WORD" log' --command 'echo "$WORD" >>log'
		__exec onlyif --cwd "$T" --onlyif 'test -f junk' --command 'rm junk
			echo onlyif >>log'
		__exec held --cwd "$T" --onlyif true --unless 'exit 0' --command 'echo held >>log'
		__exec strict --cwd "$T" --onlyif 'false; true' --command 'echo strict >>log'`
	s.there(": >junk")
	s.exits(3, manifest, "--check")
	s.shows("ls", "junk")
	s.says(manifest, "__exec/creates:executed", "__exec/unless:executed", "__exec/onlyif:executed")
	s.shows("cat log", "creates it's $x onlyif")

	s.exits(3, "__exec always --command true", "--check")
	s.refuses(`__exec e --cwd "$T" --command 'echo broken >&2; false; : >after'`, "broken")
	s.refuses(`__exec e --cwd "$T" --unless 'if' --command ': >ran'`, "--unless could not be run")
	s.refuses(`__exec e --cwd "$T/nowhere" --onlyif true --command true`, "--onlyif could not be run")
	s.refuses(`__exec e --env novalue --command true`, "novalue")

	s.settles(`__directory "$T/later"
		require="__directory$T/later" __exec e --cwd "$T/later" --unless 'test -f done' --command ': >done'`)
	s.shows("ls later", "done")
}

func execRefresh(s *scene) {
	const listeners = `
		__exec once --cwd "$T" --refresh-only --subscribe "__file$T/a __file$T/b" --command 'test ! -f jam; echo once >>log'
		__exec guarded --cwd "$T" --refresh-only --subscribe "__file$T/a" --onlyif false --command 'echo guarded >>log'
		__exec plain --cwd "$T" --subscribe "__file$T/a" --creates "$T/plain" --command 'echo plain >>plain'
		__exec idle --cwd "$T" --refresh-only --command 'echo idle >>log'`
	s.settles(`__file "$T/a"; __file "$T/b"` + listeners)
	s.shows("cat log plain", "once plain")

	const changed = `__file "$T/a" --mode 644; __file "$T/b"` + listeners
	s.there(": >jam")
	s.exits(1, changed)
	s.there("rm jam")
	s.says(changed, "__exec/once:executed")
	s.shows("cat log plain", "once once plain")
}

func execAsUser(s *scene) {
	s.there("chown guest .")
	s.settles(`__exec e --user guest --cwd "$T" --env "WORD=it's" --unless 'test "$(cat who)" = "$(id -un) $WORD"' \
		--command 'cat; echo "$(id -un) $WORD" >who'`)
	s.shows("cat who; find who -user guest", "guest it's who")
	s.refuses(`__exec e --user guest --command 'false; true'`, "__exec/e")
	s.refuses(`__exec e --user nosuchuser --onlyif true --command true`, "--onlyif could not be run")
}

func process(s *scene) {
	const count = `cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' ' | grep -o 'sleep 73[0-9][0-9]' | sort`
	s.says(`__process one --name 'sleep 730[1]' --start 'sleep 7301 &'
		__process 'sleep 7302' --start 'sleep 7302 & sleep 7302 &'
		__process '/bin/sleep 7303' --start '/bin/sleep 7303 &'`,
		"__process/one:started", "__process/sleep 7302:started", "__process/bin/sleep 7303:started")
	s.shows(count, "sleep 7301 sleep 7302 sleep 7302 sleep 7303")

	// Only a whole command line matches.
	s.says(`__process 'sleep 7302' --state absent; __process 'sleep 73' --state absent; __process '/bin/sleep 7303'`,
		"__process/sleep 7302:stopped")
	s.shows(count, "sleep 7301 sleep 7303")

	s.keepLog()
	s.exits(0, `__process 'sleep 7301' --state absent --stop "echo asked >$LOG"`)
	s.shows("cat log; "+count, "asked sleep 7301 sleep 7303")
	s.settles(`__process all --name '.*sleep 730[13]' --state absent`)
	s.shows(count, "")

	s.there(`printf '#!/bin/sh\necho started >"$0.log"\n' >/srv/daemon; chmod +x /srv/daemon`)
	s.exits(0, "__process /srv/daemon")
	s.shows("cat /srv/daemon.log", "started")
}
