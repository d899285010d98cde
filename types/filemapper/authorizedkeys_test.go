package filemapper

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"cdist/internal/testhost"
)

func numberedKey(n int) string {
	blob := ssh.Marshal(struct{ Type, Key string }{ssh.KeyAlgoED25519, fmt.Sprintf("%0*d", ed25519.PublicKeySize, n)})
	return ssh.KeyAlgoED25519 + " " + base64.StdEncoding.EncodeToString(blob)
}

func authorizedKeysLaws() laws {
	one, two := numberedKey(1), numberedKey(2)
	return laws{
		use:       "authorized_keys",
		records:   []string{one, ` from="a,b",command="x \" y"` + "\t" + one + "  M\xfcller x ", "no-pty " + two + " same", numberedKey(3) + " same", "future,from=a " + numberedKey(4)},
		foreign:   []string{"", "# " + one, "1024 35 1234 old", `command="open ` + one, `command="echo ` + two + ` x"`, "ssh-rsa AAAA cut", "\x00"},
		wishes:    []Wish{wish("a", "key="+one), wish("b", "key="+two+" c", "option=restrict"), wish("c", "key="+one, "comment=x", "keep-duplicates")},
		fresh:     []Wish{wish("new", "key="+numberedKey(9))},
		withValue: func(id, value string) Wish { return wish(id, "key="+one, "option=command="+id, "comment="+value) },
		numbered:  func(n int) (string, Wish) { return numberedKey(n), wish("k", "key="+numberedKey(n)+" c") },
	}
}

func TestAuthorizedKeysLaws(t *testing.T)  { authorizedKeysLaws().test(t) }
func FuzzAuthorizedKeys(f *testing.F)      { authorizedKeysLaws().fuzz(f) }
func BenchmarkAuthorizedKeys(b *testing.B) { authorizedKeysLaws().benchmark(b) }

func TestAuthorizedKeys(t *testing.T) {
	key := numberedKey(1)
	encoded := func(fields any) string { return base64.StdEncoding.EncodeToString(ssh.Marshal(fields)) }
	future := "ssh-future " + encoded(struct{ Type, Key string }{"ssh-future", "x"})
	token := ssh.KeyAlgoSKED25519 + " " + encoded(struct{ Type, Key, Application string }{ssh.KeyAlgoSKED25519, strings.Repeat("k", 32), "ssh:"})
	runExamples(t, "authorized_keys", []example{
		{name: "adds", wish: wish("k", "key="+key+" c\r\n", "option=pty", `option=command="x y"`), after: `pty,command="x y" ` + key + " c\n", says: `added to /etc/f (pty,command="x y" ` + key + " c)"},
		{name: "in place", before: "a\t" + key + "  old\n#\n", wish: wish("k", "key=pty "+key+" own", "comment=new"), after: "pty\t" + key + "  new\n#\n"},
		{name: "open duplicate goes", before: key + "\nrestrict " + key + "\n", wish: wish("k", "key="+key, "option=restrict"), after: "restrict " + key + "\n"},
		{name: "removes", before: "a " + key + " c\n", wish: absent(wish("k", "key="+key)), says: "removed from /etc/f (a " + key + " c)"},
		{name: "removes a damaged key", before: "ssh-rsa AAA x\n", wish: absent(wish("k", "key=ssh-rsa AAA"))},
		{name: "unknown type", wish: wish("k", "key="+future), after: future + "\n"},
		{name: "security key", wish: wish("k", "key="+token), after: token + "\n"},
		{name: "no key", wish: wish("k", "key=oops"), refused: "not a valid public key"},
		{name: "cut short", wish: wish("k", "key="+key[:len(key)-4]), refused: "cut short"},
		{name: "other type", wish: wish("k", "key="+strings.Replace(key, "ed25519", "rsa", 1)), refused: "not of the type ssh-rsa"},
		{name: "private", wish: wish("k", "key=-----BEGIN OPENSSH PRIVATE KEY-----\nx"), refused: "private key"},
		{name: "blank in option", wish: wish("k", "key="+key, "option=command=a b"), after: `command="a b" ` + key + "\n"},
		{name: "value or option", wish: wish("k", "key="+key, "option=command=a,no-pty"), refused: "needs double quotes"},
		{name: "misspelt option", wish: wish("k", "key=no-ptty "+key), refused: "did you mean no-pty?"},
	})
}

func TestAuthorizedKeysSuitSSHKeygen(t *testing.T) {
	testhost.Need(t, "ssh-keygen")
	for _, kind := range []string{"ed25519", "ecdsa", "rsa -b 1024"} {
		public, err := exec.CommandContext(t.Context(), "sh", "-c", `ssh-keygen -q -N '' -f "$0/k" -t `+kind+` && cat "$0/k.pub"`, t.TempDir()).Output()
		if err != nil {
			t.Fatal(err)
		}
		w := wish("k", "key="+string(public), `option=command="a, \"b\""`, "option=no-pty", "comment=my key")
		claim, _ := openUse(t, "authorized_keys").Claim(w)
		if listed := programReads(t, "authorized_keys", "# keys", `ssh-keygen -l -f "$1"`, w); !strings.Contains(listed, " "+claim.Record+" my key (") {
			t.Errorf("ssh-keygen lists %q, not %s", listed, claim.Record)
		}
	}
}
