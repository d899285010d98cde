package localrun

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// maskedThreads runs functions on threads that have a umask of their own. It
// is nil where a sandbox forbids that. The threads never end, since the end of
// a thread signals children that asked to hear of their parent's death.
var maskedThreads = sync.OnceValue(func() chan<- func() {
	jobs, ready := make(chan func()), make(chan bool)
	for range min(runtime.NumCPU(), 4) {
		go func() {
			runtime.LockOSThread()
			if syscall.Unshare(syscall.CLONE_FS) != nil {
				runtime.UnlockOSThread()
				ready <- false
				return
			}
			syscall.Umask(0o077)
			ready <- true
			for job := range jobs {
				job()
			}
		}()
		if !<-ready {
			return nil
		}
	}
	return jobs
})

func startMasked(argv []string, attr *os.ProcAttr) (process *os.Process, err error) {
	// Those threads have a working directory of their own, too.
	dir, err := syscall.Getwd()
	if err != nil || maskedThreads() == nil || syscall.Access(dir, 1) != nil {
		return startThroughShell(argv, attr)
	}
	inDir := *attr
	inDir.Dir = dir
	done := make(chan struct{})
	maskedThreads() <- func() {
		process, err = os.StartProcess(argv[0], argv, &inDir)
		close(done)
	}
	<-done
	return process, err
}

func listProcesses() (all []processEntry) {
	if !ownProc() {
		return nil
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// After the name in parentheses come state, parent, group and session.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 3 {
			parent, _ := strconv.Atoi(fields[1])
			session, _ := strconv.Atoi(fields[3])
			all = append(all, processEntry{pid, parent, session})
		}
	}
	return all
}

// ownProc tells whether /proc numbers processes as this process does.
func ownProc() bool {
	self, _ := os.Readlink("/proc/self")
	return self == strconv.Itoa(os.Getpid())
}
