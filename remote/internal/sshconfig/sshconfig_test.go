package sshconfig

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"testing"

	"cdist/internal/testhost"
)

func TestUserAndPort(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	for _, reader := range []string{"ssh", "library"} {
		t.Run(reader, func(t *testing.T) {
			config, dir := readText(t, "Host own\r\n  user="+me.Username+"\r\nHost named\r\n  User ann\r\n  Port 2200\r\n  HostName %h.example")
			if config.ssh = ""; reader == "ssh" {
				testhost.Need(t, "ssh")
				config.ssh = "ssh"
			}
			for _, c := range []struct {
				host Target
				want string
			}{
				{Target{Host: "plain"}, "fallback plain:22"}, {Target{Host: "own"}, me.Username + " own:22"},
				{Target{Host: "named"}, "ann named.example:2200"}, {Target{"bob", "named", 1}, "bob named.example:1"},
			} {
				e, err := config.Resolve(t.Context(), c.host, Overrides{}, "fallback")
				if err != nil {
					t.Fatal(err)
				}
				if got := e.User + " " + e.Address(); got != c.want || e.UserHostKeys[0] != filepath.Join(dir, "known_hosts") {
					t.Errorf("%v: got %s, keys in %s", c.host, got, e.UserHostKeys)
				}
			}
		})
	}
}

// readText reads a user's configuration with this text, and gives its directory.
func readText(t *testing.T, text string) (*Config, string) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	dir := filepath.Join(home, ".ssh")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "config"), []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return Read(func(ctx context.Context, program string, args ...string) ([]byte, error) {
		return exec.CommandContext(ctx, program, args...).Output()
	}), dir
}

func TestMarkedFilesAreReadWithoutSSH(t *testing.T) {
	for _, text := range []string{"\ufeffPort 7\n", "\xff\xfeP\x00o\x00r\x00t\x00 \x007\x00\n\x00"} {
		config, _ := readText(t, text)
		config.ssh = ""
		if e, err := config.Resolve(t.Context(), Target{Host: "web"}, Overrides{}, "root"); err != nil || e.Address() != "web:7" {
			t.Errorf("%q: got %+v, %v", text, e, err)
		}
	}
}

func TestSplitPaths(t *testing.T) {
	got := splitPaths("/home/a b/known ~/second")
	if want := []string{"/home/a b/known", "~/second"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestGarbledKeywordsAreLeftToSSH(t *testing.T) {
	for _, text := range []string{"Host a\n\ufeffPort 7\n", "P\x00o\x00r\x00t\x00 \x007\x00\n\x00"} {
		if config, _ := readText(t, text); !config.steers {
			t.Errorf("%q is taken to change nothing", text)
		}
	}
}
