package localrun

import (
	"errors"
	"os"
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
