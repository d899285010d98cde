package formats

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/shell"
)

func TestSSHDObeysTheOptions(t *testing.T) {
	s := debian(t)
	const before = "Include /srv/sshd_config.d/*.conf\nUseDNS no\nMatch User g\n  Banner none\n"
	s.Host.WriteFile("/srv/sshd_config", before)
	s.Host.WriteFile("/srv/sshd_config.d/50.conf", "UseDNS yes\n")
	s.Sh("mkdir /srv/sshd_config.d/directory.conf")
	set := func(call string) string { return "__sshd_config --file /srv/sshd_config " + call }
	calls := []string{
		set("MaxAuthTries --value 3"), set("a --option AcceptEnv --value 'A B'"), set("X11Forwarding --match 'User g' --value yes"),
		set(`ForceCommand --match 'User h' --value 'echo "a  b" # c'`), "__sshd_config LoginGraceTime --file /srv/sshd_config.d/60.conf --value 7",
	}
	s.Converge(append(calls, set("UseDNS --value yes"))...)
	effective := func(user string) string {
		return "/usr/sbin/sshd -T -f /srv/sshd_config -C user=" + user + " | grep -E '^(maxauthtries|acceptenv|x11forwarding|forcecommand|logingracetime) ' | sort"
	}
	s.Prints(effective("g"), "acceptenv A\nacceptenv B\nforcecommand none\nlogingracetime 7\nmaxauthtries 3\nx11forwarding yes\n")
	s.Prints(effective("h"), "acceptenv A\nacceptenv B\nforcecommand echo \"a  b\" # c\nlogingracetime 7\nmaxauthtries 3\nx11forwarding no\n")
	lists(s, "UseDNS --file /srv/sshd_config.d/50.conf --value yes", "__sshd_config", "--file", "/srv/sshd_config")
	s.Apply(set("MaxAuthTries --value many")).Exits(1).Contains("sshd -t says")
	s.Converge(absent(calls...)...)
	s.Prints("cat /srv/sshd_config /srv/sshd_config.d/60.conf", before)
}

func TestKeysOfAUser(t *testing.T) {
	onBoth(t, func(s *e2e.Site) {
		const file = "/srv/my home/.ssh/authorized_keys"
		s.Sh(`mkdir -p '/srv/my home'; echo 'carol:x:4401:4400::/srv/my home:/bin/sh' >>/etc/passwd; echo staffers:x:4400: >>/etc/group`)
		e2e.WriteFile(s.T, s.Dir+"/files/keys", "\ufeff"+keyOne+" one\r\n\r\n# c\r\n"+keyTwo)
		both := `__ssh_authorized_keys carol --option 'command="echo * x"' --key "$(cat "$__files/keys")"`
		s.Converge(both)
		s.Prints("cat '"+file+"'", `command="echo * x" `+keyOne+" one\n"+`command="echo * x" `+keyTwo+"\n")
		s.Prints("cd '/srv/my home'; stat -c '%a %u %g' .ssh .ssh/*", "700 4401 4400\n600 4401 4400\n")
		lists(s, "__ssh_authorized_key one ", "__ssh_authorized_key", "--file", file)

		s.Sh("echo 'not a key' >>'" + file + "'")
		s.Apply("__ssh_authorized_keys carol --key '' --remove-unknown").Exits(1).Contains("names no key")
		s.Apply("__ssh_authorized_keys carol --key oops --remove-unknown").Exits(1).Contains("not a valid public key")
		s.Apply("__ssh_authorized_keys nobody-here --key '" + keyOne + "'").Exits(1).Contains("no user nobody-here")
		s.Converge("__ssh_authorized_keys keys --owner carol --key '" + keyTwo + "' --comment 'a b' --remove-unknown")
		s.Prints("cat '"+file+"'", keyTwo+" a b\nnot a key\n")
		s.Converge(absent(both)...)
		s.Prints("cat '"+file+"'", "not a key\n")
		s.Converge(absent("__ssh_dot_ssh carol")...)
		s.Prints("ls -A '/srv/my home'", "")
	})
}

// withAccount adds the user carol, and gives a public key and a command on the host that logs in with it.
func withAccount(s *e2e.Site) (key, login string) {
	key = s.Sh("useradd -m -p '*' carol; ssh-keygen -q -t ed25519 -N '' -f /srv/id; cat /srv/id.pub")
	return strings.TrimSpace(key), "ssh -F none -i /srv/id -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=quiet " +
		"-o KexAlgorithms=curve25519-sha256 carol@" + s.Host.Address + " echo in || echo out"
}

func TestKeyOptionsSuitSSHD(t *testing.T) {
	s := debian(t)
	key, login := withAccount(s)
	call := func(option string) string {
		return "__ssh_authorized_keys carol --key '" + key + "' --option " + shell.Quote(option)
	}
	for option, want := range map[string]string{
		"command=echo a,b c": "a,b c\n", `No-Pty, command="echo \"x\""`: "x\n", "from=192.0.2.0/24,*": "in\n",
		`restrict,pty,environment="A_1=b",expiry-time="20991231Z",permitopen="[::1]:*",permitlisten="80",tunnel="any"`: "in\n",
	} {
		s.Converge(call(option))
		s.Prints(login, want)
	}
	for _, option := range []string{
		"no-ptty", "no-restrict", `pty="yes"`, "command", `command="a"b`, `command="a",command="b"`, `principals="carol"`, `from="192.0.2.1/24,*"`,
		`from="*,,a"`, `environment="A"`, `expiry-time="2099-12-31"`, `permitopen="host"`, `permitlisten="70000"`, `tunnel="tun0"`, "command=true,no-pty",
	} {
		s.Apply(call(option)).Exits(1).Contains("sshd would ignore")
		s.Host.WriteFile("/home/carol/.ssh/authorized_keys", option+" "+key+"\n")
		s.Prints(login, "out\n")
	}
}

func TestLinkedDotSSH(t *testing.T) {
	s := debian(t)
	key, login := withAccount(s)
	call := "__ssh_authorized_keys carol --key '" + key + "'"
	s.Sh("cd /home/carol; mkdir dotfiles /srv/other; ln -s dotfiles .ssh; chown -h carol dotfiles .ssh")
	s.Converge(call)
	s.Prints("cd /home/carol; readlink .ssh; stat -c %a dotfiles; "+login, "dotfiles\n700\nin\n")

	for _, target := range []string{"/srv/other", "/srv/missing"} {
		s.Sh("cd /home/carol; ln -sfn " + target + " .ssh; chown -h carol .ssh")
		s.Apply(call).Exits(1).Contains("is a link")
		s.Prints("readlink /home/carol/.ssh; find /srv/other -printf '%u '", target+"\nroot ")
	}
	s.Sh("ln -sfn dotfiles /home/carol/.ssh")
	s.Converge("__ssh_dot_ssh carol --state absent")
	s.Prints("cd /home/carol; test ! -h .ssh; ls dotfiles", "authorized_keys\n")
}
