package faults

import (
	"encoding/base64"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// secret is part of every sensitive value. The site reads them from $C, so that
// they are not in any script to begin with.
const secret = "hunter2"

// snoop is shell that records its own command line and its parents', up to the test.
var snoop = `p=$$; while [ "$p" -gt 1 ] && [ "$p" != ` + strconv.Itoa(os.Getpid()) + ` ] && read -r stat </proc/$p/stat; do ` +
	`cat /proc/$p/cmdline; p=${stat##*) ? }; p=${p%% *}; done >>$C/commands || :`

func (s *site) withSecrets() {
	for name, value := range map[string]string{
		"stdin": "stdin-" + secret, "source": "source-" + secret, "value": "value-" + secret, "child": "child-" + secret,
		"password": "pass'wörd-" + secret, "long": strings.Repeat("long-"+secret+"\n", 1000), "token": "token-" + secret,
	} {
		e2e.WriteFile(s.T, s.expand("$S/files/"+name), value+"\n")
	}
	s.put("$T/stdin", "old-"+secret+"\n")
	s.put("$T/settings", "key=old-"+secret+"\n")
	s.Write("hiera.yaml", "version: 5", "hierarchy:", "  - name: all", "    path: common.yaml")
	s.Write("files/template", `{{lookup "account::token"}}-rendered`)
	s.Write("type/__account/attributes/password", "The password.", "", "Sensitive: yes")
	s.Write("type/__account/attributes/token", "The token.", "", "Sensitive: yes")
	s.Write("type/__account/explorer/state", snoop, `cat "$__object/parameter/password"`, `cat "$__object/parameter/token" >&2`,
		`[ ! -e $C/fail.explorer ]`)
	s.Write("type/__account/manifest", snoop, `cat "$__object/parameter/password" >&2`, `[ ! -e $C/fail.manifest ]`,
		`__file "$T/child.$__object_id" --source - <$S/files/child`)
	s.Write("type/__account/gencode-remote", snoop, `cat "$__object/parameter/password" | tee -a "$__messages_out" >&2`,
		`[ ! -e $C/fail.gencode ]`,
		`echo "tee $T/$__object_id <<'END'"; cat "$__object/parameter/password" "$__object/parameter/token"; echo END`,
		`echo 'cat $T/$__object_id >&2'`, `cat <<'END'`, snoop, `[ ! -e $C/fail.code ]`, `END`)
	validate := `--validate '` + snoop + `; cat %s; [ ! -e $C/fail.validate ]'`
	s.Manifest(append(s.withSecretData(validate),
		"__file $T/stdin --source - --sensitive "+validate+" <$S/files/stdin",
		"__file $T/source --source $S/files/source --sensitive "+validate,
		"__line public --file $T/source --line public",
		"__file $T/rendered --template $S/files/template --sensitive "+validate,
		`__key_value key --file $T/settings --delimiter = --value "$(cat $S/files/value)" --sensitive`,
		`__key_value open --file $T/settings --delimiter = --value "$(cat $C/public 2>/dev/null || echo 1)"`,
		`__account ann --password "$(cat $S/files/password)"`,
		`__account bob --password "$(cat $S/files/long)"`,
		`[ ! -e $C/fail.conflict ] || __key_value key --file $T/settings --delimiter = --value "other-$(cat $S/files/value)" --sensitive`,
		`[ ! -e $C/fail.claim ] || __key_value twin --key key --file $T/settings --delimiter = --value "other-$(cat $S/files/value)" --sensitive`,
		`[ ! -e $C/fail.value ] || __file $T/odd --mode "$(cat $S/files/value)" --sensitive`,
		`[ ! -e $C/fail.usage ] || __file $T/odd --sensitive --password="$(cat $S/files/token)"`)...)
}

// oldContent matches where the bucket and the journal keep it, by design.
var oldContent = regexp.MustCompile(`^(bucket/|journal/[^/]+/f)`)

// keepsSecrets looks wherever a secret must not be once a run is over.
func (s *site) keepsSecrets(runs ...*e2e.Run) {
	s.T.Helper()
	check := func(place, text string) {
		s.T.Helper()
		text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString([]byte(secretOf("encoded")+"\n")), secret)
		if at := strings.Index(strings.ToLower(text), secret); at >= 0 {
			s.T.Errorf("%s shows a secret: %q", place, text[max(at-200, 0):min(at+50, len(text))])
		}
	}
	for _, r := range runs {
		check(strings.Join(r.Cmd.Args, " "), r.Output())
	}
	s.tidy("refresh.2")
	dirs := []string{s.Base + "/home/.cdist", s.Base + "/signals", s.path("$C"), s.path(s.work + ".state")}
	for _, dir := range dirs {
		for _, name := range below(dir) {
			// Links lead to the site.
			if _, err := os.Readlink(dir + "/" + name); err == nil || oldContent.MatchString(name) {
				continue
			}
			if content, err := os.ReadFile(dir + "/" + name); err == nil {
				check(dir+"/"+name, string(content))
			}
		}
	}
}

func TestSensitiveValuesAreNeitherShownNorKept(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.withSecrets()
	s.keepsSecrets(s.Config("--dry-run", "-vvvv").Exits(0), s.Config("--dry-run", "--json", "-vvvv").Exits(0))
	s.keepsSecrets(s.Config("--diff", "-vvvv", "-S").Exits(0), s.Cdist("graph", s.Name).Exits(0))
	for _, object := range []string{"__account/ann", "__key_value/key", "__key_value/open", "__key_value/parameter", "__login/given", "__writer/a", "__exec/command"} {
		s.keepsSecrets(s.Cdist("explain", s.Name, object).Exits(0))
	}
	s.Cdist("explain", s.Name, "__file$T/data.template").Contains("the object is sensitive")
	s.hasSecretData()
	s.has("$T/ann", "pass'wörd-"+secret+"\nlooked-up-"+secret+"\n")
	s.has("$T/settings", "key=value-"+secret+"\nopen=1\n")
	s.has("$T/source", "source-"+secret+"\npublic\n")

	s.keepsSecrets(s.Cdist("history", "-r", s.work, s.Name).Exits(0), s.Cdist("undo", "-n", "-vvvv", "-r", s.work, s.Name).Exits(0))

	// Only the public neighbours of secrets change now.
	s.put("$C/public", "2")
	s.put("$T/source", "source-"+secret+"\n")
	s.keepsSecrets(s.Config("--dry-run").Exits(0), s.Config("--diff", "--json", "-vvvv").Exits(0))

	// The site no longer knows the secrets that the files lose now.
	s.Manifest("echo none | __file $T/data.template --source -", "__file $T/data.pipe --state absent", "__key_value parameter --file $T/data.settings --delimiter = --state absent",
		"__line other --file $T/data.lines --line other")
	s.keepsSecrets(s.Config("--dry-run").Exits(0).Says("the last run left a secret"), s.Config("--diff").Exits(0))
	s.Manifest("echo other | __file $T/data.template --source -")
	s.Config("--dry-run").Contains("-none", "+other")
}

func TestSensitiveValuesAfterAnInterrupt(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	for _, twice := range []bool{false, true} {
		s := onServer(t, testhost.ServerOptions{})
		s.withSecrets()
		s.put("$C/wait", "")
		printed := &progress{}
		r := s.watch(printed, "--diff", "-vvvv", "-S")
		s.awaitGate("login")
		if interruptAndAwait(t, r, printed); twice {
			interrupt(r)
		} else {
			s.open("login")
		}
		s.keepsSecrets(r.Exits(130))
	}
}

func TestSensitiveValuesAfterAFailure(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	for _, stage := range []string{"explorer", "manifest", "gencode", "code", "validate", "conflict", "claim", "value", "usage",
		"login", "function", "mode", "part", "stdin", "git", "download"} {
		t.Run(stage, func(t *testing.T) {
			s := onServer(t, testhost.ServerOptions{})
			s.withSecrets()
			s.put("$C/fail."+stage, "")
			s.keepsSecrets(s.Config("--diff", "-vvvv").Exits(1))
			s.keepsSecrets(s.Config("--keep-going", "--json", "-vvvv").Exits(1))
		})
	}
}

func TestSensitiveValuesAfterACutConnection(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	// The first requests differ in kind; the many later ones are alike.
	for request := 1; ; request += 1 + request/3 {
		s.withSecrets()
		s.Server.SetHook(at(request, func() testhost.Action { return testhost.CutReply }))
		r := s.Config("--diff", "-vvvv")
		status := r.Status()
		if s.keepsSecrets(r); status == 0 || t.Failed() {
			return
		} else if s.Server.Requests() < request {
			t.Fatalf("the run fails without a cut:\n%s", r.Output())
		}
	}
}

func TestNextRunRemovesWhatAKilledRunKept(t *testing.T) {
	t.Parallel()
	for _, command := range [][]string{{"config"}, {"resource"}} {
		s := onServer(t, testhost.ServerOptions{})
		s.Write("type/__account/attributes/password", "The password.", "", "Sensitive: yes")
		s.Write("type/__account/explorer/state", gate("explorer"))
		s.Manifest("__account ann --password " + secret)
		args := slices.Concat(command, []string{"-c", "$S"}, s.Flags, []string{s.Name})
		if command[0] == "resource" {
			args = append(args, "__account", "ann", "--password", secret)
		}
		r := s.Cdist(args...)
		s.awaitGate("explorer")
		kill(r)
		s.open("explorer")
		s.awaitUnlocked()
		s.keepsSecrets(s.Config().Exits(0))
	}
}

// Where printf is a program, or cannot print bytes, a shell is tempted to put
// content into arguments. The target's programs are wrapped to record theirs.
func TestSensitiveValuesStayOutOfTheTargetsCommandLines(t *testing.T) {
	t.Parallel()
	for _, name := range shells {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testhost.Need(t, name)
			s := onDebian(t, testhost.HostOptions{})
			s.useShell(name)
			s.put("/usr/local/bin/record", s.expand("#!/bin/dash\necho \"$0 $*\" >>$C/commands\nexec \"/usr/bin/${0##*/}\" \"$@\"\n"))
			s.Sh("cd /usr/local/bin; chmod +x record; for name in printf echo env awk sed grep test [ cat dd; do ln -s record $name; done")
			s.withSecrets()
			s.keepsSecrets(s.Config().Exits(0))
			s.has("$T/ann", "pass'wörd-"+secret+"\nlooked-up-"+secret+"\n")
			if !strings.Contains(s.content("$C/commands"), "code-remote") {
				t.Error("no command lines were recorded")
			}
		})
	}
}
