package localrun

import "syscall"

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
