package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if _, err := Read(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	for content, want := range map[string]string{
		"":                       "",
		"a":                      "a",
		"\ufeff":                 "",
		"\ufeffa\r\n\xe4":        "a\r\n\xe4",
		"a\ufeff\xff\xfe\x00":    "a\ufeff\xff\xfe\x00",
		"\xff\xfea\x00\xe4\x00":  "aä",
		"\xfe\xff\x00a\x00\xe4":  "aä",
		"\xff\xfea\x00\x00\xd8b": "a\ufffd\ufffd",
		"\xfe\xff" + strings.Repeat("\x20\xac", 9000): strings.Repeat("€", 9000),
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path); err != nil || string(got) != want {
			t.Errorf("%.40q: got %.40q, %v; want %.40q", content, got, err, want)
		}
	}
}
