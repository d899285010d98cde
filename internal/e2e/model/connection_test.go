package model

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"

	"cdist/internal/e2e"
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
	bin := t.TempDir()
	var user atomic.Value
	s := e2e.OnServer(t, testhost.ServerOptions{
		Env: []string{"PATH=" + bin + ":" + os.Getenv("PATH")},
		Configure: func(config *ssh.ServerConfig) {
			config.AuthLogCallback = func(login ssh.ConnMetadata, _ string, _ error) { user.Store(login.User()) }
		},
	})
	// This name has no port in the SSH configuration.
	e2e.WriteFile(t, s.Base+"/home/.ssh/config", fmt.Sprintf("Host web\n\tHostName 127.0.0.1\n\tIdentityFile %[1]s/.ssh/id_ed25519\n"+
		"\tUserKnownHostsFile %[1]s/.ssh/known_hosts\n", s.Base+"/home"))
	e2e.WriteFile(t, bin+"/sudo", standInSudo)
	e2e.Must(t, os.Chmod(bin+"/sudo", 0o700))
	s.Write("hiera.yaml", "version: 5\nhierarchy:\n  - {name: host, path: \"%{trusted.certname}.yaml\"}\n")
	s.Manifest("__note x")
	s.Write("type/__note/gencode-remote", "echo 'echo \"${BECAME-no}\" >"+s.Base+"/log'\n")

	port := fmt.Sprintf("cdist::port: %d\n", s.Server.Port)
	for _, test := range []struct{ name, data, args, user, became, complaint string }{
		{name: "port", data: port, args: "web", user: "root", became: "no"},
		{name: "all", data: port + "cdist::user: admin\ncdist::become: sudo\n", args: "web", user: "admin", became: "yes"},
		{name: "flag wins", data: port + "cdist::user: admin\n", args: "--user flag web", user: "flag", became: "no"},
		{name: "name wins", data: "cdist::port: 1\ncdist::user: admin\n", args: fmt.Sprint("named@web:", s.Server.Port), user: "named", became: "no"},
		{name: "bad port", data: "cdist::port: ssh\n", args: "web", complaint: `cdist::port is "ssh"`},
		{name: "bad become", data: port + "cdist::become: su\n", args: "web", complaint: `cdist::become is "su"`},
	} {
		s.Write("data/web.yaml", test.data)
		e2e.WriteFile(t, s.Base+"/log", "")
		r := s.Cdist(strings.Fields("config -c site -o out -r target " + test.args)...)
		failed := r.Status() != 0
		switch became := strings.TrimSpace(e2e.ReadFile(t, s.Base+"/log")); {
		case failed != (test.complaint != "") || !strings.Contains(r.Output(), test.complaint):
			t.Errorf("%s: status %d\n%s", test.name, r.Status(), r.Output())
		case became != test.became || !failed && user.Load() != test.user:
			t.Errorf("%s: logged in as %v, and became root: %q", test.name, user.Load(), became)
		}
	}
}
