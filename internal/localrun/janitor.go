package localrun

import (
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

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
