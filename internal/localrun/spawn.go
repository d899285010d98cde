package localrun

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// spawn starts a program with umask 077.
func spawn(argv []string, attr *os.ProcAttr) (*os.Process, error) {
	// A script that was just written stays "busy" while any other child of
	// ours, between its fork and exec, holds a copy of the writing descriptor.
	for pause := time.Millisecond; ; pause *= 2 {
		process, err := startMasked(argv, attr)
		if !errors.Is(err, syscall.ETXTBSY) || pause >= 2*time.Second {
			return process, err
		}
		time.Sleep(pause)
	}
}

// startThroughShell sets the umask at the price of a second exec.
func startThroughShell(argv []string, attr *os.ProcAttr) (*os.Process, error) {
	return os.StartProcess("/bin/sh", append([]string{"sh", "-c", `umask 077 && exec "$@"`, "sh"}, argv...), attr)
}

type processEntry struct{ pid, parent, session int }

// killFamily kills a script, its group and session, and its descendants that
// left those, as timeout(1) and setsid(1) do. Each is stopped first, so that
// none forks or loses its parent while the family is being found.
func killFamily(leader int) {
	family := map[int]bool{leader: true}
	// Errors only say that a process is already gone.
	_ = syscall.Kill(-leader, syscall.SIGSTOP)
	for grown := true; grown; {
		grown = false
		for _, p := range listProcesses() {
			if !family[p.pid] && (family[p.parent] || p.session == leader) {
				family[p.pid] = true
				grown = syscall.Kill(p.pid, syscall.SIGSTOP) == nil || grown
			}
		}
	}
	_ = syscall.Kill(-leader, syscall.SIGKILL)
	for pid := range family {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

//go:embed janitor.sh
var janitorCode string

// A janitor is a shell that cleans up if this process dies without Close. A
// manifest must not survive that: its shell functions would wait for ever.
type janitor struct {
	command *exec.Cmd
	input   io.WriteCloser
}

func startJanitor(privateDir string) (*janitor, error) {
	command := exec.Command("/bin/sh", "-c", janitorCode, "cdist-janitor", privateDir)
	command.Env = []string{}
	command.Dir = "/"
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{command, input}, command.Start()
}

// watch has the process group killed should this process die before forget.
func (j *janitor) watch(group int) (forget func()) {
	fmt.Fprintf(j.input, "+%d\n", group)
	return func() { fmt.Fprintf(j.input, "-%d\n", group) }
}

func (j *janitor) dismiss() {
	fmt.Fprintln(j.input, "done")
	j.input.Close()
	_ = j.command.Wait() // it has nothing to report
}
