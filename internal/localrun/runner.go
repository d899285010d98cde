// Package localrun runs scripts on the controller and carries their calls
// (types, `cdist fact` and its kin, $__remote_exec) back to the engine.
//
// A call arrives by one of two paths that a script cannot tell apart: this
// executable started under the command's name, which hands its descriptors
// over a unix socket, or, in manifests on Linux, a shell function that uses
// builtins alone. Either way the call is synchronous, and reaches the Handler
// of the script that made it only while that script's Run lasts.
//
// The package changes nothing process-wide: no umask, directory or variable.
package localrun

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

// Options configure a Runner.
type Options struct {
	Shell     string        // runs scripts that are not executable; default /bin/sh
	TypeNames []string      // each becomes a command
	CacheDir  string        // keeps BinDir from run to run
	Timeout   time.Duration // per script; 0 is none
}

// Runner runs scripts for all hosts of a process. It is safe for concurrent use.
type Runner struct {
	shell    string
	types    map[string]bool
	timeout  time.Duration
	binDir   string
	private  string // mode 0700; its path is a plain shell word
	null     *os.File
	listener *net.UnixListener
	janitor  *janitor
	tracer   *tracer
	fast     *fastPath // nil where calls are always commands
	bashEnvs sync.Map  // interpreter -> func() (string, error)
	running  sync.Map  // token -> *activation
	close    func() error
}

// Start prepares the commands and begins to listen for calls.
func Start(o Options) (*Runner, error) {
	shell, err := exec.LookPath(cmp.Or(o.Shell, "/bin/sh"))
	if err != nil {
		return nil, fmt.Errorf("the local shell cannot be run: %w; check local_shell and CDIST_LOCAL_SHELL", err)
	}
	r := &Runner{shell: shell, timeout: o.Timeout, types: make(map[string]bool, len(o.TypeNames))}
	for _, name := range o.TypeNames {
		if isTypeName(name) {
			r.types[name] = true
		}
	}
	r.close = sync.OnceValue(r.release)
	if err := r.acquire(o.CacheDir); err != nil {
		return nil, errors.Join(fmt.Errorf("preparing to run local scripts: %w", err), r.Close())
	}
	return r, nil
}

func (r *Runner) acquire(cacheDir string) (err error) {
	if r.null, err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err != nil {
		return err
	}
	if r.private, err = makePrivateDir(); err != nil {
		return err
	}
	if r.janitor, err = startJanitor(r.private); err != nil {
		return err
	}
	if err = r.linkCommands(cacheDir); err != nil {
		return err
	}
	if r.listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: r.socketPath()}); err != nil {
		return err
	}
	r.tracer = &tracer{prefix: filepath.Join(r.private, "traced-"), types: r.types}
	if os.Getenv("CDIST_TYPE_CALLS") != "command" {
		r.fast = startFastPath(r)
	}
	go r.acceptCommands()
	r.fast.warmUp()
	return nil
}

// Close ends the scripts that still run and removes the temporary files.
func (r *Runner) Close() error { return r.close() }

func (r *Runner) release() error {
	for _, a := range r.running.Range {
		a.(*activation).cancel(errClosed)
	}
	if r.listener != nil {
		r.listener.Close()
	}
	r.fast.stop()
	err := os.RemoveAll(r.private)
	if r.janitor != nil {
		r.janitor.dismiss()
	}
	r.null.Close()
	return err
}

var errClosed = errors.New("cdist is shutting down")

// BinDir holds `cdist` and a command for each type. Run puts it first on PATH.
func (r *Runner) BinDir() string { return r.binDir }

// RemoteExec is the value for $__remote_exec: one word that needs no quoting.
func (r *Runner) RemoteExec() string { return r.toolPath(remoteExec) }

// RemoteCopy is the value for $__remote_copy: one word that needs no quoting.
func (r *Runner) RemoteCopy() string { return r.toolPath(remoteCopy) }

func (r *Runner) toolPath(tool string) string { return filepath.Join(r.private, toolPrefix+tool) }

func (r *Runner) socketPath() string { return filepath.Join(r.private, "socket") }
