package secret

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// Editor is the user's editor.
type Editor struct {
	// Command is shell code, which gets the file's path as a further word.
	Command        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Again says whether the user wants to correct a mistake.
	Again func(ctx context.Context, mistake error) bool
}

// edit shows the content in a private directory outside of the site, until accept takes the result.
func (e Editor) edit(name string, content []byte, site string, accept func(edited []byte) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dir, remove, err := privateDir(site)
	if err != nil {
		return err
	}
	defer remove()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	for {
		if err := e.run(ctx, path); err != nil {
			return fmt.Errorf("the editor (%s) failed: %w", e.Command, err)
		}
		edited, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := accept(edited); err == nil || !e.wantsAgain(ctx, err) {
			return err
		}
	}
}

func (e Editor) wantsAgain(ctx context.Context, mistake error) bool {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	return e.Again(ctx, mistake)
}

func (e Editor) run(ctx context.Context, path string) error {
	// The terminal's keys are meant for the editor.
	keys := make(chan os.Signal, 1)
	signal.Notify(keys, os.Interrupt, syscall.SIGQUIT)
	defer signal.Stop(keys)
	editor := exec.CommandContext(ctx, "/bin/sh", "-c", e.Command+` "$@"`, "sh", path)
	editor.Stdin, editor.Stdout, editor.Stderr = e.Stdin, e.Stdout, e.Stderr
	editor.Cancel, editor.WaitDelay = func() error { return editor.Process.Signal(syscall.SIGTERM) }, time.Second
	return editor.Run()
}

// privateDir prefers memory to a disk. A process of its own removes the directory,
// with the editor's swap files, so that this happens even if cdist is killed.
func privateDir(site string) (dir string, remove func(), err error) {
	err = errors.New("found no directory outside of the site for the clear text; set TMPDIR")
	for _, parent := range []string{os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm", os.TempDir()} {
		if err != nil && parent != "" && !isWithin(site, resolve(parent)) {
			dir, err = os.MkdirTemp(resolve(parent), "cdist-secret-")
		}
	}
	if err != nil {
		return "", nil, err
	}
	remover := exec.Command("/bin/sh", "-c", `read -r _; command -p rm -rf "$1"`, "sh", dir)
	remover.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := remover.StdinPipe()
	if err == nil {
		err = remover.Start()
	}
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	return dir, func() {
		os.RemoveAll(dir)
		pipe.Close()
		_ = remover.Wait()
	}, nil
}
