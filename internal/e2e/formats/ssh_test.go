package formats

import "testing"

func TestSSHDObeysTheOptions(t *testing.T) {
	w := debian(t)
	const before = "Include /srv/sshd_config.d/*.conf\nUseDNS no\nMatch User g\n  Banner none\n"
	w.WriteFile("/srv/sshd_config", before)
	w.WriteFile("/srv/sshd_config.d/50.conf", "UseDNS yes\n")
	w.Run("mkdir /srv/sshd_config.d/directory.conf")
	set := func(call string) string { return "__sshd_config --file /srv/sshd_config " + call }
	calls := []string{
		set("MaxAuthTries --value 3"), set("a --option AcceptEnv --value 'A B'"), set("X11Forwarding --match 'User g' --value yes"),
		set(`ForceCommand --match 'User h' --value 'echo "a  b" # c'`), "__sshd_config LoginGraceTime --file /srv/sshd_config.d/60.conf --value 7",
	}
	w.apply(append(calls, set("UseDNS --value yes"))...)
	effective := func(user string) string {
		return "/usr/sbin/sshd -T -f /srv/sshd_config -C user=" + user + " | grep -E '^(maxauthtries|acceptenv|x11forwarding|forcecommand|logingracetime) ' | sort"
	}
	w.prints(effective("g"), "acceptenv A\nacceptenv B\nforcecommand none\nlogingracetime 7\nmaxauthtries 3\nx11forwarding yes\n")
	w.prints(effective("h"), "acceptenv A\nacceptenv B\nforcecommand echo \"a  b\" # c\nlogingracetime 7\nmaxauthtries 3\nx11forwarding no\n")
	w.lists("UseDNS --file /srv/sshd_config.d/50.conf --value yes", "__sshd_config", "--file", "/srv/sshd_config")
	w.refuse("/srv/sshd_config.d/50.conf:1", set("UseDNS --value no"))
	w.refuse("sshd -t says", set("MaxAuthTries --value many"))
	w.apply(absent(calls...)...)
	w.prints("cat /srv/sshd_config /srv/sshd_config.d/60.conf", before)
}

func TestKeysOfAUser(t *testing.T) {
	onBoth(t, func(w world) {
		const file = "/srv/my home/.ssh/authorized_keys"
		w.Run(`mkdir -p '/srv/my home'; echo 'carol:x:4401:4400::/srv/my home:/bin/sh' >>/etc/passwd; echo staffers:x:4400: >>/etc/group`)
		w.put("files/keys", "\ufeff"+keyOne+" one\r\n\r\n# c\r\n"+keyTwo)
		both := `__ssh_authorized_keys carol --option 'command="echo * x"' --key "$(cat "$__files/keys")"`
		w.apply(both)
		w.prints("cat '"+file+"'", `command="echo * x" `+keyOne+" one\n"+`command="echo * x" `+keyTwo+"\n")
		w.prints("cd '/srv/my home'; stat -c '%a %u %g' .ssh .ssh/*", "700 4401 4400\n600 4401 4400\n")
		w.lists("__ssh_authorized_key one ", "__ssh_authorized_key", "--file", file)

		w.Run("echo 'not a key' >>'" + file + "'")
		w.refuse("names no key", "__ssh_authorized_keys carol --key '' --remove-unknown")
		w.refuse("not a valid public key", "__ssh_authorized_keys carol --key oops --remove-unknown")
		w.refuse("no user nobody-here", "__ssh_authorized_keys nobody-here --key '"+keyOne+"'")
		w.apply("__ssh_authorized_keys keys --owner carol --key '" + keyTwo + "' --comment 'a b' --remove-unknown")
		w.prints("cat '"+file+"'", keyTwo+" a b\nnot a key\n")
		w.apply(absent(both)...)
		w.prints("cat '"+file+"'", "not a key\n")
		w.apply(absent("__ssh_dot_ssh carol")...)
		w.prints("ls -A '/srv/my home'", "")
	})
}

func TestPurgeKeepsDeclaredKeys(t *testing.T) {
	w := debian(t)
	w.WriteFile("/srv/keys", keyOne+" stray\n"+keyTwo+"\nno-pty "+keyOne+"\n")
	w.apply("__ssh_authorized_key k --file /srv/keys --key '"+keyTwo+"'", "__purge keys --type __ssh_authorized_key --file /srv/keys")
	w.prints("cat /srv/keys", keyTwo+"\n")
}
