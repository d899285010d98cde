package filetypes

import "cdist/internal/testhost"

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

	s.Converge(plain + " --state absent")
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
