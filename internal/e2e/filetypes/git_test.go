package filetypes

import (
	"strings"

	"cdist/internal/testhost"
)

// publish serves main.git, whose branch "dev" has a submodule and whose branch
// "broken" has one that does not exist.
func publish(s *site) {
	testhost.Need(s.T, "git")
	s.inWWW(`commit() { git add .; git -c user.name=test -c user.email=test@example.org commit -qm "$1"; }
		serve() { git clone -q --bare . "../$1"; git -C "../$1" update-server-info; }
		git init -q -b master lib; cd lib; echo lib >lib; commit lib; serve lib.git; cd ..
		git init -q -b master main; cd main
		echo first >file; : >.hidden; commit first; echo master >file; commit second
		git checkout -qb dev; echo dev >file; git -c protocol.file.allow=always submodule -q add ../lib.git sub; commit dev
		git checkout -qb broken; git config -f .gitmodules submodule.sub.url ../nothing.git; commit broken
		git checkout -q master 2>/dev/null; serve main.git`)
}

func git(s *site) {
	publish(s)
	s.Sh("mkdir -m 710 empty")
	const plain = `__git "$T/new/a b" --source "$URL/main.git"`
	s.Converge(plain + `
		__git "$T/empty" --source "$URL/main.git" --branch dev --recursive --owner '' --mode ''`)
	s.PrintsWords("cat new/*/file empty/file empty/sub/lib; git -C empty status --short; ls -A new", "master dev lib a b")
	s.hasMode("empty", "drwx--x---")

	s.Converge(`__git "$T/shallow" --source "file://$T/new/a b" --shallow`)
	s.PrintsWords("git -C shallow rev-list --count HEAD", "1")

	s.Converge(plain + " --owner guest --group daemon --mode o=")
	s.PrintsWords(`find new/* ! -user guest -o ! -group daemon`, "")
	s.hasMode("new/*/file", "-rw-r-----")
	s.Converge(plain + " --group 0")
	s.PrintsWords(`find new/* ! -user guest -o ! -group root`, "")
	for _, step := range [][2]string{{"700", "700"}, {"g+rXs", "2750"}, {"710", "710"}} {
		s.Converge(plain + " --mode " + step[0])
		s.PrintsWords("stat -c %a new/*/file", step[1])
	}

	s.Converge(`__git "$T/new/a b" --state absent`)
	s.PrintsWords("ls -A new", "")
}

func gitFailures(s *site) {
	publish(s)
	s.Sh("mkdir empty full; echo mine >full/file")
	s.refuses(`__git "$T/new" --source "$URL/nothing.git"`, "nothing.git")
	s.refuses(`__git "$T/empty" --source "$URL/main.git" --branch nosuch`, "nosuch")
	s.refuses(`__git "$T/empty" --source "$URL/main.git" --branch broken --recursive`, "nothing.git")
	s.refuses(`__git "$T/full" --source "$URL/main.git"`, "neither a clone nor an empty directory")
}

func gitChanges(s *site) {
	s.Sh(`git init -q -b main src; cd src; git config user.name test; git config user.email test@example.org
		for v in v1 v2 v3; do echo $v >file; git add file; git commit -qm $v; git tag -am $v $v; done
		git clone -q . ../fork; cd ../fork; echo fork >file; git -c user.name=test -c user.email=test@example.org commit -qam fork`)
	call := func(arguments string) string { return `__git "$T/app" --owner guest ` + arguments }
	s.Converge(call(`--source "$T/src"`))
	s.PrintsWords("cat app/file; find src -user guest", "v3")
	s.refuses(`__git "$T/other" --source "$T/src" --branch master`, "master")

	s.Sh(`echo mine >app/untracked; printf '#!/bin/sh\nid -un >.git/ran\n' >app/.git/hooks/post-checkout; chmod +x app/.git/hooks/post-checkout`)
	for _, step := range [][2]string{{`src" --branch v1`, "v1"}, {`src" --branch v2`, "v2"}, {`fork"`, "fork"}, {`src" --branch main`, "v3"}} {
		s.Converge(call(`--source "$T/` + step[0]))
		s.PrintsWords("cat app/file app/untracked app/.git/ran; ls -A app", step[1]+" mine guest .git file untracked")
	}
	s.Sh("echo edited >app/file")
	s.refuses(call(`--source "$T/src" --branch v1`), "local changes")
	s.Sh("git -C app --git-dir=.git -c user.name=test -c user.email=test@example.org commit -qam local; chown -R guest app")
	s.Apply(call(`--source "$T/fork"`)).Exits(1).Contains("would be lost")

	for _, step := range [][2]string{{"v1", "v1"}, {"v2", "v2"}, {"main", "v3"}} {
		s.Converge(`__git "$T/shallow" --source "file://$T/src" --shallow --branch ` + step[0])
		s.PrintsWords("cat shallow/file", step[1])
	}
	s.Sh("git -C shallow pull -q --ff-only")
}

func gitBelowRecursion(s *site) {
	s.Sh("git init -q src; mkdir d; touch d/file")
	const clone = `__git "$T/d/c" --source "$T/src" --owner guest --mode 700` + "\n"
	s.Converge(`__directory "$T/d" --owner daemon --mode 755 --recursive` + "\n" + clone)
	s.PrintsWords("stat -c '%U %a' d/file d/c d/c/.git/HEAD", "daemon 755 guest 700 guest 700")

	s.Converge(`__git "$T/e/c" --source "$T/src"
		require="__git$T/e/c" __directory "$T/e" --owner daemon --recursive`)
	s.PrintsWords("find e ! -user daemon", "")
}

func gitRef(s *site) {
	testhost.Need(s.T, "git")
	const commit = `commit() { echo "$2" >"$1/file"; git -C "$1" add file; git -C "$1" -c user.name=test -c user.email=test@example.org commit -qm "$2"; }
		`
	s.Sh(commit + `git init -qb main src; commit src one; git -C src -c user.name=test -c user.email=test@example.org tag -am one v1; commit src two`)
	head := func() string { return strings.TrimSpace(s.Sh("git -C src rev-parse HEAD")) }
	const call = `__git "$T/app" --source "$T/src" --ref `
	moves := func(ref, content string) {
		s.T.Helper()
		s.Converge(call + ref)
		s.PrintsWords("cat app/file", content)
	}
	moves(head()[:8], "two")
	// No ref of the clone leads to this commit, and yet it is not a local one.
	s.Sh(commit + "commit src three")
	moves(head(), "three")
	moves("v1 --owner guest", "one")
	moves("main --owner root", "three")
	s.Sh(commit + "commit src four; git -C src tag -f v1")
	moves("main", "four")
	s.Check(call + "v1").Exits(0)
	s.Sh(commit + "git -C src reset -q --hard HEAD~2; commit src five")
	moves("HEAD", "five")

	s.Apply(call + "nosuch").Exits(1).Contains("no branch, tag or commit nosuch")
	s.Apply(call + "v1 --branch main").Exits(1).Contains("keep one")
	s.Sh("echo mine >app/file")
	s.Apply(call + "v1").Exits(1).Contains("local changes")
	s.Sh(commit + "commit app mine")
	s.Apply(call + "main").Exits(1).Contains("would be lost")
	s.PrintsWords("cat app/file", "mine")

	const shallow = `__git "$T/shallow" --source "file://$T/src" --shallow --ref `
	s.Converge(shallow + "main")
	s.Converge(shallow + "v1")
	s.PrintsWords("cat shallow/file; git -C shallow rev-list --count HEAD", "four 1")
}
