package plan

import (
	"context"
	"io"

	"cdist/remote"
)

// Queue collects the steps of the next combined script, on behalf of the object
// that is being generated. Steps run in the order in which they were added.
type Queue interface {
	// Await returns ErrNeedsScript while code of that kind is pending. A driver
	// calls it before it trusts a finding that such code could change.
	Await(Pending) error
	// AwaitTree returns ErrNeedsWholeTree while objects may still be declared.
	AwaitTree() error
	// TreeKnown reports whether every manifest has run, in its turn or ahead of it.
	TreeKnown() bool
	// Add appends a step; after names the pending steps that it builds on.
	Add(step Step, after ...Step)
	// CanJoin reports whether the object may share a step that is queued already.
	// It may not if the step has been rendered, or is followed by unpredicted code
	// or by a step that the object must come after.
	CanJoin(step Step, after ...Step) bool
	// Join shares a step, after CanJoin allowed it.
	Join(step Step, after ...Step)
}

// Pending is a kind of code that has been queued and has not run.
type Pending int

// Each kind includes those after it.
const (
	AnyCode Pending = iota
	// UnpredictedCode is all but the steps whose effect the file driver knows.
	UnpredictedCode
	// LocalCode runs on the controller.
	LocalCode
)

// Step is one isolated part of a combined script. Its dynamic type is a pointer.
type Step interface {
	// Predicted reports that the file driver knows all of the step's effect, so
	// that later files need not wait for it to run.
	Predicted() bool
	// Render is called when no more objects can join, in dry runs too. Empty
	// code means that nothing is left to do.
	Render() (Code, error)
}

// StaleStatus is the exit status with which a Rereader's code says that its
// file is no longer what was read, and that it has changed nothing.
const StaleStatus = 75

// Rereader is a step that can start over after StaleStatus. The engine calls
// Reread and Render, and resumes the script, three times at most.
type Rereader interface {
	Reread(ctx context.Context, session *remote.Session) error
}

// Batched is a step whose messages are known only once it is rendered. A dry run
// renders it before any script that may read messages.
type Batched interface {
	Batched()
}

// Failer is a step that wants to know that its code failed.
type Failer interface {
	Failed()
}

// Code is a rendered step.
type Code struct {
	// Shell runs in a subshell of the combined script under set -e, with stdin
	// from /dev/null and the login's umask. $cdist_work and $cdist_state hold
	// Host.WorkDir and Host.StateDir.
	Shell string
	// Library defines the shell functions that Shell calls, all named cdist_*.
	// Each distinct library stands once at the head of the script.
	Library string
	// Foreign marks Shell as a type author's or a user's. It then runs as a
	// script of its own, with $__object and $__object_id set.
	Foreign bool
	// Simple is set if the step can be done together with its neighbours.
	Simple Simple
	// Uploads are copied to the target before the script starts.
	Uploads []Upload
	// Diff is a unified diff, given only if Host.WantDiffs is set.
	Diff string
	// DiffOf names its file, as in Host.SecretFiles.
	DiffOf []string
	// Messages are those that were not known before rendering, as "name:line".
	Messages []string
}

// Simple is a step that is cheaper when it is done with its neighbours.
type Simple interface {
	// NewShortcut gives a shortcut that holds only this step.
	NewShortcut() Shortcut
}

// Shortcut does several simple steps with shared processes. If it fails, the steps
// that it has not done run their own code, which finds the cause.
type Shortcut interface {
	// Add takes the next step if it fits. after names the members that it must follow,
	// and sameOwner says that it belongs to the same objects as the first.
	Add(step Simple, after []Simple, sameOwner bool) bool
	// Render gives code that runs the notes just before its first change. It ends
	// with UndoneStatus if it has run them and then changed nothing. author gives
	// the code that names a member's objects to the journal.
	Render(notes string, author func(Simple) string) (Code, error)
	// Done tells from the output of code that has failed whether it has done a member.
	Done(step Simple, output []byte) bool
}

// UndoneStatus is explained at Shortcut.Render.
const UndoneStatus = 76

// Upload is content that is too large to stand in the script.
type Upload struct {
	// Path is on the target, in a directory that exists before the script runs.
	Path string
	Size int64
	Open func() (io.ReadCloser, error)
	// Sensitive content must not be shown, even if a program on the target prints it.
	Sensitive bool
}

// Fixed is a step whose code is known when it is queued.
type Fixed struct {
	Code Code
	// Harmless code touches nothing that objects manage.
	Harmless bool
}

// Foreign returns a step that runs code whose effect is unknown, such as the
// value of --onchange.
func Foreign(code string) Step { return &Fixed{Code: Code{Shell: code, Foreign: true}} }

// Predicted holds for harmless code.
func (s *Fixed) Predicted() bool { return s.Harmless }

// Render gives the code.
func (s *Fixed) Render() (Code, error) { return s.Code, nil }
