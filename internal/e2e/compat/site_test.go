package compat

import (
	"os"
	"path/filepath"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const (
	oracleProgram = "/usr/bin/cdist"
	oracleConf    = "/usr/lib/python3/dist-packages/cdist/conf"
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

// site lies on a controller that has both programs. Names and paths are the same
// for every site, so that what is made from two of them can be compared.
type site struct{ *e2e.Site }

// newSite makes one host both controller and target, unless they are to talk over SSH.
func newSite(t *testing.T, overSSH bool) site {
	t.Helper()
	testhost.Need(t, oracleProgram, "ssh", "scp", "rsync")
	lab := testhost.NewLab(t)
	target := lab.Debian(testhost.HostOptions{Name: targetName})
	controller := target
	if overSSH {
		controller = lab.Debian(testhost.HostOptions{Name: "controller"})
		for _, name := range []string{"id_ed25519", "known_hosts"} {
			controller.Install(filepath.Join(lab.Home, ".ssh", name), "/root/.ssh/"+name, 0o600)
		}
		controller.Run("echo " + target.Address + " " + targetName + " >>/etc/hosts")
	}
	s := site{e2e.Inside(t, controller)}
	s.Host, s.Name, s.OnHost = target, targetName, target.Command
	s.install(t, remoteExecPath, remoteExec, 0o755)
	s.install(t, remoteCopyPath, remoteCopy, 0o755)
	return s
}

// install makes a file on the controller. No part of the path may be a symbolic link.
func (s site) install(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	e2e.WriteFile(t, s.ControllerRoot+path, content)
	e2e.Must(t, os.Chmod(s.ControllerRoot+path, mode))
}

// shell runs code on the controller, and returns its exit status and its output,
// with both streams in the order of writing.
func (s site) shell(t *testing.T, code string) (int, string) {
	t.Helper()
	r := e2e.Start(t, s.Command("/bin/sh", "-c", "exec 2>&1; "+code))
	return r.Status(), r.Output()
}
