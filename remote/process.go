package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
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
