package testhost

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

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
