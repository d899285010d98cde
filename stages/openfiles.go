package stages

import (
	"fmt"
	"math"
	"syscall"

	"cdist/internal/report"
)

// The descriptors to allow for the process itself, for a host's lock and
// connections, and for the pipes of a local script and of its calls.
const (
	filesOfProcess = 32
	filesOfHost    = 8
	filesOfScript  = 12
)

// fitOpenFiles runs fewer scripts, and if that is not enough fewer hosts, side by
// side than would exhaust the process's descriptors. At most group hosts are due at once.
func (f *fleet) fitOpenFiles(group int) {
	// Go has raised the soft limit to the hard one.
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return
	}
	room, wanted := int(min(limit.Cur, math.MaxInt32))-filesOfProcess, max(min(f.Parallel, group), 1)
	f.Parallel = max(min(wanted, room/(filesOfHost+filesOfScript)), 1)
	f.Jobs = max(min(f.Workers(), (room/f.Parallel-filesOfHost)/filesOfScript), 1)
	if f.Parallel < wanted {
		f.Reporter.Log("", report.Warning, fmt.Sprintf("the limit of %d open files has room for %d of the %d hosts side by side, so the others wait; `ulimit -n %d` has room for all",
			limit.Cur, f.Parallel, wanted, filesOfProcess+wanted*(filesOfHost+filesOfScript)))
	}
}
