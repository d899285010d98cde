package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"cdist/internal/shell"
)

// transport starts commands on one target. It is safe for concurrent use.
type transport interface {
	// spawn gives one simple command to the target's login shell.
	spawn(ctx context.Context, command string) (*process, error)
	// flush returns once what the target has sent so far has arrived.
	flush()
	// hangUp ends the resident shell's input, then the transport.
	hangUp(resident *process)
}

// process is a running command.
type process struct {
	stdin          io.WriteCloser
	preamble       string // goes to stdin first; writing it may take a round trip
	stdout, stderr io.Reader
	exited         chan struct{} // closed once status or lost is set
	pid            atomic.Int64  // on the target, once its shell has told
	status         int
	lost           error  // why there is no status
	release        func() // frees everything and unblocks readers; may be called again
}

// exitedWithin reports whether the process ends within the time.
func (p *process) exitedWithin(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// dismiss ends the process's input, and releases it after its exit or the limit.
func (p *process) dismiss(limit time.Duration) {
	p.stdin.Close()
	p.exitedWithin(limit)
	p.release()
}

// startChild runs a program on the controller. It uses bare pipes, so waiting
// for the child never waits for a daemon that inherited them.
func startChild(cmd *exec.Cmd) (*process, error) {
	var ours, theirs [3]*os.File
	closeAll := func(files *[3]*os.File) {
		for _, file := range files {
			file.Close()
		}
	}
	defer closeAll(&theirs)
	var errs [3]error
	theirs[0], ours[0], errs[0] = os.Pipe()
	ours[1], theirs[1], errs[1] = os.Pipe()
	ours[2], theirs[2], errs[2] = os.Pipe()
	err := errors.Join(errs[:]...)
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
		err = cmd.Start()
	}
	if err != nil {
		closeAll(&ours)
		return nil, err
	}
	p := &process{stdin: ours[0], stdout: ours[1], stderr: ours[2], exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); cmd.ProcessState == nil {
			p.lost = err
			return
		}
		p.status = cmd.ProcessState.ExitCode()
		if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			p.status = 128 + int(status.Signal())
		}
	}()
	p.release = sync.OnceFunc(func() {
		closeAll(&ours)
		// Signals fail if the child has ended, or runs as another user.
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if !p.exitedWithin(time.Second) {
			_ = cmd.Process.Kill()
		}
	})
	return p, nil
}

// shieldedCommand runs shell code that may still prompt on the terminal but
// outlives Ctrl-C, which the engine answers by stopping in good order.
func shieldedCommand(code string, args ...string) *exec.Cmd {
	return exec.Command("/bin/sh", append([]string{"-c", `trap "" INT; ` + code, "cdist"}, args...)...)
}

// localTransport is @local: the target is this machine.
type localTransport struct{}

func (localTransport) spawn(_ context.Context, command string) (*process, error) {
	cmd := exec.Command("/bin/sh", "-c", "exec "+command)
	if command == "/bin/sh" {
		cmd = exec.Command(command)
	}
	// As under sshd: no terminal, hence no Ctrl-C in the middle of an object.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return startChild(cmd)
}

func (localTransport) flush() {}

func (localTransport) hangUp(resident *process) { resident.dismiss(time.Minute) }

// customTransport is --remote-exec: a command called as "COMMAND host words".
type customTransport struct {
	target  Target
	options Options
}

func customCommand(flag, setting string, env []string, args ...string) (*exec.Cmd, error) {
	words := strings.Fields(setting)
	if _, err := exec.LookPath(words[0]); err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", flag, err)
	}
	cmd := shieldedCommand(`exec "$@"`, append(words, args...)...)
	cmd.Env = append(os.Environ(), env...)
	return cmd, nil
}

func (t customTransport) spawn(_ context.Context, command string) (*process, error) {
	cmd, err := customCommand("--remote-exec", t.options.RemoteExec, t.options.Env, t.target.String(), command)
	if err != nil {
		return nil, err
	}
	return startChild(cmd)
}

// flush can only allow for a slow link, since the command hides the connection.
func (customTransport) flush() { time.Sleep(time.Second) }

// hangUp is not patient: ssh stays for as long as a daemon holds its output.
func (customTransport) hangUp(resident *process) { resident.dismiss(2 * time.Second) }

// uploadByCommand uses --remote-copy, which can only send a file.
func (s *Session) uploadByCommand(ctx context.Context, path string, content io.Reader) error {
	spool, err := os.CreateTemp("", "cdist-upload-")
	if err != nil {
		return err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	if _, err := io.Copy(spool, content); err != nil {
		return err
	}
	destination := Target{User: s.target.User, Host: s.options.reached(s.target).bracketed()}.String() + ":" + path
	cmd, err := customCommand("--remote-copy", s.options.RemoteCopy, s.options.Env, spool.Name(), destination)
	if err != nil {
		return err
	}
	p, err := startChild(cmd)
	if err != nil {
		return err
	}
	complaint := newComplaint()
	status, err := attend(ctx, p, func() {}, nil, io.Discard, complaint)
	if err != nil {
		return err
	}
	if status != 0 {
		return fmt.Errorf("--remote-copy ended with status %d%s", status, said(complaint.String()))
	}
	return s.execChecked(ctx, "chmod 600 "+shell.Quote(path), nil, io.Discard)
}
