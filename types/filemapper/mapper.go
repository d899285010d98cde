// Package filemapper is the contract between the engine and the formats of
// configuration files, with the adapter for mappers written as scripts. Each
// built-in format is a package below it. A mapper never touches the target: it
// gets bytes and gives bytes, and bytes that no wish concerns come back as they were.
package filemapper

import (
	"cdist/cconfig"
	"cdist/internal/record"
)

// Wish is what one object asks of a file.
type Wish struct {
	// ID is the value of the object's namevar, or else its id.
	ID string
	// Name is the object, for formats that write it into the file as a marker.
	Name cconfig.Name
	// Dir is the object's directory, which holds its stdin.
	Dir string
	// Absent asks for the record's removal, whatever the parameter state says.
	Absent bool
	// Parameters holds all of the object's values, defaults included.
	Parameters cconfig.Parameters
	// Properties holds those of them that the type marks as properties.
	Properties cconfig.Parameters
}

// Mapper reads and writes one format of file, for one type on one host.
type Mapper interface {
	// Claim checks a wish without any file, and names the record it owns.
	Claim(wish Wish) (Claim, error)
	// TargetFiles gives the paths or globs in which the record may be. To list
	// records, it is called with a wish that has parameters but no ID.
	TargetFiles(wish Wish, files Files) ([]string, error)
	// SelectFile gives the file that the record belongs in. The record is
	// removed from the other target files.
	SelectFile(wish Wish, files Files) (string, error)
	// ParseFile reads content. A missing file is empty content, and only a
	// missing file is nil, which some formats tell in their messages.
	ParseFile(path string, content []byte) (Document, error)
	// FormatFile gives a document's content. It is called only after a change.
	FormatFile(document Document) ([]byte, error)
	// Handling says how the file is read and written.
	Handling(path string) Handling
}

// Claim is the ownership of one record of a file.
type Claim struct {
	// Record identifies the record within its file; empty claims nothing.
	Record string
	// Want describes the wanted state in words. Two objects may claim the same
	// record only if they want the same.
	Want string
	// MountPoint is set if the wish mounts or unmounts that path, and MountSource
	// if what it mounts is a path too. Objects are ordered by them.
	MountPoint, MountSource string
}

// Files lets a mapper look at other files, as pending changes will leave them.
// Its errors must be returned or wrapped: one of them means "not read yet", and
// makes the engine read the file and ask again.
type Files interface {
	// Glob lists the regular files that match; a plain path is given back as it is.
	Glob(pattern string) ([]string, error)
	// Open parses a file with the same mapper. The document must not be changed.
	Open(path string) (Document, error)
	// Exists reports whether anything is at the path.
	Exists(path string) (bool, error)
}

// Document is a parsed file. Check and Apply take constant time on average, so
// that many wishes on a long file stay linear.
type Document interface {
	// Check reports what Apply would do, and changes nothing.
	Check(wish Wish) (Change, error)
	// Apply makes the document meet the wish.
	Apply(wish Wish) (Change, error)
	// Entries lists the records in file order. Formats whose reading depends on
	// parameters, such as a delimiter, take them from the filter.
	Entries(filter cconfig.Parameters) ([]Entry, error)
}

// Entry is a record in the form of the call that would declare it: a usable
// object id, and its parameters without file and state.
type Entry struct {
	record.Record
	// Key equals Claim.Record of the wishes that own this record.
	Key string
}

// Action is what happens to a record.
type Action int

// The actions; the zero value means that the record is as wanted.
const (
	None Action = iota
	Add
	Update
	Remove
)

// Change is the effect of one wish on one document.
type Change struct {
	Action      Action
	Differences []record.Difference
	// Messages go to the object's $__messages_out.
	Messages []string
	// Touched holds the Key of every entry that the change alters, moves or
	// removes. Before a write the engine checks that all others are still there.
	Touched []string
}

// Handling holds what the write path needs to know about one file. All code is
// POSIX shell for the target.
type Handling struct {
	// PreFlush runs before the write and PostFlush after any attempt at it, each
	// as a script of its own with the path as $1. If either fails, the type
	// writes nothing more in this run.
	PreFlush, PostFlush string
	// Validate is run on the staged file, whose quoted path replaces %s.
	Validate string
	// UnlinkEmpty deletes the file when its content becomes empty.
	UnlinkEmpty bool
	// NewMode is the mode of a file that has to be created; 0 means 0644.
	NewMode uint32
	// Read and Write are set where the path only labels something that programs
	// keep, such as a user's crontab. Read prints the content, which is empty
	// where there is none, and Write takes it on stdin.
	Read, Write string
}

// Runner runs a mapper script on the controller and returns its output. The wish
// is nil unless the script is about one object.
type Runner func(path string, args, env []string, stdin []byte, wish *Wish) ([]byte, error)

// Setup describes one type's mapper for one host.
type Setup struct {
	// Dir is the type's mapper directory.
	Dir string
	// StateDir is private scratch space, made when it is first needed.
	StateDir string
	Run      Runner
	// Fact looks up a dotted fact of the host.
	Fact func(string) (string, bool)
	// Properties and Multiple name the attributes that are marked so.
	Properties []string
	Multiple   []string
}
