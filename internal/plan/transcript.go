package plan

import (
	"cdist/internal/record"
	"cdist/types"
)

// Transcript is one run of a script that serves all objects of a type. It is as the
// script saw it; the engine takes the secrets out.
type Transcript struct {
	// Types are those that the script serves. It is kept under the first.
	Types []*types.Type
	// Name is a relative path, such as provider/apt/instances.
	Name string
	// Files are the names of the target's file that it is about, if any.
	Files                 []string
	Stdin, Stdout, Stderr []byte
	// ReadsRecords says that Stdin holds records and Stdout a file, and not the reverse.
	ReadsRecords bool
}

// Provision says how a provider has served an object.
type Provision struct {
	// Choice has a line for the chosen provider, and then one for each other.
	Choice []string
	// Found are the records that answer to the object's identity.
	Found []record.Record
}
