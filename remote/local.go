package remote

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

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

func (localTransport) hangUp(resident *process) {
	resident.stdin.Close()
	resident.exitedWithin(time.Minute)
	resident.release()
}
