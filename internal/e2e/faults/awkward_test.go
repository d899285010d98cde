package faults

import (
	"strings"
	"testing"

	"cdist/internal/testhost"
)

// asUser has the run log in as an ordinary user who owns the files.
func (p *product) asUser(loginShell string) {
	p.Host.AddUser("ann", loginShell)
	p.Sh("chown -R ann: $T")
	p.Name, p.work = "ann@"+p.Host.Name, "/home/ann/.cdist/target"
}

func (p *product) becoming(method string) {
	p.Host.AddUser("ann", "/bin/sh")
	p.Host.WriteFile("/etc/sudoers.d/ann", "ann ALL=(ALL) NOPASSWD: ALL\n")
	p.Host.WriteFile("/etc/doas.conf", "permit nopass ann\n")
	p.Flags = []string{"--user", "ann", "--become", method}
}

func (s *site) useShell(name string) { s.Sh(`ln -sf "$(command -v ` + name + `)" /bin/sh`) }

var shells = []string{"dash", "bash", "mksh", "yash", "busybox"}

func TestAwkwardDebian(t *testing.T) {
	t.Parallel()
	type target struct {
		needs   string
		options testhost.HostOptions
		prepare func(*product)
	}
	targets := map[string]target{
		"csh":           {needs: "tcsh", prepare: func(p *product) { p.asUser("/usr/bin/tcsh") }},
		"fish":          {needs: "fish", prepare: func(p *product) { p.asUser("/usr/bin/fish") }},
		"ordinary user": {prepare: func(p *product) { p.asUser("/bin/sh") }},
		"sudo":          {needs: "sudo", prepare: func(p *product) { p.becoming("sudo") }},
		"doas":          {needs: "doas", prepare: func(p *product) { p.becoming("doas") }},
		"MaxSessions 1": {options: testhost.HostOptions{SSHD: []string{"MaxSessions 1"}}, prepare: func(*product) {}},
		"banner": {
			needs:   "bash",
			options: testhost.HostOptions{SSHD: []string{"Banner /etc/passwd", "Subsystem sftp /usr/lib/openssh/sftp-server"}, NoSFTP: true},
			prepare: func(p *product) {
				p.asUser("/bin/bash")
				p.Host.WriteFile("/home/ann/.bashrc", "printf 'welcome os=x'; printf 'no mail' >&2\n")
			},
		},
		"noexec": {prepare: func(p *product) {
			p.Sh("mount -o remount,noexec /tmp; mount -t tmpfs -o noexec lib /var/lib")
		}},
		"noexec work directory in tmp": {prepare: func(p *product) {
			p.Sh("mount -o remount,noexec /tmp")
			p.work, p.Flags = "/tmp/it's ödd", []string{"--remote-out-dir", "/tmp/it's ödd"}
		}},
		"umask 000": {needs: "bash", prepare: func(p *product) {
			p.asUser("/bin/bash")
			p.Host.WriteFile("/home/ann/.bashrc", "umask 000\n")
		}},
		"umask 277": {needs: "bash", prepare: func(p *product) {
			p.asUser("/bin/bash")
			p.Host.WriteFile("/home/ann/.bashrc", "umask 277\n")
		}},
		"environment": {needs: "bash", prepare: func(p *product) {
			p.useShell("bash")
			p.asUser("/bin/bash")
			p.Host.WriteFile("/home/ann/.bashrc", "export LC_ALL=tr_TR.ISO-8859-9 LANGUAGE=de POSIXLY_CORRECT=1 CDPATH=/ TMPDIR=/nowhere "+
				"QUOTING_STYLE=c BLOCK_SIZE=human-readable LS_BLOCK_SIZE=human-readable TIME_STYLE=long-iso\n")
		}},
		"UTF-8 locale": {needs: "bash", options: testhost.HostOptions{SSHD: []string{"SetEnv LC_ALL=C.UTF-8"}}, prepare: func(p *product) { p.useShell("bash") }},
	}
	for _, name := range shells {
		targets[name+" as sh"] = target{needs: name, prepare: func(p *product) { p.useShell(name) }}
	}
	for name, target := range targets {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testhost.Need(t, strings.Fields(target.needs)...)
			p := onDebian(t, target.options).wholeProduct()
			target.prepare(p)
			p.survives()
		})
	}
}

func TestAwkwardBusyBox(t *testing.T) {
	t.Parallel()
	for name, without := range map[string][]string{
		"whole":      nil,
		"small":      {"stat", "base64", "sha256sum"},
		"no digests": {"stat", "base64", "sha256sum", "sha1sum", "md5sum"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onBusyBox(t, testhost.HostOptions{Without: without}).wholeProduct().survives()
		})
	}
}

func (p *product) survives() {
	p.T.Helper()
	p.Config("--check").Exits(3).Says(`\+kéy=välue`)
	for name, file := range p.files {
		p.has("$T/"+name, file.old)
	}
	p.completes()
	for _, dir := range []string{p.work, p.work + ".state", p.work + ".state/bucket", p.work + ".state/journal"} {
		if mode := p.Sh(`ls -ld "` + dir + `"`); !strings.HasPrefix(mode, "drwx------") {
			p.T.Errorf("not private: %s", mode)
		}
	}
	p.Cdist(append(append([]string{"bucket", "restore"}, p.Flags...), p.Name, "$T/settings")...).Exits(0)
	p.has("$T/settings", p.files["settings"].old)
	p.undoes()
}
