package filemapper

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/shell"
	"cdist/internal/testhost"
)

func sshdLaws() laws {
	return laws{
		use: "sshd_config",
		records: []string{
			"  maxauthtries=6 # low", "MaxAuthTries\t4", "Port 22", "port 2222", "AcceptEnv LANG  LC_*", "AcceptEnv LANG", "Subsystem sftp /a",
			"Match User g\n  Banner none", "Match all\nMaxAuthTries 5", "match host h user g", `ForceCommand a # "b`, "KeepAlive no", "TCPKeepAlive yes", "Banner /M\xfcller",
		},
		foreign: []string{"", "# M\xfcller", "#MaxAuthTries 6", "#Match User x", "Port", `Banner "open`, "\x00"},
		wishes: []Wish{
			wish("Banner", "value=/b", "match=User g"), wish("MaxAuthTries", "value=6"), wish("Port", "value=22"), wish("AcceptEnv", "value=LANG X"),
			wish("AcceptEnv", "value=LC_*"), wish("Subsystem", "value=sftp /b"), wish("TCPKeepAlive", "value=yes"), absent(wish("port")),
			wish("x", "option=Banner", "value=/c", "match=User g", "match=Host h"),
		},
		fresh:     []Wish{wish("UseDNS", "value=no"), wish("UseDNS", "value=no", "match=User g"), wish("UseDNS", "value=no", "match=Host h User g")},
		withValue: func(id, value string) Wish { return wish(id, "value="+value) },
		numbered: func(n int) (string, Wish) {
			return fmt.Sprintf("Match User u%d\n\tBanner none", n), wish("Banner", "value=/b", fmt.Sprint("match=User u", n))
		},
	}
}

func TestSSHDLaws(t *testing.T)  { sshdLaws().test(t) }
func FuzzSSHD(f *testing.F)      { sshdLaws().fuzz(f) }
func BenchmarkSSHD(b *testing.B) { sshdLaws().benchmark(b) }

func TestSSHD(t *testing.T) {
	const block = "Match User g\n  Banner none\n"
	tries := wish("MaxAuthTries", "value=3")
	runExamples(t, "sshd_config", []example{
		{name: "before Match and its comment", before: "Port 22\n\n# g\n" + block, wish: tries, after: "Port 22\nMaxAuthTries 3\n\n# g\n" + block, says: "set MaxAuthTries 3"},
		{name: "after its example", before: "#MaxAuthTries 6\nPort 22\n", wish: tries, after: "#MaxAuthTries 6\nMaxAuthTries 3\nPort 22\n"},
		{name: "first wins", before: " maxauthtries = 6 # c\nMaxAuthTries 3\n", wish: tries, after: " maxauthtries = 3 # c\nMaxAuthTries 3\n"},
		{name: "Match all overrides", before: "MaxAuthTries 3\nMatch all\nMaxAuthTries 4\n", wish: tries, after: "MaxAuthTries 3\nMatch all\nMaxAuthTries 3\n"},
		{name: "other spelling", before: "PermitRootLogin \"without-password\"\n", wish: wish("permitrootlogin", "value=prohibit-password"), after: unchanged},
		{name: "older name", before: "KeepAlive no\n", wish: wish("TCPKeepAlive", "value=yes"), after: "KeepAlive yes\nTCPKeepAlive yes\n"},
		{name: "in a block", before: block, wish: wish("X11Forwarding", "value=no", "match=user g"), after: block + "  X11Forwarding no\n", says: "set [user g] X11Forwarding no"},
		{name: "new block", before: block, wish: wish("Banner", "value=/b", "match=User h"), after: block + "Match User h\n\tBanner /b\n"},
		{name: "emptied block", before: "Port 1\n" + block, wish: absent(wish("Banner", "match=User g")), after: "Port 1\n", says: "unset [User g] Banner"},
		{name: "second port", before: "Port 22\n", wish: wish("Port", "value=23"), after: "Port 22\nPort 23\n"},
		{name: "word is there", before: "AcceptEnv LANG LC_*\n", wish: wish("AcceptEnv", "value=LC_*"), after: unchanged},
		{name: "word goes", before: "AllowUsers a b  c # d\n", wish: absent(wish("AllowUsers", "value=a")), after: "AllowUsers b  c # d\n"},
		{name: "other value stays", before: "MaxAuthTries 4\n", wish: absent(tries), after: unchanged},
		{name: "subsystem", before: "Subsystem a /a\nSubsystem sftp /b\n", wish: wish("Subsystem", "value=sftp internal-sftp"), after: "Subsystem a /a\nSubsystem sftp internal-sftp\n"},
		{name: "comment in value", wish: wish("Banner", "value=a #b"), refused: "whole"},
		{name: "no value", wish: wish("Banner"), refused: "--value is required"},
		{name: "Match as option", wish: wish("Match", "value=all"), refused: "--match"},
	})
}

func TestSSHDIncludes(t *testing.T) {
	const main, early, late, include = "/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d/10.conf", "/etc/ssh/sshd_config.d/20.conf", "Include sshd_config.d/*.conf\n"
	tree := []string{main, include + "UseDNS yes\n", early, "#\nUseDNS no\nPort 23\nMatch User g\nBanner /g\n"}
	runTreeExamples(t, "sshd_config\nfile="+main, []treeExample{
		{name: "met elsewhere", before: tree, wish: wish("UseDNS", "value=no")},
		{name: "added elsewhere", before: tree, wish: wish("Port", "value=23")},
		{name: "overridden", before: tree, wish: wish("UseDNS", "value=yes"), refused: early + ":2:"},
		{name: "overridden in a block", before: tree, wish: wish("Banner", "value=/b", "match=User g"), refused: early + ":5:"},
		{name: "overridden by a list", before: []string{main, "Match User f,g\nBanner /g\n"}, wish: wish("Banner", "value=/b", "match=User g Host h"), refused: main + ":2:"},
		{name: "overridden by a longer list", before: []string{main, "Match User f,g,h Host *\nBanner /g\n"}, wish: wish("Banner", "value=/b", "match=User h,g"), refused: main + ":2:"},
		{name: "overridden by a wildcard", before: []string{main, "Match User f,g*\nBanner /g\n"}, wish: wish("Banner", "value=/b", "match=User gh"), refused: main + ":2:"},
		{name: "stays elsewhere", before: tree, wish: absent(wish("Port")), refused: early + ":3:"},
		{name: "new fragment loses", before: tree, wish: wish("UseDNS", "value=yes", "file="+late), refused: early + ":2:"},
		{name: "new fragment wins", before: tree[:2], wish: wish("UseDNS", "value=no", "file="+late), changed: []string{late, "UseDNS no\n"}},
		{name: "fragment loses to main", before: []string{main, "UseDNS yes\n" + include}, wish: wish("UseDNS", "value=no", "file="+late), refused: main + ":1:"},
		{name: "new fragment under [!...]", before: []string{main, "UseDNS yes\nInclude sshd_config.d/[!1]*\n"}, wish: wish("UseDNS", "value=no", "file="+late), refused: main + ":1:"},
		{name: "line above Include", before: []string{main, "#UseDNS no\n" + include, early, "UseDNS no\n"}, wish: wish("UseDNS", "value=yes"), changed: []string{main, "#UseDNS no\nUseDNS yes\n" + include}},
		{name: "conditional", before: []string{main, "Match User g\n" + include, early, "Banner /g\n"}, wish: wish("Banner", "value=/b", "match=User g"), refused: early + ":1:"},
		{name: "other condition", before: []string{main, "Match User g\n" + include, early, "Banner /g\n"}, wish: wish("Banner", "value=/b"), changed: []string{main, "Banner /b\nMatch User g\n" + include}},
		{name: "loop", before: []string{main, "Include sshd_config\n"}, wish: wish("Port", "value=1"), changed: []string{main, "Include sshd_config\nPort 1\n"}},
	})
}

// parsedFile is a target on which every path has one document.
type parsedFile struct {
	memoryFiles
	document Document
}

func (f parsedFile) Open(string) (Document, error) { return f.document, nil }

// BenchmarkSSHDMatchLists looks for the blocks that override each of many; time per block must not grow.
func BenchmarkSSHDMatchLists(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			mapper := openUse(b, "sshd_config\nfile="+testPath)
			var content []byte
			for n := range size {
				content = fmt.Appendf(content, "Match User u%d,x\nBanner none\n", n)
			}
			document, err := mapper.ParseFile(testPath, content)
			for b.Loop() {
				for n := 0; n < size && err == nil; n++ {
					_, err = mapper.SelectFile(wish("Banner", "value=/b", fmt.Sprintf("match=User u%d,x", n)), parsedFile{document: document})
				}
			}
			testhost.Must(b, err)
		})
	}
}

func TestSSHDValidationBlamesOnlyTheEdit(t *testing.T) {
	testhost.Need(t, "/usr/sbin/sshd")
	const noKey = "HostKey /nonexistent\n"
	for _, c := range []struct{ file, old, staged, refused string }{
		{"%s", noKey, noKey + "MaxAuthTries 3\n", ""},
		{"f", noKey, noKey + "MaxAuthTries many\n", "invalid"},
		{"f", "", "Bogus 1\n", "Bogus"},
		{"f", "Bogus 1\n", "Port 1\nBogus 1\n", ""},
		{"f", "Bogus 1\n", "Bogus 1\nWorse 1\n", "Worse"},
		{"sshd_config.d/a.conf", "", "AuthorizedKeysCommand /bin/true\n", ""},
		{"sshd_config.d/a.conf", "", "UseDNS perhaps\n", "perhaps"},
	} {
		dir := t.TempDir()
		file, staged := filepath.Join(dir, c.file), filepath.Join(dir, "staged")
		for _, err := range []error{os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(c.old), 0o600), os.WriteFile(staged, []byte(c.staged), 0o600)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		command := strings.ReplaceAll(openUse(t, "sshd_config").Handling(file).Validate, "%s", shell.Quote(staged))
		output, err := exec.CommandContext(t.Context(), "sh", "-c", command).CombinedOutput()
		if (err != nil) != (c.refused != "") || !strings.Contains(string(output), c.refused) {
			t.Errorf("%q gives %v, %q", c.staged, err, output)
		}
	}
}
