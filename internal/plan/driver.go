// Package plan is the one interface through which the engine sees types that
// are compared in Go (files, mappers and providers), and the vocabulary of the
// steps that they add to a combined script.
package plan

import (
	"errors"
	"slices"

	"cdist/cconfig"
	"cdist/internal/lazydir"
	"cdist/internal/record"
	"cdist/remote"
	"cdist/types"
)

// Driver compares objects with one host. One driver serves all types of its
// family, so that they can share findings. It is called from one goroutine.
type Driver interface {
	// Declare checks an object without the target and makes it known. The engine
	// retracts an object before it declares a changed version of it.
	Declare(object *Object) (Relations, error)
	Retract(object *Object)
	// Prefetch notes what Generate will need to know, so that one request can
	// serve all objects. It is cheap where that is known already.
	Prefetch(object *Object)
	// Ask adds the noted questions to the batch, and returns the function that
	// takes in the answers after the batch has run; nil if there are none.
	// It must not call Host.Fact, since the batch may be what brings the facts.
	Ask(batch *remote.Batch) (answered func() error)
	// Generate compares, and queues the steps that remove the difference. After
	// an error that names a need it is called again, and must queue nothing twice.
	// Purged objects are generated without having been declared.
	Generate(object *Object, queue Queue) (Outcome, error)
	// List gives the records of a type that match the filter, such as its file.
	List(kind *types.Type, filter cconfig.Parameters) ([]Listing, error)
	// Forget drops findings and predictions, because a script is about to run. It
	// is not called in a dry run, where predictions stand in for the script.
	Forget()
}

// EarlyDriver is a Driver that can take objects, and ask its first questions,
// before the target has answered. Those questions run in a shell that has
// $cdist_state, and Connect comes before their answers.
type EarlyDriver interface {
	Driver
	Connect(workDir, stateDir string)
}

// These errors say what an object needs before it can go on. The engine provides
// that, and then tries the object again.
var (
	// ErrUnexplored asks for a request to the target, with the noted questions.
	ErrUnexplored = errors.New("the target has not been asked yet")
	// ErrNeedsScript asks for the pending code to be run.
	ErrNeedsScript = errors.New("earlier code has not run yet")
	// ErrNeedsWholeTree asks for all manifests to have run.
	ErrNeedsWholeTree = errors.New("objects may still be declared")
)

// MissingError is a lack that other objects' code could still fill, such as a
// parent directory, a user or a program. The engine tries the object again
// after such code.
type MissingError struct{ Err error }

func (e *MissingError) Error() string { return e.Err.Error() }
func (e *MissingError) Unwrap() error { return e.Err }

// Object is a merged object as a driver sees it. Its address is its identity.
type Object struct {
	Name cconfig.Name
	Type *types.Type
	// Dir is $__object. Its file "stdin" is absent if the call had a terminal.
	Dir string
	// Files must be flushed before Dir is used on the disk. It is nil if Dir is always there.
	Files *lazydir.Dir
	// Identity is the value of the namevar, or else the id.
	Identity   string
	Parameters cconfig.Parameters
	// Order gives declaration order under slices.Compare.
	Order []int
	// Sensitive objects show no values and no diffs.
	Sensitive bool
}

// HoldsSecret reports whether the object's code and diffs must not be shown:
// it is sensitive as a whole, or has a value for a sensitive attribute.
func (o *Object) HoldsSecret() bool {
	return o.Sensitive || slices.ContainsFunc(o.Type.Attributes, func(attribute *types.Attribute) bool {
		return attribute.Sensitive && o.Parameters.Has(attribute.Name)
	})
}

// Relations is what an object owns, and what it should come after or before.
type Relations struct {
	Claims []Claim
	// After and Before hold object names or claim keys; After also the name of a
	// type, for all its objects. They are soft edges, dropped where nothing
	// matches or a cycle would result.
	After, Before []string
	// SkipManifest says that the type's manifest is not for this object.
	SkipManifest bool
	// Template is the file that will be rendered, so that it can be checked early.
	Template string
	// Encrypted is the file that will be decrypted, for the same reason.
	Encrypted string
}

// Claim is the ownership of one thing on the target.
type Claim struct {
	// Key names the thing to people and is unique on the host: "path /etc/motd".
	Key string
	// Want describes the wanted state. Objects with one key conflict unless
	// they want the same.
	Want string
}

// Outcome says what Generate found.
type Outcome struct {
	// Actions are short phrases for people, such as "create"; Differences are
	// shown as "mode: 0600 -> 0644". The object changes if it queued a step.
	Actions     []string
	Differences []record.Difference
	// Messages are the lines that a script would write to $__messages_out.
	Messages []string
	Warnings []string
	// Explorers is written to $__object/explorer/, for people and other types.
	Explorers map[string]string
	// Alias is a type under whose name the messages are repeated.
	Alias string
	// Recheck is set where the object only seems to be as wanted.
	Recheck Recheck
}

// Recheck says when an object is to be compared once more.
type Recheck int

// The times for a second comparison.
const (
	Never Recheck = iota
	AfterScript
	AfterAllManifests
)

// Listing is one record as the call that would declare it.
type Listing struct {
	ID         string
	Parameters cconfig.Parameters
	// Key is the claim of the objects that own this record.
	Key string
	// Needed is set if an object relies on the record without owning it.
	Needed bool
	// Named is set if the filter's id means this record, whatever its own id is.
	Named bool
}

// Host is what a driver knows of the run that it serves.
type Host struct {
	// WorkDir is private to this run on the target, and holds an empty directory
	// "payload" that is removed when the run ends. StateDir outlives runs; it
	// exists, with mode 0700, in every run that is not dry. Both are empty for a
	// driver that is made before the target has answered; see EarlyDriver.
	WorkDir, StateDir string
	// ScratchDir is a private directory on the controller for this host's run.
	ScratchDir string
	// Shell runs types' scripts on the target, with the NAME=value pairs of Env.
	Shell  string
	Env    []string
	DryRun bool
	// WantDiffs asks steps for their diffs.
	WantDiffs bool
	Secrets   Secrets
	// SecretFiles takes the paths, as spelt and as resolved, whose content may be secret.
	SecretFiles map[string]bool
	// WasSecret reports whether an earlier run has left a secret at one of those paths.
	WasSecret func(path string) bool
	// Fact returns a fact by its dotted name.
	Fact func(name string) (string, bool)
	// Load gives a type with its driver, which is nil for a type of scripts alone.
	Load func(typeName string) (*types.Type, Driver, error)
	// Claimed reports whether any object holds the claim.
	Claimed func(key string) bool
	// OfType lists the objects of a type that are known so far, in no order.
	OfType func(typeName string) []*Object
	// Render renders a template file for an object.
	Render func(object *Object, path string) ([]byte, error)
	// Decrypt opens the content of the file at path.
	Decrypt func(path string, ciphertext []byte) ([]byte, error)
	// Run runs one of a type's scripts on the controller and returns its output.
	// Its error shows the script's stderr.
	Run func(script Script) ([]byte, error)
	// Keep takes the run of a script on the target, and Provided what came of it for an object.
	Keep     func(Transcript)
	Provided func(*Object, Provision)
}

// Secrets knows the secrets that the site's data has given a host.
type Secrets interface {
	// Any reports whether there is one, and so whether text is worth a search.
	Any() bool
	Holds(text string) bool
	// Mark makes an object sensitive, since its content holds a secret.
	Mark(object cconfig.Name)
	// Covers is Object.HoldsSecret with all that the run has learnt since the declaration.
	Covers(object *Object) bool
}

// Script is one run of a type's script on the controller.
type Script struct {
	Path string
	Args []string
	Type *types.Type
	// Object, if set, gives the script $__object and its kin.
	Object *Object
	// Env holds further NAME=value pairs.
	Env   []string
	Stdin []byte
	// Transcript, if set, is kept once Run has added the type and the streams.
	Transcript *Transcript
}
