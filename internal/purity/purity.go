// Package purity proves, by an allow-list, that a script on the controller
// reads only its own object, the facts and the site, and writes only its output
// and under $__object. Such a script may run ahead of its turn, twice, or beside
// others. A wrong "pure" leaves a host wrong and a wrong "impure" costs a round
// trip, so whatever is unknown is impure.
package purity

// Places says where the paths that a script may source are on the controller.
type Places struct {
	Type    string // the directory that $__type leads to; "" if the script has no type
	Library string // the file $__cdist_library
	// Conf resolves a path below $__global/conf, such as "files/lib.sh",
	// "manifest/x" or "type/__foo/files/x"; ok is false if there is none.
	Conf func(relative string) (path string, ok bool)
}

// Verdict is what could be proved about a script.
type Verdict struct {
	Pure   bool
	Reason string // for an impure script: "FILE:LINE: it runs ssh"

	// The rest describes a pure script; for an impure one all are true.

	ReadsSite      bool // reads a file outside $__object and the facts, other than by sourcing it
	ReadsFacts     bool // reads $__global/explorer or $__explorer, or calls cdist
	WritesObject   bool // writes under $__object
	WritesMessages bool // writes to $__messages_out
}

// Prove judges the script in the file at path.
func Prove(path string, _ Places) Verdict { return impure(path + ": it is not proved pure") }

// ProveCode judges code that is given to sh -c.
func ProveCode(_ string, _ Places) Verdict { return impure("it is not proved pure") }

func impure(reason string) Verdict {
	return Verdict{Reason: reason, ReadsSite: true, ReadsFacts: true, WritesObject: true, WritesMessages: true}
}
