package secrets

import (
	"os"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const byPassword = "Match all\nPasswordAuthentication yes"

// newMachine has the user ann, who has a password and no key.
func newMachine(lab *testhost.Lab, sshd ...string) *testhost.Host {
	host := lab.Debian(testhost.HostOptions{SSHD: sshd})
	host.AddUser("ann", "/bin/sh")
	host.WriteFile("/etc/pam.d/sshd", "auth required pam_unix.so nodelay\naccount required pam_unix.so\npassword required pam_unix.so\nsession required pam_permit.so\n")
	host.Run("echo 'ann:open sesame' | chpasswd -c SHA512; rm -rf ~ann/.ssh; chmod 600 /run/authorized_keys")
	return host
}

// askpass has $SSH_ASKPASS give the answer, and returns a count of its runs.
func askpass(s *e2e.Site, answer string) (asked func() int) {
	e2e.WriteFile(s.T, s.Base+"/asked", "")
	setProgram(s, "SSH_ASKPASS", "printf x >>"+s.Base+"/asked; echo '"+answer+"'")
	return func() int { return len(e2e.ReadFile(s.T, s.Base+"/asked")) }
}

// setProgram makes the variable name a shell script.
func setProgram(s *e2e.Site, variable, code string) {
	path := s.Base + "/" + variable
	e2e.WriteFile(s.T, path, "#!/bin/sh\n"+code+"\n")
	e2e.Must(s.T, os.Chmod(path, 0o755))
	s.Env = append(s.Env, variable+"="+path)
}

func TestOnePasswordLogsInToTheFleet(t *testing.T) {
	lab := testhost.NewLab(t)
	first := newMachine(lab, byPassword)
	interactive := newMachine(lab, "UsePAM yes", "KbdInteractiveAuthentication yes")
	impatient := newMachine(lab, "MaxAuthTries 3", byPassword)
	s := e2e.InLab(t, first)
	s.Name = "ann@host1"
	var config strings.Builder
	for _, name := range []string{"a", "b", "c", "d"} {
		e2e.Start(t, s.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)).Exits(0)
		config.WriteString("IdentityFile " + s.Base + "/" + name + "\n")
	}
	e2e.WriteFile(t, lab.Home+"/.ssh/config", "Host host3\n"+config.String())
	s.Manifest("__file /tmp/made")

	asked := askpass(s, "open sesame")
	s.Config().Exits(1).Contains("add --ask-pass")
	s.Config("--ask-pass", "-p", "ann@host2", "ann@host3").Exits(0)
	for _, host := range []*testhost.Host{first, interactive, impatient} {
		e2e.Equal(t, host.Run("stat -c %U /tmp/made"), "ann\n")
	}
	s.Cdist("facts", "--ask-pass", "root@host1").Exits(0) // takes the key
	if asked() != 1 {
		t.Errorf("asked %d times", asked())
	}

	interactive.Run("chage -d 0 ann")
	s.Cdist("facts", "--ask-pass", "ann@host2").Exits(1).Contains("the server asks", "expired")
	askpass(s, "wrong")
	s.Config("--ask-pass").Exits(1).Contains("the password did not log in")
	s.Config("--ask-pass", "--remote-exec", "ssh").Exits(1).Contains("built-in SSH client")
	s.Env = append(s.Env, "SSH_ASKPASS=")
	s.Config("--ask-pass").Exits(1).Contains("no terminal", "SSH_ASKPASS")
}

func TestPasswordIsOnlyForVerifiedTargets(t *testing.T) {
	lab := testhost.NewLab(t)
	s := e2e.InLab(t, newMachine(lab, byPassword))
	s.Name = "ann@host1"
	s.Manifest("__file /tmp/made")
	asked := askpass(s, "open sesame")
	dir := lab.Home + "/.ssh"

	e2e.WriteFile(t, dir+"/config", "Host inner\nHostName host1\nProxyJump ann@host1\n")
	s.Cdist("facts", "--ask-pass", "inner").Exits(1).Contains("a jump host needs a key")
	e2e.WriteFile(t, dir+"/known_hosts", "host1 "+e2e.ReadFile(t, dir+"/id_ed25519.pub"))
	s.Config("--ask-pass", "--accept-new").Exits(1).Contains("has changed")
	e2e.WriteFile(t, dir+"/known_hosts", "")
	e2e.WriteFile(t, dir+"/config", "StrictHostKeyChecking no\n")
	s.Config("--ask-pass").Exits(1).Contains("not in known_hosts")
	if asked() != 0 {
		t.Errorf("asked %d times", asked())
	}
	s.Config("--ask-pass", "--accept-new").Exits(0)
}
