//go:build !linux

package localrun

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

func startMasked(argv []string, attr *os.ProcAttr) (*os.Process, error) {
	return startThroughShell(argv, attr)
}

func listProcesses() (all []processEntry) {
	listing, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	for line := range strings.Lines(string(listing)) {
		var entry processEntry
		if _, err := fmt.Sscan(line, &entry.pid, &entry.parent); err == nil {
			entry.session, _ = unix.Getsid(entry.pid)
			all = append(all, entry)
		}
	}
	return all
}
