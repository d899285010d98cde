package testhost

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, text)
	}
	return strings.TrimSpace(string(text))
}

func TestOpenSSHReachesTheServer(t *testing.T) {
	Need(t, "ssh", "scp")
	home := t.TempDir()
	server := StartServer(t, home, ServerOptions{})
	config := filepath.Join(home, ".ssh", "config")
	output(t, exec.Command("scp", "-F", config, config, server.Name+":copy"))
	if got := output(t, exec.Command("ssh", "-F", config, server.Name, "ls")); got != "copy" {
		t.Errorf("ls printed %q", got)
	}
}

func TestLabHostsAreSeparateAndVanish(t *testing.T) {
	Need(t, "ssh")
	const path = "/etc/cdist-testhost-probe"
	var roots []string
	t.Run("lab", func(t *testing.T) {
		lab := NewLab(t)
		hosts := []*Host{lab.Debian(HostOptions{}), lab.Debian(HostOptions{RTT: time.Millisecond}), lab.BusyBox(HostOptions{})}
		for i, name := range []string{"host1", "host2", "dumb1"} {
			roots = append(roots, hosts[i].Root)
			output(t, lab.Command("ssh", name, "uname -n >>"+path))
			if got, _ := os.ReadFile(hosts[i].Root + path); string(got) != name+"\n" || hosts[i].ReadFile(path) != name+"\n" {
				t.Errorf("%s has %q", name, got)
			}
			hosts[i].AddUser("ann", "/bin/sh")
			if got := output(t, lab.Command("ssh", "ann@"+name, "id -un")); got != "ann" {
				t.Errorf("logged in to %s as %q", name, got)
			}
		}
		cmd := lab.Command("pwd")
		cmd.Dir = t.TempDir()
		if got := output(t, cmd); got != cmd.Dir {
			t.Errorf("ran in %s", got)
		}
	})
	for _, root := range append(roots, "") {
		if _, err := os.Stat(root + path); err == nil {
			t.Errorf("%s%s outlived the test", root, path)
		}
	}
}

func TestAppletsCanBeTakenAway(t *testing.T) {
	host := NewLab(t).BusyBox(HostOptions{Without: []string{"stat", "base64", "sha256sum", "md5sum", "sha1sum", "sha512sum", "tar", "od", "awk", "readlink"}})
	got := host.Run(`for name in stat base64 sha256sum md5sum od awk tar cat; do command -v $name >/dev/null && echo $name; done
		for link in /bin/*; do
			[ ! -L "$link" ] || case $link in /bin/[abmorst]*) "$link" --help 2>&1 | grep "applet not found" || true ;; esac
		done`)
	if got != "cat\n" {
		t.Errorf("found %q", got)
	}
}
