package model

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"

	"cdist/internal/testhost"
)

// standInSudo runs what follows its options, and says that it was used.
const standInSudo = `#!/bin/sh
while [ "$1" != -- ]; do shift; done
shift
export BECAME=yes
exec "$@"
`

func TestDataSaysHowToReachAHost(t *testing.T) {
	w := &world{t: t, dir: t.TempDir()}
	var user atomic.Value
	server := testhost.StartServer(t, w.dir, testhost.ServerOptions{
		Env: []string{"PATH=" + w.dir + "/bin:" + os.Getenv("PATH")},
		Configure: func(config *ssh.ServerConfig) {
			config.AuthLogCallback = func(login ssh.ConnMetadata, _ string, _ error) { user.Store(login.User()) }
		},
	})
	// This name has no port in the SSH configuration.
	w.write(".ssh/config", fmt.Sprintf("Host web\n\tHostName 127.0.0.1\n\tIdentityFile %[1]s/.ssh/id_ed25519\n"+
		"\tUserKnownHostsFile %[1]s/.ssh/known_hosts\n", w.dir))
	w.write("bin/sudo", standInSudo)
	w.check(os.Chmod(filepath.Join(w.dir, "bin/sudo"), 0o700))
	w.write("site/hiera.yaml", "version: 5\nhierarchy:\n  - {name: host, path: \"%{trusted.certname}.yaml\"}\n")
	w.write("site/manifest/init", "__note x\n")
	w.write("site/type/__note/gencode-remote", "echo 'echo \"${BECAME-no}\" >"+w.dir+"/log'\n")

	port := fmt.Sprintf("cdist::port: %d\n", server.Port)
	for _, test := range []struct{ name, data, args, user, became, complaint string }{
		{name: "port", data: port, args: "web", user: "root", became: "no"},
		{name: "all", data: port + "cdist::user: admin\ncdist::become: sudo\n", args: "web", user: "admin", became: "yes"},
		{name: "flag wins", data: port + "cdist::user: admin\n", args: "--user flag web", user: "flag", became: "no"},
		{name: "name wins", data: "cdist::port: 1\ncdist::user: admin\n", args: fmt.Sprint("named@web:", server.Port), user: "named", became: "no"},
		{name: "bad port", data: "cdist::port: ssh\n", args: "web", complaint: `cdist::port is "ssh"`},
		{name: "bad become", data: port + "cdist::become: su\n", args: "web", complaint: `cdist::become is "su"`},
	} {
		w.write("site/data/web.yaml", test.data)
		w.write("log", "")
		cmd := exec.Command(testhost.Binary(t), strings.Fields("config -c site -o out -r target "+test.args)...)
		cmd.Dir, cmd.Env = w.dir, []string{"HOME=" + w.dir, "PATH=" + os.Getenv("PATH")}
		output, err := cmd.CombinedOutput()
		switch became := strings.TrimSpace(w.logText()); {
		case (err != nil) != (test.complaint != "") || !strings.Contains(string(output), test.complaint):
			t.Errorf("%s: %v\n%s", test.name, err, output)
		case became != test.became || err == nil && user.Load() != test.user:
			t.Errorf("%s: logged in as %v, and became root: %q", test.name, user.Load(), became)
		}
	}
}
