//go:build !linux

package localrun

// The shell functions need Linux's /proc, so here every call is a command.
type fastPath struct{ code string }

func startFastPath(*Runner) *fastPath { return nil }

func (*fastPath) works(interpreter) bool { return false }

func (*fastPath) stop() {}

func (*fastPath) warmUp() {}
