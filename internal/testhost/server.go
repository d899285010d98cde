package testhost

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// ServerOptions shape a Server. The zero value behaves like a plain sshd.
type ServerOptions struct {
	Name        string   // the name in the SSH configuration; default "server1"
	NoSFTP      bool     // refuse the subsystem
	Banner      string   // printed on stdout and stderr before each command, as by a shell's start-up file
	MaxSessions int      // per connection; 0 is no limit
	LoginShell  string   // parses each command; default /bin/sh
	Env         []string // NAME=value for commands, which otherwise get only PATH, TMPDIR and HOME

	// Configure may change how the server authenticates itself and its users.
	Configure func(*ssh.ServerConfig)
}

// Server is an SSH server in the test process that lets any user name in. It
// also forwards connections to loopback, so it can be a jump host.
type Server struct {
	Name    string
	Port    int    // on 127.0.0.1
	Dir     string // the home and working directory of commands
	HostKey ssh.Signer

	options ServerOptions
	config  *ssh.ServerConfig
	life    context.Context // ends with the test
	workers sync.WaitGroup

	connections                          sync.Map // the keys are the open *faultyConn
	hook                                 atomic.Pointer[func(int) Action]
	requests, logins, transfers, allowed atomic.Int64
}

// StartServer starts a Server and makes it reachable by name for a cdist whose
// HOME is home: it adds a key, a Host block and a known_hosts line to home/.ssh.
// OpenSSH's ssh needs "-F home/.ssh/config". Several servers may share a home.
func StartServer(t testing.TB, home string, options ServerOptions) *Server {
	t.Helper()
	life, end := context.WithCancel(context.Background())
	s := &Server{Name: cmp.Or(options.Name, "server1"), Dir: t.TempDir(), options: options, life: life}
	s.HostKey = key(t, filepath.Join(t.TempDir(), "host_key"))
	authorized := userKey(t, home).PublicKey().Marshal()
	s.config = &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), authorized) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	s.config.AddHostKey(s.HostKey)
	if options.Configure != nil {
		options.Configure(s.config)
	}

	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	Must(t, err)
	s.workers.Go(func() { acceptAll(listener, func(conn net.Conn) { s.workers.Go(func() { s.serve(conn) }) }) })
	t.Cleanup(func() {
		end()
		listener.Close()
		s.workers.Wait()
	})
	s.Port = listener.Addr().(*net.TCPAddr).Port
	introduce(t, home, s.Name, s.Port, s.HostKey)
	return s
}

// introduce tells the SSH client of home about a server on 127.0.0.1.
func introduce(t testing.TB, home, name string, port int, hostKey ssh.Signer) {
	t.Helper()
	dir := filepath.Join(home, ".ssh")
	appendTo(t, filepath.Join(dir, "known_hosts"), fmt.Sprintf("[127.0.0.1]:%d %s", port, publicLine(hostKey)))
	appendTo(t, filepath.Join(dir, "config"), fmt.Sprintf(
		"Host %s\n\tHostName 127.0.0.1\n\tPort %d\n\tIdentityFile %q\n\tUserKnownHostsFile %q\n",
		name, port, filepath.Join(dir, "id_ed25519"), filepath.Join(dir, "known_hosts")))
}

// Logins counts the connections that authenticated.
func (s *Server) Logins() int { return int(s.logins.Load()) }

// SFTPSessions counts the uses of the SFTP subsystem.
func (s *Server) SFTPSessions() int { return int(s.transfers.Load()) }

func (s *Server) serve(raw net.Conn) {
	conn := &faultyConn{Conn: raw, server: s, closed: make(chan struct{})}
	defer conn.Close()
	s.connections.Store(conn, nil)
	defer s.connections.Delete(conn)
	defer context.AfterFunc(s.life, func() { conn.Close() })()
	_, channels, requests, err := ssh.NewServerConn(conn, s.config)
	if err != nil {
		return
	}
	s.logins.Add(1)
	go ssh.DiscardRequests(requests)
	var sessions atomic.Int64
	for incoming := range channels {
		switch {
		case incoming.ChannelType() == "direct-tcpip":
			go forward(incoming)
		case incoming.ChannelType() != "session", s.options.MaxSessions > 0 && int(sessions.Load()) >= s.options.MaxSessions:
			_ = incoming.Reject(ssh.ConnectionFailed, "open failed")
		default:
			if channel, requests, err := incoming.Accept(); err == nil {
				sessions.Add(1)
				s.workers.Go(func() {
					defer channel.Close()
					defer sessions.Add(-1)
					s.session(&faultyChannel{Channel: channel, conn: conn}, requests)
				})
			}
		}
	}
}

func forward(incoming ssh.NewChannel) {
	var request struct {
		Host     string
		Port     uint32
		From     string
		FromPort uint32
	}
	if ssh.Unmarshal(incoming.ExtraData(), &request) != nil || request.Host != "127.0.0.1" {
		_ = incoming.Reject(ssh.Prohibited, "only 127.0.0.1 is reachable")
		return
	}
	far, err := net.Dial("tcp4", net.JoinHostPort(request.Host, strconv.Itoa(int(request.Port))))
	if err != nil {
		_ = incoming.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer far.Close()
	channel, requests, err := incoming.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(far, channel)
		far.Close()
	}()
	_, _ = io.Copy(channel, far)
}

// session serves one channel until its command has ended.
func (s *Server) session(channel *faultyChannel, requests <-chan *ssh.Request) {
	for request := range requests {
		var payload struct{ Text string }
		_ = ssh.Unmarshal(request.Payload, &payload) // "shell" has none
		transfer := request.Type == "subsystem" && payload.Text == "sftp" && !s.options.NoSFTP
		agreed := transfer || request.Type == "exec" || request.Type == "shell"
		_ = request.Reply(agreed, nil)
		if !agreed {
			continue
		}
		go ssh.DiscardRequests(requests)
		if !channel.request() {
			return
		}
		if s.options.Banner != "" {
			_, _ = io.WriteString(channel.Channel, s.options.Banner)
			_, _ = io.WriteString(channel.Stderr(), s.options.Banner)
		}
		if transfer {
			s.transfer(channel)
		} else {
			s.execute(channel, cmp.Or(payload.Text, "exec /bin/sh"))
		}
		return
	}
}

// transfer counts as one request, however many messages it takes.
func (s *Server) transfer(channel *faultyChannel) {
	s.transfers.Add(1)
	channel.single = true
	if server, err := sftp.NewServer(channel, sftp.WithServerWorkingDirectory(s.Dir)); err == nil {
		_ = server.Serve()
		channel.exit(0)
	}
}

// execute behaves like sshd: a command gets a session of its own, outlives its
// connection, and learns of a lost one only through its pipes.
func (s *Server) execute(channel *faultyChannel, command string) {
	cmd := exec.Command(cmp.Or(s.options.LoginShell, "/bin/sh"), "-c", command)
	cmd.Dir = s.Dir
	cmd.Env = append([]string{systemPath, "HOME=" + s.Dir, "TMPDIR=" + os.TempDir()}, s.options.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, _ := cmd.StdinPipe() // Start reports a lack of descriptors
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if stdin == nil || stdout == nil || stderr == nil || cmd.Start() != nil {
		return
	}
	go func() {
		_, _ = io.Copy(stdin, channel)
		stdin.Close()
	}()
	var output sync.WaitGroup
	for from, to := range map[io.ReadCloser]io.Writer{stdout: channel, stderr: channel.Stderr()} {
		output.Go(func() {
			_, _ = io.Copy(to, from)
			from.Close()
		})
	}
	finished := make(chan struct{})
	defer close(finished)
	defer context.AfterFunc(s.life, func() {
		select { // an EXIT trap may still be clearing up
		case <-finished:
		case <-time.After(time.Second):
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			stdout.Close()
			stderr.Close()
		}
	})()
	if state, err := cmd.Process.Wait(); err == nil {
		if !state.Exited() || channel.loseReply.Load() {
			output.Wait()
		}
		channel.exit(state.ExitCode())
	}
	output.Wait()
	stdin.Close()
	_ = channel.CloseWrite()
}

// key returns the private key at path, first making it and path.pub if needed.
func key(t testing.TB, path string) ssh.Signer {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		_, private, err := ed25519.GenerateKey(nil)
		Must(t, err)
		block, err := ssh.MarshalPrivateKey(private, "")
		Must(t, err)
		content = pem.EncodeToMemory(block)
		appendTo(t, path, string(content))
	}
	signer, err := ssh.ParsePrivateKey(content)
	Must(t, err)
	Must(t, os.WriteFile(path+".pub", []byte(publicLine(signer)), 0o644))
	return signer
}

func userKey(t testing.TB, home string) ssh.Signer {
	t.Helper()
	return key(t, filepath.Join(home, ".ssh", "id_ed25519"))
}

func publicLine(signer ssh.Signer) string {
	return string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
}

func appendTo(t testing.TB, path, text string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	Must(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	Must(t, err)
}
