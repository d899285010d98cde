package undo

import (
	"fmt"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func writes(text string) string { return "echo " + text + " | __file /t/f --source -" }

func TestRunsAreTakenBackOneByOne(t *testing.T) {
	onBoth(t, func(s site) {
		s.history().Contains("the journal has no run")
		s.Converge(writes("one"))
		s.Converge(writes("two"), "__exec once --command 'touch /ran' --creates /ran")
		before := s.Sh("ls -lR " + journal)
		s.Config().Exits(0)
		s.Prints("ls -lR "+journal, before)
		s.history().Matches(`\Arun 1  \d{4}-.* on .*\n    __file/t/f\nrun 2 .*\n    __file/t/f\n    __exec/once \[cannot be undone\]\n\z`)

		s.undo("-n").Exits(0).Matches(`would change __file/t/f \(restore /t/f\)`, `^ +-two\n +\+one$`, "undo of run 2")
		s.Prints("cat /t/f", "two\n")
		s.undo("--json").Exits(0).Matches(`"object":"__exec/once","status":"skipped".*"cannot_be_undone":true`, `"undone_run":2`)
		s.Prints("cat /t/f", "one\n")
		s.history().Matches(`^run 1 [^(]*$`, `^run 2 .*\(undone\)$`)
		s.undo().Exits(0).Contains("remove /t/f")
		s.undo().Exits(0).Contains("no run that is left")
		s.Prints("ls /t", "")
	})
}

func TestDryRunNamesWhatCannotBeUndone(t *testing.T) {
	s := onDebian(t)
	s.Write("type/__local/gencode-local", "echo :")
	s.Check(writes("x"), "__exec e --command :", "__group crew", "__local l").Exits(3).
		Matches(`__file/t/f \(create\)$`, `__exec/e .*\[cannot be undone\]$`, `__group/crew .*\[cannot be undone\]$`, `__local/l .*\[cannot be undone\]$`)
	s.Sh("test ! -e " + journal)
	s.Config().Exits(0)
	s.undo().Exits(0).Matches(`skipped __exec/e \(cannot be undone`, `skipped __group/crew`, `skipped __local/l`)
}

func TestWhatHasChangedSinceIsLeft(t *testing.T) {
	onBoth(t, func(s site) {
		s.Sh("cd /t; for f in content mode same deleted; do echo old >$f; done; mkdir gone r; touch r/x r/y; chmod 644 r/?")
		s.Converge("for f in content mode same; do echo new | __file /t/$f --source -; done", "__file /t/deleted --state absent",
			"__directory /t/gone --state absent", "__directory /t/d", "__link /t/l --type symbolic --source a", "__directory /t/r --recursive --mode go=")
		s.Sh("cd /t; echo mine >content; chmod 604 mode; echo mine >deleted; mkdir gone; touch d/mine; ln -sfn b l; chmod 666 r/x")
		left := []string{"/t/content has changed", "/t/mode has had its owner or mode", "/t/deleted has changed", "/t/gone has been made again",
			"/t/d is not empty", "/t/l has changed", "/t/r/x has had its"}
		s.undo("-n").Exits(1).Contains(left...)
		s.undo().Exits(1).Contains(left...)
		s.PrintsWords("cd /t; cat content mode deleted same; readlink l; stat -c %a r/x r/y", "mine new mine old b 666 644")
		s.history().Contains("(undone)")
	})
}

func TestLinkInTheWayIsNotFollowed(t *testing.T) {
	onBoth(t, func(s site) {
		s.Sh("mkdir /t/d /elsewhere; echo old >/t/d/f; echo new >/elsewhere/f")
		s.Converge("echo new | __file /t/d/f --source -")
		s.Sh("rm -r /t/d; ln -s /elsewhere /t/d")
		s.undo().Exits(1).Contains("/t/d/f is behind a symbolic link")
		s.Prints("cat /elsewhere/f", "new\n")
	})
}

func TestOwnerAndGroupChangeApart(t *testing.T) {
	onBoth(t, func(s site) {
		s.Sh("cd /t; touch group owner; chown 4000:4001 *")
		before := s.tree()
		s.Converge("__file /t/group --group 7", "__file /t/owner --owner 8")
		s.PrintsWords("stat -c %u:%g /t/*", "4000:7 8:4001")
		s.undo().Exits(0)
		s.hasTree(before)
	})
}

func TestOrdinaryUserGetsBackAnothersFile(t *testing.T) {
	s := onDebian(t)
	s.Host.AddUser("ann", "/bin/sh")
	s.Name = "ann@" + s.Name
	s.Sh("chown ann /t; echo old >/t/f; chmod 644 /t/f")
	s.Apply("__file /t/f --state absent").Exits(0)
	s.undo().Exits(1).Contains("/t/f is back, but this user cannot give it the owner 0:0")
	s.Prints("cat /t/f", "old\n")
}

func TestHardLinksComeBack(t *testing.T) {
	onBoth(t, func(s site) {
		s.Sh("cd /t; mkdir d; echo old >a; ln a d/twin; echo old >b; ln b c; echo old >copy")
		before := s.tree()
		s.Converge("__file /t/d/twin --state absent", "echo new | __file /t/b --source - --mode 600", "__link /t/copy --type hard --source /t/a --force")
		s.undo().Exits(0)
		s.hasTree(before)
	})
}

func TestRefreshesAreRepeatedWithoutAController(t *testing.T) {
	onBoth(t, func(s site) {
		s.Sh("echo old >/t/f")
		s.Write("type/__daemon/parameter/required", "word")
		s.Write("type/__daemon/gencode-refresh", `echo 'echo $__object_id $(cat "$__object/parameter/word" /t/f) $(umask) $PWD >>/log'`)
		s.Converge(writes("new")+" --notify __daemon/d --onchange 'echo onchange $(cat /t/f) >>/log'", "__daemon d --word hi",
			"echo x | __config_file /t/c --source - --onchange 'echo config $(ls /t) >>/log'")
		log := s.Sh("cat /log; rm /log")
		e2e.Contains(s.T, s.Sh("rm -rf /var/lib/cdist; cd /; umask 027; sh "+journal+"/*/undo"), "done\t", "\t__file/t/f\trestore /t/f\n")
		refreshes, _, _ := strings.Cut(strings.ReplaceAll(log, "new", "old"), "config")
		s.Prints("cat /log", "config f\n"+refreshes)
		s.Prints("sh "+journal+"/*/undo", "")
	})
}

func TestRefreshThatALaterRunHasDoneIsRepeated(t *testing.T) {
	s := onDebian(t)
	s.Sh("echo old >/t/f")
	s.Write("type/__daemon/gencode-refresh", "echo 'cat /t/f >/loaded'")
	s.Manifest(writes("new")+" --notify __daemon/d", "__exec e --command 'test -e /mended'", "__daemon d")
	s.Config().Exits(1)
	s.Config().Exits(1)
	s.Sh("touch /mended")
	s.Config().Exits(0)
	for _, loaded := range []string{"new\n", "new\n", "old\n"} {
		s.undo().Exits(0)
		s.Prints("cat /loaded", loaded)
	}
}

func TestRefreshThatKeepsFailingDoesNotHideItsCause(t *testing.T) {
	onBoth(t, func(s site) {
		s.Sh("echo old >/t/f")
		s.Write("type/__daemon/gencode-refresh", "echo 'grep old /t/f >/loaded'")
		s.Apply(writes("bad")+" --notify __daemon/d", "__daemon d").Exits(1)
		s.Config("--rollback").Exits(1).Contains("rolled back in part")
		s.Apply(writes("worse")+" --notify __daemon/d", "__daemon d").Exits(1)
		s.undo().Exits(1).Contains("undo of run 3", "this run counts as undone")
		s.Prints("cat /t/f", "bad\n")
		s.undo().Exits(0).Contains("undo of run 1")
		s.Prints("cat /t/f /loaded", "old\nold\n")
	})
}

func TestNamedObjectsAreTakenBackAlone(t *testing.T) {
	onBoth(t, func(s site) {
		s.Sh("cd /t; for f in a 'b c' d e; do echo old >\"$f\"; done")
		s.Converge(`for f in a 'b c' d e; do echo new | __file "/t/$f" --source -; done`, "__line l --file /t/g --line x --onchange 'echo >>/log'")
		s.Sh("sh " + journal + "/*/undo '__file/t/b c' __line/l")
		s.PrintsWords("cat /t/*; wc -l </log", "new old new new 1")
		lacks(s.T, s.undo().Exits(0), "b c")
		s.PrintsWords("cat /t/*; wc -l </log", "old old old old 2")
	})
}

// A small file's earlier content comes from the script, and a large one's from the file.
func TestOneOfSeveralWritesOfAFileIsTakenBack(t *testing.T) {
	onBoth(t, func(s site) {
		s.Sh(`cd /t; printf '%%s \\ \303\244\n' >small; seq 2000 >large; cp small alone; mkdir /old; cp * /old`)
		var calls []string
		for _, round := range []string{"1", "2"} {
			calls = append(calls, "__directory /t/d"+round, "for f in small large; do __line ${f}"+round+" --file /t/$f --line new"+round+"; done",
				"__exec a"+round+" --command true", "__line alone"+round+" --file /t/alone --line new"+round, "__exec b"+round+" --command true")
		}
		s.Apply(calls...).Exits(0)
		s.Sh("sh " + journal + "/*/undo __line/small2 __line/large2 __line/alone2")
		s.Sh("for f in small large alone; do { cat /old/$f; echo new1; } | cmp - /t/$f; done")
		s.undo().Exits(0)
		s.Sh("for f in small large alone; do cmp /old/$f /t/$f; done")
	})
}

func TestUndoCodeOfAType(t *testing.T) {
	s := onDebian(t)
	s.Write("type/__dial/explorer/now", "cat /t/dial")
	s.Write("type/__dial/gencode-remote", `[ "$(cat "$__object/explorer/now")" = 11 ] || echo 'echo 11 >/t/dial'`)
	s.Write("type/__dial/gencode-undo", `. "$__cdist_library"`, `echo 'test ! -e /stuck || { echo it is stuck >&2; exit 1; }'`,
		`echo '[ "$(cat /t/dial)" != 5 ] || exit 75'`, `echo "echo $(cat "$__object/explorer/now") >/t/dial"`, `emit_later 'cat /t/f >/seen'`)
	s.Sh("echo 3 >/t/dial; echo old >/t/f; touch /stuck")
	lacks(t, s.Check(writes("new"), "__dial d").Exits(3), "cannot be undone")
	s.Config().Exits(0)
	s.undo().Exits(1).Contains("__dial/d", "it is stuck", "undo again")
	lacks(t, s.history(), "undone")
	s.Sh("rm /stuck")
	s.undo().Exits(0)
	s.Prints("cat /t/dial /seen", "3\nold\n")

	s.Config().Exits(0)
	s.Sh("echo 5 >/t/dial")
	s.undo().Exits(1).Contains("has changed since")
}

func TestMappersHooksAndProgramsContent(t *testing.T) {
	s := onDebian(t)
	s.Write("type/__note/mapper/parse", "sed 's/.*/id=&\\n/'")
	s.Write("type/__note/mapper/format", "sed -n 's/^id=//p'")
	s.Write("type/__note/mapper/target-files", "echo /t/notes")
	s.Write("type/__note/mapper/pre-flush", `echo pre $(cat "$1") >>/log`)
	s.Write("type/__note/mapper/post-flush", `echo post $(cat "$1") >>/log`)
	s.Sh("echo a >/t/notes; echo '1 1 * * * old' | crontab -")
	s.Converge("__note b", "__cron new --user root --command new")
	s.undo("-n").Exits(0).Matches(`^ +-b$`, `^ +-.* new`)
	s.undo().Exits(0)
	s.Prints("cat /log; crontab -l", "pre a\npost a b\npre a b\npost a\n1 1 * * * old\n")
}

func TestInstalledFilesAndKernelValues(t *testing.T) {
	s := onDebian(t)
	const value = "cat /proc/sys/net/ipv4/ip_local_port_range"
	s.Write("type/__put/gencode-remote", `. "$__cdist_library"`, "emit_write_path", `echo 'cdist_install /etc/passwd "/t/$__object_id"'`)
	s.Write("type/__put/gencode-undo", "echo :")
	s.Sh("mount -t tmpfs fake /proc/sys/net/ipv4; printf '1\\t2\\n' >/proc/sys/net/ipv4/ip_local_port_range")
	s.Sh(`echo old >"/t/it's"; chown 7 "/t/it's"; ln -s x /t/link`)
	before, ports := s.tree(), s.Sh(value)
	s.Apply(`__put "it's"`, "__put link", "__put new", "__sysctl net.ipv4.ip_local_port_range --value '20000 60000' --file /t/sysctl").Exits(0)
	s.PrintsWords(value, "20000 60000")
	lacks(t, s.undo().Exits(0), "cannot be undone")
	s.hasTree(before)
	s.Prints(value, ports)
}

func TestSecretsAreNotShown(t *testing.T) {
	s := onDebian(t)
	s.Sh("mkdir -m 755 /var/lib/cdist.state; echo key=hunter2-old >/t/k")
	s.Apply(writes("hunter2-one")+" --sensitive", "__key_value key --file /t/k --delimiter = --value hunter2-key --sensitive --onchange :").Exits(0)
	s.Apply(writes("open"), "__line l --file /t/k --line other").Exits(0)
	// Without the runs' -o, there is only the journal to go by.
	for range 2 {
		lacks(t, s.undo("-n", "-vvv").Exits(0).Says("restore /t/k"), "hunter2")
		lacks(t, s.history(), "hunter2")
		lacks(t, s.undo("-vvv").Exits(0), "hunter2")
	}
	s.Prints("cat /t/*", "key=hunter2-old\n")
	s.Prints("find "+journal+" -maxdepth 1 -perm /077; grep -rl hunter2-key "+journal+"/*/s* || :", "")
}

func TestJournalIsBounded(t *testing.T) {
	s := onDebian(t)
	for i := range 22 {
		s.Apply(writes(fmt.Sprint(i + 1))).Exits(0)
	}
	s.PrintsWords("ls "+journal+" | wc -l", "20")
	// The bucket has dropped these versions long ago.
	s.Sh("cd " + journal + "; for n in $(seq 22 -1 3); do sh $(dirname $(grep -l \"^1 $n \" */about))/undo; done")
	s.Prints("cat /t/f", "2\n")

	// The disk's use is what du says.
	s.Host.WriteFile("/bin/du.new", "#!/bin/sh\nshift; for name; do printf '200000\\t%s\\n' \"$name\"; done\n")
	s.Sh(`chmod +x /bin/du.new; mv /bin/du.new "$(which du)"`)
	s.Apply(writes("again")).Exits(0)
	s.history().Matches(`\Arun 21 .*\n.*\nrun 22 .*\n.*\nrun 23 .*\n.*\n\z`)

	s.Sh(`sed -i 's/200000/300000/' "$(which du)"; mkdir /t/big`)
	s.Converge("__directory /t/big --state absent")
	s.undo().Exits(0).Contains("cannot be undone: /t/big: the directory was too large")
}

func TestNewerFormatIsRefused(t *testing.T) {
	s := onDebian(t)
	s.Converge(writes("new"))
	s.Sh("sed -i '1s/^1/2/' " + journal + "/*/about")
	s.undo().Exits(1).Contains("upgrade cdist")
	s.Prints("cat /t/f", "new\n")
}

func TestUndoSelectsHostsAndStopsAtFailures(t *testing.T) {
	t.Parallel()
	lab := testhost.NewLab(t)
	s, other := newSite(t, lab.Debian(testhost.HostOptions{})), lab.BusyBox(testhost.HostOptions{})
	other.Run("mkdir /t")
	s.Manifest(writes("new"))
	s.Config(other.Name).Exits(0)
	s.Cdist("inventory", "add-host", s.Name, other.Name).Exits(0)
	s.Cdist("inventory", "add-tag", "-t", "web", s.Name, other.Name).Exits(0)
	other.Run("echo mine >/t/f")
	s.Cdist("undo", other.Name, s.Name, "--max-failures", "1").Exits(1).Says("not started")
	s.Prints("cat /t/f", "new\n")
	s.Cdist("undo", "-p", "-t", "web").Exits(0).Contains("remove /t/f")
	s.Prints("ls /t", "")
}
