package targetfs

import "fmt"

// run is what stays true for a whole run.
type run struct {
	workDir, stateDir string
	// system is nil until the first answer.
	system *system
	// token makes the names of staged files and payloads unique to this run.
	token    string
	payloads int
	inlined  int
	// entries counts those of the journal.
	entries int
	// recovered is set once an earlier run's remains need no more attention.
	recovered bool
	repaired  []string
}

// SetDirs gives the directories that were not known to New. Until then, Ask
// relies on the shell's own $cdist_state.
func (r *run) SetDirs(workDir, stateDir string) { r.workDir, r.stateDir = workDir, stateDir }

// StateDir is where the target keeps what outlives a run.
func (r *run) StateDir() string { return r.stateDir }

// newPayload names a file for an upload.
func (r *run) newPayload() string {
	r.payloads++
	return fmt.Sprintf("%s/payload/%s-%d", r.workDir, r.token, r.payloads)
}

// Blank returns a picture of the same target without findings or predictions.
func (r *run) Blank() *FS { return blank(r) }

// TakeRepaired returns, once, the files that a killed run had left half written.
func (r *run) TakeRepaired() []string {
	repaired := r.repaired
	r.repaired = nil
	return repaired
}

// Umask is the login's umask. It is known once any path has been resolved.
func (r *run) Umask() uint32 { return r.system.umask }

// GroupIsCertain reports that new entries of a directory get the group that
// NewNode predicts, whatever the kernel and the mount options.
func (r *run) GroupIsCertain(parent *Node) bool { return parent.GID == r.system.gid }
