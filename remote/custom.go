package remote

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"cdist/internal/shell"
)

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
func (customTransport) hangUp(resident *process) {
	resident.stdin.Close()
	resident.exitedWithin(2 * time.Second)
	resident.release()
}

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
	destination := Target{User: s.target.User, Host: s.target.bracketed()}.String() + ":" + path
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
