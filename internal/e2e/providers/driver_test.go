package providers

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

func TestManualsProviderWorks(t *testing.T) {
	testhost.Need(t, "git")
	page, err := os.ReadFile("../../../docs/providers.md")
	if err != nil {
		t.Fatal(err)
	}
	// The settings keep @local out of this machine's /var/lib.
	code := `printf '[GLOBAL]\nremote_out_path = %s/target\n' "$HOME" >.cdist.cfg
		printf '%s\n' '[alias]' 'yolo = push' 'st = status' 'two = "a\\b\nc"' >.gitconfig` + "\n"
	for _, block := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```$").FindAllSubmatch(page, -1) {
		code += string(block[1])
	}
	cmd := exec.Command("sh", "-ec", code)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "PATH=" + filepath.Dir(testhost.Binary(t)) + ":" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, want := range []string{"3 objects, 3 changed", "__git_alias st --command 'status --short'", "__git_alias two --command 'a\\b\nc'"} {
		if !strings.Contains(string(output), want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}

// pets gives a type whose records are the files in /tmp/pets, and that has these providers.
func pets(t *testing.T, providers ...string) *scene {
	t.Parallel()
	s := busyBox(t)
	s.Run("mkdir /tmp/pets")
	s.put("types/__pet/attributes/bed", "Where it sleeps.")
	for _, name := range providers {
		dir := "types/__pet/provider/" + name
		s.put(dir+"/instances", `cd /tmp/pets; for f in *; do [ ! -f "$f" ] || printf 'id=%s\n\n' "$f"; done`)
		s.put(dir+"/create", `echo "echo ${__provider##*/} >/tmp/pets/$__identity; ls /tmp/beds >>/tmp/calls 2>&- || :"`)
		s.put(dir+"/destroy", `echo "rm /tmp/pets/$__identity; ls /tmp/beds >>/tmp/calls 2>&- || :"`)
	}
	return s
}

func TestChoiceOfProvider(t *testing.T) {
	s := pets(t, "a", "b", "c", "d")
	s.put("types/__pet/provider/a/confine", "kernel=FreeBSD")
	s.put("types/__pet/provider/b/confine", "exists=/tmp/b")
	s.put("types/__pet/provider/c/confine", "test=[ -e /tmp/c ]")
	s.put("types/__pet/provider/d/commands", "feed")
	s.put("types/__pet/provider/d/defaultfor", "kernel=LINUX")
	s.refuses(`(?s)a: kernel is "Linux".*b: /tmp/b does not exist.*c: the test.*d: the command feed is missing`, "__pet none")
	s.refuses(`"e".* a, b, c, d`, "__pet none --provider e")
	s.settle("__pet 1 --provider a", "__pet 2 --provider b")
	s.settle("require=__file/tmp/c __pet 3", "__file /tmp/c")
	s.settle("__file /bin/feed --mode 755", "require=__file/bin/feed __pet 4")
	s.prints("cat /tmp/pets/*", "a b c d")
}

func TestBrokenProviderIsNamed(t *testing.T) {
	s := pets(t, "a")
	for instances, want := range map[string]string{
		"echo name=x":             "provider/a/instances printed a malformed record",
		"echo no luck >&2; false": `(?s)provider/a/instances.*no luck`,
		"true\r":                  "CRLF",
		"../b/instances":          "provider/b/instances",
	} {
		s.put("types/__pet/provider/a/instances", instances)
		s.refuses(want, "__pet x")
	}
	s.put("types/__pet/rules", "", "after __file beds")
	s.refuses(`__pet/rules:2: __pet has no parameter "beds"`, "__pet x")
	s.prints("ls /tmp/pets", "")
}

func TestRuleAfterIsReversedForRemoval(t *testing.T) {
	s := pets(t, "a")
	s.Run("mkdir /tmp/beds")
	s.put("types/__pet/rules", "after __file bed")
	s.settle("__pet cat --bed /tmp/beds/basket", "__file /tmp/beds/basket")
	s.settle("__file /tmp/beds/basket --state absent", "__pet cat --bed /tmp/beds/basket --state absent")
	s.called("basket", "basket")
}

func TestResourceSetsARecordAndADryRunDoesNot(t *testing.T) {
	s := pets(t, "a")
	s.put("manifest/init", "__pet dog")
	s.matches(s.cdist(3, "config", "--check"), "__pet/dog")
	s.matches(s.cdist(0, "resource", "__pet", "cat"), "^__pet cat --state absent$")
	s.cdist(0, "resource", "__pet", "cat", "--state", "present")
	s.prints("ls /tmp/pets", "cat")
}
