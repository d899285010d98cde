package rollback

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const (
	shutOut = "__sshd_config AllowUsers --value nobody --notify __service/ssh"
	sshd    = "__service ssh --state running"
)

// logsIn needs sshd to have loaded its old configuration again.
func logsIn(s *e2e.Site) {
	s.T.Helper()
	awaitUndone(s)
	s.Converge("__file /srv/again")
}

func TestLockOutBySSHD(t *testing.T) {
	s := start(t, (*testhost.Lab).Booted)
	s.Manifest(shutOut, sshd)
	s.Config(soon).Exits(1).Contains("rolled back")
	s.Sh("! grep ^AllowUsers /etc/ssh/sshd_config")
	logsIn(s)
}

func TestLockOutByFirewall(t *testing.T) {
	t.Parallel()
	for name, rule := range map[string]string{"all": "", "new connections": "ct state established accept;"} {
		t.Run(name, func(t *testing.T) {
			s := start(t, (*testhost.Lab).Booted)
			s.Sh("apt-get -qqy install nftables && systemctl start nftables")
			s.Write("files/rules", "flush ruleset", "table inet f { chain i { type filter hook input priority 0; policy drop; "+rule+" }; }")
			s.Manifest(`__file /etc/nftables.conf --source "$__files/rules" --notify __service/nftables`, "__service nftables --state running")
			s.Config(soon).Exits(1).Contains("rolled back")
			s.Sh("! nft list ruleset | grep 'policy drop' /etc/nftables.conf -")
			logsIn(s)
		})
	}
}

func TestLockOutOnBusyBox(t *testing.T) {
	s := start(t, (*testhost.Lab).BusyBox)
	s.Manifest("__file /root/.ssh/authorized_keys --state absent")
	s.Config(soon).Exits(1).Contains("rolled back")
	logsIn(s)
}

func TestConfirmationMustBecomeRoot(t *testing.T) {
	s := start(t, (*testhost.Lab).Debian)
	testhost.Need(t, "sudo")
	s.Host.AddUser("ann", "/bin/sh")
	s.Host.WriteFile("/etc/sudoers.d/ann", "ann ALL=(ALL) NOPASSWD: ALL\n")
	s.Flags = append(s.Flags, "--user", "ann", "--become", "sudo")
	s.Manifest("__file /etc/sudoers.d/ann --state absent")
	s.Config(soon).Exits(1).Contains("rolled back")
	logsIn(s)
}

func TestSharedConnectionProvesNothing(t *testing.T) {
	s := start(t, (*testhost.Lab).Booted)
	ssh := "ssh -o BatchMode=yes -o ControlMaster=auto -o ControlPersist=20 -o ControlPath=" + s.Base + "/master"
	s.Write("wrapper", "exec "+ssh+` "$@"`)
	for _, command := range []string{ssh, "sh " + s.Dir + "/wrapper"} {
		s.Manifest(shutOut, sshd)
		s.Config(soon, "--remote-exec", command).Exits(1).Contains("rolled back")
		logsIn(s)
	}
	s.Manifest(change)
	s.Config("--rollback", "--remote-exec", ssh).Exits(0).Contains("confirmed")
}

func TestDeliberateChangeOfPort(t *testing.T) {
	s := start(t, (*testhost.Lab).Booted)
	s.Manifest("echo ListenAddress "+s.Host.Address+":2200 | __file /etc/ssh/sshd_config.d/lab.conf --source - --notify __service/ssh", sshd)
	s.Config(soon).Exits(1).Contains("rolled back")

	s.Write("hiera.yaml", "version: 5")
	s.Write("data/common.yaml", "cdist::port: 2200")
	s.Name += ":22"
	s.Config("--rollback").Exits(0).Contains("confirmed")
	s.Name = strings.TrimSuffix(s.Name, ":22")
	s.Config("--check").Exits(0)

	s.Write("data/common.yaml", "cdist::port: 2201")
	s.Name += ":2200"
	s.Manifest("echo ListenAddress "+s.Host.Address+":2201 | __file /etc/ssh/sshd_config.d/lab.conf --source - --notify __service/ssh --notify __reboot",
		sshd, "require=__service/ssh __reboot", change)
	s.Config("--rollback").Exits(0).Contains("changed __reboot", "confirmed")
}

func TestRollbackAroundAReboot(t *testing.T) {
	s := start(t, (*testhost.Lab).Booted)
	const reboot = "require=__service/ssh __reboot --if-exists /run/due"
	s.Sh("touch /run/due")
	s.Manifest(shutOut, sshd, reboot)
	s.Config(soon).Exits(1).Contains("rolled back")
	s.Sh("[ -e /run/due ]")
	logsIn(s)

	s.Manifest(change, sshd, reboot, "__exec fails --command false")
	s.Config("--rollback").Exits(1).Contains("rolled back, because the run has failed")
	s.Prints("[ ! -e /run/due ]; cat /srv/f", "old\n")
}
