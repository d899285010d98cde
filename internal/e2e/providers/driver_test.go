package providers

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestManualsProviderWorks(t *testing.T) {
	testhost.Need(t, "git")
	page := e2e.ReadFile(t, "../../../docs/providers.md")
	// The settings keep @local out of this machine's /var/lib.
	code := `printf '[GLOBAL]\nremote_out_path = %s/target\n' "$HOME" >.cdist.cfg
		printf '%s\n' '[alias]' 'yolo = push' 'st = status' 'two = "a\\b\nc"' >.gitconfig` + "\n"
	for _, block := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		code += block[1]
	}
	s := e2e.Local(t)
	cmd := s.Command("sh", "-ec", code)
	cmd.Dir, cmd.Env = s.Base+"/home", append(s.Env, "PATH="+filepath.Dir(s.Program)+":"+os.Getenv("PATH"))
	e2e.Start(t, cmd).Exits(0).Contains("3 objects, 3 changed", "__git_alias st --command 'status --short'", "__git_alias two --command 'a\\b\nc'")
}

// pets gives a type whose records are the files in /tmp/pets, and that has these providers.
func pets(t *testing.T, providers ...string) *site {
	t.Parallel()
	s := busyBox(t)
	s.Sh("mkdir /tmp/pets")
	s.Write("types/__pet/attributes/bed", "Where it sleeps.")
	for _, name := range providers {
		dir := "types/__pet/provider/" + name
		s.Write(dir+"/instances", `cd /tmp/pets; for f in *; do [ ! -f "$f" ] || printf 'id=%s\n\n' "$f"; done`)
		s.Write(dir+"/create", `echo "echo ${__provider##*/} >/tmp/pets/$__identity; ls /tmp/beds >>/tmp/calls 2>&- || :"`)
		s.Write(dir+"/destroy", `echo "rm /tmp/pets/$__identity; ls /tmp/beds >>/tmp/calls 2>&- || :"`)
	}
	return s
}

func TestChoiceOfProvider(t *testing.T) {
	s := pets(t, "a", "b", "c", "d")
	s.Write("types/__pet/provider/a/confine", "kernel=FreeBSD")
	s.Write("types/__pet/provider/b/confine", "exists=/tmp/b")
	s.Write("types/__pet/provider/c/confine", "test=[ -e /tmp/c ]")
	s.Write("types/__pet/provider/d/commands", "feed")
	s.Write("types/__pet/provider/d/defaultfor", "kernel=LINUX")
	s.Apply("__pet none").Exits(1).Matches(`(?s)a: kernel is "Linux".*b: /tmp/b does not exist.*c: the test.*d: the command feed is missing`)
	s.Apply("__pet none --provider e").Exits(1).Matches(`"e".* a, b, c, d`)
	s.changeOnce("__pet 1 --provider a", "__pet 2 --provider b")
	s.changeOnce("require=__file/tmp/c __pet 3", "__file /tmp/c")
	s.changeOnce("__file /bin/feed --mode 755", "require=__file/bin/feed __pet 4")
	s.PrintsWords("cat /tmp/pets/*", "a b c d")
}

func TestBrokenProviderIsNamed(t *testing.T) {
	s := pets(t, "a")
	for instances, want := range map[string]string{
		"echo name=x":             "provider/a/instances printed a malformed record",
		"echo no luck >&2; false": `(?s)provider/a/instances.*no luck`,
		"true\r":                  "CRLF",
		"../b/instances":          "provider/b/instances",
	} {
		s.Write("types/__pet/provider/a/instances", instances)
		s.Apply("__pet x").Exits(1).Matches(want)
	}
	s.Write("types/__pet/rules", "", "after __file beds")
	s.Apply("__pet x").Exits(1).Matches(`__pet/rules:2: __pet has no parameter "beds"`)
	s.PrintsWords("ls /tmp/pets", "")
}

func TestRuleAfterIsReversedForRemoval(t *testing.T) {
	s := pets(t, "a")
	s.Sh("mkdir /tmp/beds")
	s.Write("types/__pet/rules", "after __file bed")
	s.changeOnce("__pet cat --bed /tmp/beds/basket", "__file /tmp/beds/basket")
	s.changeOnce("__file /tmp/beds/basket --state absent", "__pet cat --bed /tmp/beds/basket --state absent")
	s.called("basket", "basket")
}

func TestResourceSetsARecordAndADryRunDoesNot(t *testing.T) {
	s := pets(t, "a")
	s.Manifest("__pet dog")
	s.Config("--check").Exits(3).Matches("__pet/dog")
	e2e.Matches(s.T, s.resource("__pet", "cat"), "^__pet cat --state absent$")
	s.resource("__pet", "cat", "--state", "present")
	s.PrintsWords("ls /tmp/pets", "cat")
}
