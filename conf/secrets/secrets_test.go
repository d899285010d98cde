package secrets

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/hex"
	"encoding/pem"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"
	"pgregory.net/rapid"

	"cdist/internal/mask"
	"cdist/internal/prompt"
)

// The seed is fixed; -rapid.seed=0 tries new cases.
func init() { _ = flag.Set("rapid.seed", "1") }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fileWith(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// newKey returns the two halves as they stand in files.
func newKey(kind string) (private, public string) {
	var key any = ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	switch kind {
	case "age":
		identity := must(age.GenerateX25519Identity()) //nolint:staticcheck // It is what most users have.
		return identity.String(), identity.Recipient().String()
	case "post-quantum":
		identity := must(age.GenerateHybridIdentity())
		return identity.String(), identity.Recipient().String()
	case "rsa":
		key = must(rsa.GenerateKey(rand.Reader, 3072))
	}
	line := ssh.MarshalAuthorizedKey(must(ssh.NewSignerFromKey(key)).PublicKey())
	return string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, "")))), strings.TrimSpace(string(line))
}

func keysOf(t testing.TB, private string) *Keys {
	t.Setenv("CDIST_IDENTITY", fileWith(t, private))
	return NewKeyring(prompt.New()).In(t.Context())
}

func TestRecipients(t *testing.T) {
	private, a := newKey("age")
	_, s := newKey("ed25519")
	for content, want := range map[string]string{
		"\ufeff# team\r\n\r\n  " + a + " # ann\r\n" + s + " bob@host # was ssh-rsa": "2 keys",
		"# team\r" + a + "\r":           "1 keys",
		"# nobody\n":                    "holds no public key",
		a + "\n" + private:              ":2: this is a private key",
		s + " bob@host" + s + " eve\n":  "two keys",
		s + " bob@host" + a:             "two keys",
		a + " # ann" + s:                "two keys",
		a[:len(a)-1]:                    "mistyped",
		s[:40]:                          "damaged",
		"ecdsa-sha2-nistp256 AAAA":      "only Ed25519 and RSA",
		"from=\"10.0.0.1\" " + s + "\n": "options",
	} {
		r, err := ReadRecipients(fileWith(t, content))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(len(r.keys), " keys")
		}
		if !strings.Contains(got, want) || strings.Contains(got, private) {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}

func TestValueOpensOrFails(t *testing.T) {
	private, public := newKey("ed25519")
	keys, recipients := keysOf(t, private), must(ReadRecipients(fileWith(t, public)))
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
		ciphertext := must(recipients.EncryptValue(text))
		at := rapid.IntRange(len(ValuePrefix), len(ciphertext)-1).Draw(t, "at")
		if got, err := keys.Value(ciphertext[:at] + "\n  " + ciphertext[at:]); err != nil || got != text {
			t.Fatalf("folded, it gives %q, %v", got, err)
		}
		cut := ciphertext[:at] + ciphertext[at+1:]
		if got, err := keys.Value(cut); err == nil || !IsCiphertext(cut) {
			t.Fatalf("without a byte, it gives %q", got)
		}
	})
}

func TestIdentityFindsItsPlaceInEachFile(t *testing.T) {
	private, mine := newKey("age")
	_, other := newKey("age")
	keys := keysOf(t, private)
	for _, team := range [][]string{{other, other, mine}, {mine, other}, {other}, {other, mine, other}, {mine}} {
		recipients := must(ReadRecipients(fileWith(t, strings.Join(team, "\n"))))
		if got, err := keys.Value(must(recipients.EncryptValue("x"))); (got == "x") != slices.Contains(team, mine) {
			t.Errorf("%q gives %q, %v", team, got, err)
		}
	}
}

func TestPostQuantumKeysWorkButDoNotMix(t *testing.T) {
	private, public := newKey("post-quantum")
	ciphertext := must(must(ReadRecipients(fileWith(t, public))).EncryptValue("x"))
	if got, err := keysOf(t, private).Value(ciphertext); got != "x" {
		t.Errorf("got %q, %v", got, err)
	}
	_, classic := newKey("age")
	if _, err := must(ReadRecipients(fileWith(t, public+"\n"+classic))).EncryptValue("x"); err == nil {
		t.Error("a classic key has weakened a post-quantum one")
	}
}

func TestOrdinaryTextIsNoCiphertext(t *testing.T) {
	for _, text := range []string{"ENC[", "ENC[utf8]", "the ENC[a,b] option", "$ANSIBLE_HOME"} {
		if IsCiphertext(text) {
			t.Errorf("%q is taken for ciphertext", text)
		}
	}
}

func FuzzValue(f *testing.F) {
	private, _ := newKey("age")
	f.Setenv("CDIST_IDENTITY", fileWith(f, private))
	f.Setenv(vaultPasswordVariable, fileWith(f, "sesame"))
	f.Add("ENC[age,YWdl]")
	f.Add("$ANSIBLE_VAULT;1.1;AES256\n" + hex.EncodeToString([]byte("00\n00\n00")))
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := NewKeyring(prompt.New()).In(t.Context()).Value(text); err == nil {
			t.Errorf("%q, which nobody has encrypted, gives %q", text, got)
		}
	})
}

func FuzzRecipients(f *testing.F) {
	f.Add("# a\nssh-ed25519 AAAA b\nage1x")
	f.Fuzz(func(t *testing.T, content string) {
		if r, err := ReadRecipients(fileWith(t, content)); err == nil && len(r.keys) == 0 {
			t.Errorf("%q gives no key and no error", content)
		}
	})
}

// BenchmarkThousandSecrets parses, decrypts and masks a file for ten recipients, of which the user is the last.
func BenchmarkThousandSecrets(b *testing.B) {
	for _, kind := range []string{"age", "ed25519", "rsa"} {
		b.Run(kind, func(b *testing.B) {
			var private, public, team, content string
			for range 10 {
				private, public = newKey(kind)
				team += public + "\n"
			}
			recipients := must(ReadRecipients(fileWith(b, team)))
			for i := range 1000 {
				content += fmt.Sprintf("key%d: %s\n", i, must(recipients.EncryptValue(rand.Text())))
			}
			before := processorTime()
			for b.Loop() {
				data := must(ParseData("f", []byte(content), false))
				mask.AddValue(must(Reveal(data, nil, keysOf(b, private).Value)))
			}
			b.ReportMetric((processorTime()-before).Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
