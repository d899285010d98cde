package faults

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"filippo.io/age"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// routes are the ways by which data reaches an object. Each has a secret of its
// own, so that none is masked for the sake of another.
var routes = []string{
	"template", "shouted", "pipe", "encoded", "rendered", "parameter", "line", "fragment", "interpolated", "function",
	"given", "gencode", "command", "late", "literal", "global", "mistake", "url", "computed",
}

func secretOf(route string) string { return route + "-" + secret + "-data" }

// vaultValue is what ansible-vault makes of secretOf("vault"), with the password "sesame".
const vaultValue = `vault: !vault |
          $ANSIBLE_VAULT;1.1;AES256
          39303566396135636433313262333535393339353766643932386631623138386161653334323761
          6533313631656561313366613063626664633431306434320a613963623730326431343839333430
          36363633616262356361643062626634363933373039363664333739336461623136313361633161
          6366356362313964650a663737633435343838323237626133353262636430626664623630636136
          31343631656535323337323364383162626664633632613266623734653238353031`

// withEncryptedData gives the lines of common.yaml and of a manifest for values that are
// secret only because they were decrypted.
func (s *site) withEncryptedData(validate string) (data, manifest []string) {
	identity, err := age.GenerateHybridIdentity()
	e2e.Must(s.T, err)
	encrypt := func(route string) []byte {
		var file bytes.Buffer
		text, err := age.Encrypt(&file, identity.Recipient())
		e2e.Must(s.T, err)
		_, err = fmt.Fprint(text, secretOf(route))
		e2e.Must(s.T, errors.Join(err, text.Close()))
		return file.Bytes()
	}
	for _, route := range []string{"age-template", "age-parameter", "age-pipe", "age-export"} {
		data = append(data, route+": {deep: ['ENC[age,"+base64.StdEncoding.EncodeToString(encrypt(route))+"]']}")
		s.put("$T/data."+route, "key=old-"+secret+"\n")
	}
	s.put("$T/data.age-file", "old-"+secret+"\n")
	e2e.WriteFile(s.T, s.Dir+"/files/key.age", string(encrypt("age-file")))
	s.Write("files/data.age-template", `{{lookup "age-template" | toJson}}`)
	s.Write("recipients", identity.Recipient().String())
	s.Write("identity", identity.String())
	s.Write("vault-password", "sesame")
	s.Env = append(s.Env, "CDIST_IDENTITY="+s.Dir+"/identity", "ANSIBLE_VAULT_PASSWORD_FILE="+s.Dir+"/vault-password")
	return append(data, vaultValue), []string{
		"__file $T/data.age-template --template $S/files/data.age-template",
		`__key_value age --key key --file $T/data.age-parameter --delimiter = --value "$(cdist lookup age-parameter.deep.0)"`,
		"cdist lookup age-pipe.deep.0 | __file $T/data.age-pipe --source -",
		"cdist lookup age-export.deep.0 | __file $T/data.age-export --source - --export",
		"__file $T/data.age-file --source $S/files/key.age --decrypt " + validate,
		"cdist lookup vault | __file $T/data.vault --source -",
	}
}

// withSecretData gives the lines of a manifest that has no --sensitive for them.
func (s *site) withSecretData(validate string) []string {
	data := []string{
		"account::token: looked-up-" + secret, "login::key: " + secretOf("implied"), "dsn: db:%{lookup('secret::interpolated')}",
		"lookup_options:", `  "^secret::": {convert_to: Sensitive}`, "  login::key: {convert_to: Sensitive}",
	}
	for _, route := range routes {
		data = append(data, "secret::"+route+": "+secretOf(route))
	}
	encrypted, decrypting := s.withEncryptedData(validate)
	s.Write("data/common.yaml", append(data, encrypted...)...)
	for _, name := range []string{"template", "shouted", "pipe", "rendered", "lines", "concat", "function", "login"} {
		s.put("$T/data."+name, "old-"+secret+"\n")
	}
	s.put("$T/data.settings", "parameter=old-"+secret+"\n")
	s.put("$T/data.late", "late=old-"+secret+"\n")
	s.put("$T/data.records", "ann old-note old-"+secret+"\n")
	for name, text := range map[string]string{
		"template": `{{lookup "secret::template"}}`, "shouted": `{{lookup "secret::shouted" | upper}}`, "rendered": `{{lookup "secret::rendered"}}`,
		"fragment": `{{lookup "secret::fragment"}}`, "function": `{{call "password"}}`,
	} {
		s.Write("files/data."+name, text)
	}
	s.Write("functions/password", "#!/bin/sh", "cdist lookup secret::function", "[ ! -e $C/fail.function ] || { cdist lookup secret::function >&2; exit 1; }")
	s.onController("chmod +x $S/functions/password")

	s.Write("type/__login/parameter/optional", "password", "key")
	s.Write("type/__login/explorer/old", snoop, "cat $T/data.login")
	s.Write("type/__login/gencode-remote", snoop, `cd "$__object"`, `cat explorer/old parameter/* >&2`, `echo "change $(cat explorer/old)" >>"$__messages_out"`,
		`echo "cat $T/data.login - >&2 <<'END'"; cat parameter/*; echo END`,
		`cat <<'END'`, snoop, `[ ! -e $C/wait ] || { `+gate("login")+`; }`, `[ ! -e $C/fail.login ]`, `END`)
	s.Write("type/__writer/manifest", `mkdir -p "$__object/files"`, `cdist render $S/files/data.rendered >"$__object/files/content"`,
		`__file $T/data.rendered --source "$__object/files/content"`)
	s.Write("type/__writer/gencode-remote", `echo "echo $(cdist lookup secret::gencode) | tee $T/data.gencode"`)
	s.Write("type/__late/explorer/nothing", "echo")
	s.Write("type/__late/manifest", `__key_value late --file $T/data.late --delimiter = --value "$(cdist lookup secret::late)"`)
	s.Write("type/__record/attributes/note", "A note.", "", "Property: yes")
	s.Write("type/__record/attributes/pin", "A secret.", "", "Property: yes", "Sensitive: yes")
	s.Write("type/__record/mapper/target-files", "echo $T/data.records")
	s.Write("type/__record/mapper/parse", `while read -r id note pin; do printf 'id=%s\nnote=%s\npin=%s\n\n' "$id" "$note" "$pin"; done`)
	s.Write("type/__record/mapper/format", `awk -F= '$0 == "" { print r["id"], r["note"], r["pin"]; next } { r[$1] = $2 }'`)
	s.Write("files/literal", secretOf("literal"))

	refusing := httptest.NewServer(http.NotFoundHandler())
	s.T.Cleanup(refusing.Close)
	url := `"http://ann:$(cdist lookup secret::url)@` + refusing.Listener.Addr().String() + `/x"`
	return append(decrypting,
		"__line early --file $T/data.late --line early",
		"__file $T/data.template --template $S/files/data.template "+validate,
		"__file $T/data.shouted --template $S/files/data.shouted",
		"__file $T/data.function --template $S/files/data.function",
		"cdist lookup secret::pipe | __file $T/data.pipe --source - "+validate,
		"cdist lookup secret::encoded | base64 | __file $T/data.encoded --source -",
		`echo '{{lookup "secret::computed" | replace "-data" ""}}' | cdist render - | __file $T/data.computed --source -`,
		"cdist lookup dsn | __file $T/data.interpolated --source -",
		`__key_value parameter --file $T/data.settings --delimiter = --value "$(cdist lookup secret::parameter)"`,
		`__line line --file $T/data.lines --line "pw $(cdist lookup secret::line)"`,
		`__line neighbour --file $T/data.template --line "$(cat $C/public 2>/dev/null || echo 1)"`,
		"echo public | __file $T/data.concat --source - --conflicthandler concat",
		"__file $T/data.concat --template $S/files/data.fragment --conflicthandler concat",
		`__line literal --file $T/data.literal --line "$(cat $S/files/literal)"; cdist lookup secret::literal >&2`,
		`cdist lookup secret::global >"$__global/note"`,
		"__record ann --note new",
		`__exec command --command "echo $(cdist lookup secret::command) | tee $T/data.command" --unless "false $(cdist lookup secret::command)"`,
		`__login given --password "$(cdist lookup secret::given)"`,
		"__login implied",
		"__writer a",
		"require=__login/given __late a",
		`[ ! -e $C/fail.mode ] || __file $T/odd --mode "$(cdist lookup secret::mistake)"`,
		`[ ! -e $C/fail.part ] || __ssh_authorized_key k --file $T/keys --key "$(printf %045d 0) $(cdist lookup secret::mistake)"`,
		`[ ! -e $C/fail.stdin ] || { echo "$(printf %064d 0) $(cdist lookup secret::mistake)" | __file $T/data.pipe --source -; }`,
		"[ ! -e $C/fail.git ] || __git $T/clone --source "+url,
		"[ ! -e $C/fail.download ] || __download $T/download --url "+url,
	)
}

func (s *site) hasSecretData() {
	s.T.Helper()
	for _, route := range []string{"pipe", "rendered", "function", "gencode", "command", "literal", "age-pipe", "vault"} {
		s.has("$T/data."+route, secretOf(route)+"\n")
	}
	s.has("$T/data.computed", "computed-"+secret+"\n")
	s.has("$T/data.age-file", secretOf("age-file"))
	s.has("$T/data.age-parameter", "key="+secretOf("age-parameter")+"\n")
	s.has("$T/data.template", secretOf("template")+"\n1\n")
	s.has("$T/data.concat", secretOf("fragment")+"\npublic\n")
	s.has("$T/data.late", "late="+secretOf("late")+"\nearly\n")
	s.has("$T/data.records", "ann new old-"+secret+"\n")
}

// A value that is a secret of one host is common text on another, whichever runs first.
func TestSecretsOfOneHostChangeNothingForAnother(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Write("hiera.yaml", "version: 5")
	s.Write("data/common.yaml", "db: {user: postgres}", "lookup_options: {db: {convert_to: Sensitive}}")
	s.Manifest(`if [ "$__target_host" = `+s.Name+` ]; then cdist lookup db.user; else echo postgres; fi | __file $T/user --source -`,
		"echo public | __file $T/public --source -")
	for _, hosts := range [][]string{{s.Name, "@local"}, {"@local", s.Name}} {
		r := s.Cdist(append([]string{"config", "-c", "$S", "-n", "-r", s.work}, hosts...)...).Exits(0)
		e2e.Equal(t, fmt.Sprint(strings.Count(r.Output(), "+public"), strings.Count(r.Output(), "+++ ")), "2 3")
		for name, want := range map[string]bool{s.Name: true, "@local": false} {
			if text := s.Cdist("explain", name, "__file$T/user").Exits(0).Output(); strings.Contains(text, "is sensitive") != want {
				t.Errorf("after %s, on %s:\n%s", hosts, name, text)
			}
		}
	}
}

// The login in a URL is masked although nothing calls it a secret.
func TestLoginsInURLsAreNotShown(t *testing.T) {
	t.Parallel()
	testhost.Need(t, "git", "curl")
	s := onServer(t, testhost.ServerOptions{})
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	url := "http://ann:" + secret + "@" + refusing.Listener.Addr().String() + "/x"
	s.Manifest("__git $T/clone --source "+url, "__download $T/a --url "+url+` --cmd-get 'echo cannot get %s >&2; false'`, "__download $T/b --download remote --url "+url)
	for _, r := range []*e2e.Run{s.Config("-n", "-vvvv").Exits(0), s.Config("--keep-going", "-vvvv").Exits(1), s.Cdist("explain", s.Name, "__download$T/a").Exits(0)} {
		if output := r.Output(); strings.Contains(output, secret) || !strings.Contains(output, "http://[sensitive]@") {
			t.Errorf("%s:\n%s", r.Cmd.Args, output)
		}
	}
}
