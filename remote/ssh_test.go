package remote

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"cdist/internal/testhost"
	"cdist/remote/internal/keys"
)

// sshDir is a test's ~/.ssh.
type sshDir struct {
	t    *testing.T
	home string
}

func newSSHDir(t *testing.T) sshDir { return sshDir{t, useHome(t, t.TempDir())} }

func (d sshDir) path(name string) string { return filepath.Join(d.home, ".ssh", name) }

func (d sshDir) read(name string) string {
	content, err := os.ReadFile(d.path(name))
	must(d.t, err)
	return string(content)
}

func (d sshDir) write(name, content string) {
	must(d.t, os.MkdirAll(d.path(""), 0o700))
	must(d.t, os.WriteFile(d.path(name), []byte(content), 0o600))
}

func (d sshDir) configure(text string) { d.write("config", text+"\n"+d.read("config")) }

func (d sshDir) serve(name string, configure func(*ssh.ServerConfig)) *testhost.Server {
	return testhost.StartServer(d.t, d.home, testhost.ServerOptions{Name: name, Configure: configure})
}

func (d sshDir) refusal(host string, options Options) error {
	_, err := tryOpen(d.t, newDialer(d.t), host, options)
	return err
}

func newKey(t *testing.T) (ed25519.PrivateKey, ssh.Signer) {
	_, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	must(t, err)
	return private, signer
}

func line(key ssh.PublicKey) string { return string(ssh.MarshalAuthorizedKey(key)) }

func accepting(key ssh.PublicKey) func(*ssh.ServerConfig) {
	return func(config *ssh.ServerConfig) {
		config.PublicKeyCallback = func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
			if !keys.Same(key, offered) {
				return nil, errors.New("unknown key")
			}
			return nil, nil
		}
	}
}

func TestBrokenConfigurationIsNamed(t *testing.T) {
	testhost.Need(t, "ssh")
	dir := newSSHDir(t)
	dir.write("config", "Port many\n")
	mentions(t, dir.refusal("127.0.0.1:1", Options{}), "SSH configuration", dir.path("config"), "line 1")
}

func TestHostKeys(t *testing.T) {
	dir := newSSHDir(t)
	server := dir.serve("web", nil)
	must(t, os.Remove(dir.path("config")))
	host := fmt.Sprintf("127.0.0.1:%d", server.Port)
	_, other := newKey(t)
	unrelated := "elsewhere " + strings.TrimSpace(line(other.PublicKey()))

	dir.write("known_hosts", unrelated)
	mentions(t, dir.refusal(host, Options{}), host, "host key", "--accept-new", ssh.FingerprintSHA256(server.HostKey.PublicKey()))
	open(t, host, Options{AcceptNew: true})
	open(t, host, Options{})
	if got := dir.read("known_hosts"); !strings.HasPrefix(got, unrelated+"\n") || strings.Count(got, "\n") != 2 {
		t.Errorf("known_hosts holds %q", got)
	}

	name := fmt.Sprintf("[127.0.0.1]:%d ", server.Port)
	dir.write("known_hosts", "# comment\r\n"+name+strings.TrimSpace(line(server.HostKey.PublicKey()))+"\r\n")
	open(t, host, Options{})
	dir.write("known_hosts", "\n"+name+line(other.PublicKey()))
	mentions(t, dir.refusal(host, Options{AcceptNew: true}), "host key", "changed", "known_hosts:2", "ssh-keygen")
	dir.write("known_hosts", "@revoked * "+line(server.HostKey.PublicKey()))
	mentions(t, dir.refusal(host, Options{AcceptNew: true}), "host key", "revoked")
	if server.Logins() != 3 {
		t.Errorf("%d logins", server.Logins())
	}
}

func TestRecordedKindOfHostKeyIsAskedFor(t *testing.T) {
	dir := newSSHDir(t)
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	must(t, err)
	server := dir.serve("web", func(config *ssh.ServerConfig) { config.AddHostKey(signer) })
	dir.configure("HostKeyAlias Old")
	dir.write("known_hosts", "old "+line(signer.PublicKey()))
	if run(t, open(t, "web", Options{}), "pwd") != server.Dir {
		t.Error("reached another server")
	}
}

func TestCertificates(t *testing.T) {
	dir := newSSHDir(t)
	_, authority := newKey(t)
	certify := func(key ssh.PublicKey, kind uint32, principal string) *ssh.Certificate {
		certificate := &ssh.Certificate{Key: key, CertType: kind, ValidPrincipals: []string{principal}, ValidBefore: ssh.CertTimeInfinity}
		must(t, certificate.SignCert(rand.Reader, authority))
		return certificate
	}
	_, hostKey := newKey(t)
	server := dir.serve("web", func(config *ssh.ServerConfig) {
		signer, err := ssh.NewCertSigner(certify(hostKey.PublicKey(), ssh.HostCert, "127.0.0.1"), hostKey)
		must(t, err)
		config.AddHostKey(signer)
		checker := &ssh.CertChecker{IsUserAuthority: func(key ssh.PublicKey) bool { return keys.Same(key, authority.PublicKey()) }}
		config.PublicKeyCallback = checker.Authenticate
	})
	mentions(t, dir.refusal("web", Options{}), "authentication as root", "id_ed25519")
	public, err := keys.ReadPublicKey(dir.path("id_ed25519.pub"))
	must(t, err)
	dir.write("id_ed25519-cert.pub", line(certify(public, ssh.UserCert, "root")))
	open(t, "web", Options{})
	dir.write("known_hosts", fmt.Sprintf("@cert-authority [127.0.0.*]:%d %s", server.Port, line(authority.PublicKey())))
	open(t, "web", Options{})
}

// openAll opens sessions side by side, as a run over many hosts does.
func openAll(t *testing.T, options Options, hosts ...string) []*Session {
	t.Helper()
	d := newDialer(t)
	sessions, errs := make([]*Session, len(hosts)), make([]error, len(hosts))
	var opening sync.WaitGroup
	for i, host := range hosts {
		opening.Go(func() { sessions[i], errs[i] = tryOpen(t, d, host, options) })
	}
	opening.Wait()
	must(t, errors.Join(errs...))
	return sessions
}

func TestPassphraseIsAskedOnceAndOnlyIfNeeded(t *testing.T) {
	dir := newSSHDir(t)
	private, signer := newKey(t)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("secret"))
	must(t, err)
	dir.write("locked", string(pem.EncodeToMemory(block)))
	dir.serve("a", accepting(signer.PublicKey()))
	dir.serve("b", accepting(signer.PublicKey()))
	dir.serve("plain", nil)
	dir.configure("IdentityFile ~/.ssh/locked")
	mentions(t, dir.refusal("a", Options{}), "encrypted", "ssh-add")

	t.Setenv("SSH_ASKPASS", script(t, `printf x >>"$HOME/.ssh/asked"; echo secret`))
	open(t, "plain", Options{})
	openAll(t, Options{}, "a", "b")
	if got := dir.read("asked"); got != "x" {
		t.Errorf("asked %d times", len(got))
	}
}

func TestAgent(t *testing.T) {
	dir := newSSHDir(t)
	held := agent.NewKeyring()
	var signers []ssh.Signer
	for range 8 {
		private, signer := newKey(t)
		must(t, held.Add(agent.AddedKey{PrivateKey: private}))
		signers = append(signers, signer)
	}
	listener, err := net.Listen("unix", filepath.Join(dir.home, "a"))
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(held, conn) }()
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", listener.Addr().String())
	dir.serve("second", accepting(signers[1].PublicKey()))
	dir.serve("eighth", accepting(signers[7].PublicKey()))
	_, stranger := newKey(t)
	dir.serve("none", accepting(stranger.PublicKey()))
	open(t, "second", Options{})
	mentions(t, dir.refusal("none", Options{}), "offered "+dir.path("id_ed25519")+", agent key", "IdentityFile")

	dir.write("eighth.pub", line(signers[7].PublicKey()))
	dir.configure("IdentitiesOnly yes\nIdentityFile %d/.ssh/eighth.pub")
	open(t, "eighth", Options{})
	mentions(t, dir.refusal("second", Options{}), "authentication")
}

func TestHostsShareTheirBastions(t *testing.T) {
	dir := newSSHDir(t)
	outer, inner, web := dir.serve("outer", nil), dir.serve("inner", nil), dir.serve("web", nil)
	dir.configure("Host web\n ProxyJump outer,ann@inner\nHost loop\n HostName 127.0.0.1\n ProxyJump loop")
	for _, s := range openAll(t, Options{}, "web", "web", "web", "web", "web", "web") {
		if run(t, s, "pwd") != web.Dir {
			t.Error("reached another server")
		}
	}
	if outer.Logins() != 1 || inner.Logins() != 1 || web.Logins() != 6 {
		t.Errorf("logins: %d, %d, %d", outer.Logins(), inner.Logins(), web.Logins())
	}
	mentions(t, dir.refusal("loop", Options{}), "circle")
	dir.write("known_hosts", "")
	mentions(t, dir.refusal("web", Options{}), "web: ", "jump host outer", "host key")
}

func TestProxyCommand(t *testing.T) {
	testhost.Need(t, "busybox")
	dir := newSSHDir(t)
	web := dir.serve("web", nil)
	dir.configure("Host web\n ProxyCommand busybox nc %h %p\nHost bad\n ProxyCommand sh -c 'echo no way to %n >&2'")
	if run(t, open(t, "web", Options{}), "pwd") != web.Dir {
		t.Error("reached another server")
	}
	mentions(t, dir.refusal("bad", Options{}), "ProxyCommand", "failed: no way to bad")
}

func TestServersThatDoNotAnswer(t *testing.T) {
	dir := newSSHDir(t)
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must(t, err)
	host := listener.Addr().String()
	mentions(t, dir.refusal(host, Options{Timeout: 50 * time.Millisecond}), host, "timed out")
	listener.Close()
	mentions(t, dir.refusal(host, Options{}), host, "refused", "check")
}

func TestDropBeforeLoginIsRetried(t *testing.T) {
	server := newSSHDir(t).serve("web", nil)
	server.CutAfter(5)
	open(t, "web", Options{})
	if server.Logins() != 1 {
		t.Errorf("%d logins", server.Logins())
	}
}

func TestLostConnection(t *testing.T) {
	dir := newSSHDir(t)
	server := dir.serve("web", nil)
	dir.configure("ServerAliveInterval 2\nServerAliveCountMax 1")
	for name, fault := range map[string]func(){
		"in part": func() { server.CutAfter(50_000) },
		"cut":     func() { server.SetHook(func(int) testhost.Action { return testhost.Cut }) },
		"stalled": func() { server.SetHook(func(int) testhost.Action { return testhost.Stall }) },
	} {
		s := open(t, "web", Options{})
		run(t, s, "echo $$ >shell")
		var batch Batch
		reply := batch.Run(Command{Code: "touch started"})
		batch.Put("padding", noise(100_000))
		fault()
		if err := s.Do(t.Context(), &batch); !errors.Is(err, ErrLost) || reply.Done {
			t.Errorf("%s: got %v", name, err)
		}
		if _, err := s.Exec(t.Context(), "true", nil, nil, nil); !errors.Is(err, ErrLost) {
			t.Errorf("%s: got %v", name, err)
		}
		server.SetHook(nil)
		run(t, open(t, "web", Options{}), gone("shell")+"; [ ! -e started ]")
	}
}

func TestOneConnectionAndOneRequestPerBatch(t *testing.T) {
	server := newSSHDir(t).serve("web", nil)
	s := open(t, "web", Options{})
	run(t, s, "true")
	server.SetHook(nil)
	var batch Batch
	for range 300 {
		batch.Put("file", []byte("x"))
		batch.Run(Command{Code: "echo x"})
	}
	must(t, s.Do(t.Context(), &batch))
	requests := server.Requests()
	must(t, s.Upload(t.Context(), "file", bytes.NewReader(noise(sftpThreshold)), sftpThreshold))
	if requests != 1 || server.Logins() != 1 || server.SFTPSessions() != 1 {
		t.Errorf("%d requests, %d logins, %d SFTP sessions", requests, server.Logins(), server.SFTPSessions())
	}
}

func TestBecomeWithPasswordOrRefusal(t *testing.T) {
	testhost.Need(t, "sudo", "doas")
	lab := testhost.NewLab(t)
	host := lab.Debian(testhost.HostOptions{})
	host.AddUser("ann", "/bin/sh")
	host.WriteFile("/etc/sudoers", "ann ALL=(ALL) ALL\n")
	host.WriteFile("/etc/doas.conf", "permit ann\n")
	host.WriteFile("/etc/pam.d/sudo", "auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n")
	host.Run("echo 'ann:open sesame' | chpasswd -c SHA512")
	dir := sshDir{t, useHome(t, lab.ClientHome)}
	sudo := Options{Become: "sudo", User: "ann"}

	mentions(t, dir.refusal("host1", sudo), "host1", "password", "NOPASSWD")
	mentions(t, dir.refusal("ann@host1", Options{Become: "doas"}), "doas", "nopass")
	t.Setenv("SUDO_ASKPASS", script(t, "echo wrong"))
	mentions(t, dir.refusal("host1", sudo), "rejected the password")

	t.Setenv("SUDO_ASKPASS", script(t, `printf x >>"$HOME/.ssh/asked"; echo 'open sesame'`))
	for _, s := range openAll(t, sudo, "host1", "host1") {
		must(t, s.Upload(t.Context(), "/root/file", strings.NewReader("content"), 7))
		if got := run(t, s, "id -u; cat /root/file"); got != "0\ncontent" {
			t.Errorf("got %q", got)
		}
	}
	if got := dir.read("asked"); got != "x" {
		t.Errorf("asked %d times", len(got))
	}
	host.WriteFile("/etc/sudoers", "")
	mentions(t, dir.refusal("host1", sudo), "cannot become root", "sudoers")
}

func TestUploadToFullDisk(t *testing.T) {
	lab := testhost.NewLab(t)
	lab.Debian(testhost.HostOptions{}).Run("mkdir /small; mount -t tmpfs -o size=64k small /small")
	useHome(t, lab.ClientHome)
	s := open(t, "host1", Options{})
	for size, cause := range map[int]string{500_000: "No space", sftpThreshold: "disk is full"} {
		mentions(t, s.Upload(t.Context(), "/small/file", bytes.NewReader(noise(size)), int64(size)), "/small/file", cause)
	}
}

// Dropbear closes a channel that has no command yet when another one's ends.
func TestDropbearRunsCommandsSideBySide(t *testing.T) {
	lab := testhost.NewLab(t)
	host := lab.BusyBox(testhost.HostOptions{RTT: 4 * time.Millisecond})
	t.Setenv("HOME", lab.ClientHome)
	dialer := NewDialer()
	defer dialer.Close()
	s, err := dialer.Open(t.Context(), Target{Host: host.Name}, Options{})
	must(t, err)
	defer s.Close()
	const workers, commands = 4, 15
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for range commands {
				if status, err := s.Exec(t.Context(), "printf x >>/tmp/count", nil, nil, nil); status != 0 || err != nil {
					t.Errorf("status %d, %v", status, err)
					return
				}
			}
		})
	}
	running.Wait()
	if got := len(host.ReadFile("/tmp/count")); got != workers*commands {
		t.Errorf("%d commands ran, want %d", got, workers*commands)
	}
}
