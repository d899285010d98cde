package compat

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"cdist/internal/testhost"
)

const (
	oracleProgram = "/usr/bin/cdist"
	oracleConf    = "/usr/lib/python3/dist-packages/cdist/conf"
	ourProgram    = "/opt/ours/cdist"
	targetName    = "target"
)

// A transport without SSH spares the oracle a login shell for each of its many
// commands. Like a login, it passes on no variable and starts in root's home.
const (
	remoteExecPath = "/opt/transport/exec"
	remoteExec     = `#!/bin/sh
[ "$1" != -l ] || shift 2
shift
umask 022
cd /root && exec env -i HOME=/root PATH=/bin:/usr/bin:/sbin:/usr/sbin /bin/sh -c "$*"
`
	remoteCopyPath = "/opt/transport/copy"
	remoteCopy     = `#!/bin/sh
for word; do
	shift
	set -- "$@" "${word#` + targetName + `:}"
done
exec cp -L "$@"
`
	transportFlags = "--remote-exec " + remoteExecPath + " --remote-copy " + remoteCopyPath
)

// world is a controller with both programs, and its target. Names and paths are
// the same in every world, so that what is made in two of them can be compared.
type world struct {
	controller, target *testhost.Host
}

// newWorld makes one host play both parts, unless they are to talk over SSH.
func newWorld(t *testing.T, overSSH bool) world {
	t.Helper()
	testhost.Need(t, oracleProgram, "ssh", "scp", "rsync")
	lab := testhost.NewLab(t)
	target := lab.Debian(testhost.HostOptions{Name: targetName})
	w := world{controller: target, target: target}
	if overSSH {
		w.controller = lab.Debian(testhost.HostOptions{Name: "controller"})
		for _, name := range []string{"id_ed25519", "known_hosts"} {
			w.controller.Install(filepath.Join(lab.Home, ".ssh", name), "/root/.ssh/"+name, 0o600)
		}
		w.controller.Run("echo " + target.Address + " " + targetName + " >>/etc/hosts")
	}
	binary, err := os.ReadFile(testhost.Binary(t))
	must(t, err)
	w.write(t, ourProgram, string(binary), 0o755)
	w.write(t, remoteExecPath, remoteExec, 0o755)
	w.write(t, remoteCopyPath, remoteCopy, 0o755)
	return w
}

// write makes a file on the controller. No part of the path may be a symbolic link.
func (w world) write(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	path = w.controller.Root + path
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	// A program that is open for writing cannot be started, and a child that
	// another test forks meanwhile would keep it open.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, []byte(content), mode))
	must(t, os.Chmod(path, mode))
}

// shell runs code on the controller, and returns its exit status and output.
func (w world) shell(t *testing.T, code string) (int, string) {
	t.Helper()
	output, err := w.controller.Command("/bin/sh", "-c", code).CombinedOutput()
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return exit.ExitCode(), string(output)
	}
	must(t, err)
	return 0, string(output)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
