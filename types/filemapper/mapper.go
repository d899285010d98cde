// Package filemapper is the contract between the engine and the formats of
// configuration files, with the adapter for mappers written as scripts. Each
// built-in format is a package below it. A mapper never touches the target: it
// gets bytes and gives bytes, and bytes that no wish concerns come back as they were.
package filemapper

import "cdist/types/filemapper/internal/contract"

// The contract is declared and documented in a package that the formats can import.
type (
	Mapper   = contract.Mapper
	Setup    = contract.Setup
	Runner   = contract.Runner
	Wish     = contract.Wish
	Claim    = contract.Claim
	Files    = contract.Files
	Document = contract.Document
	Entry    = contract.Entry
	Change   = contract.Change
	Action   = contract.Action
	Handling = contract.Handling
)

// The actions; the zero value means that the record is as wanted.
const (
	None   = contract.None
	Add    = contract.Add
	Update = contract.Update
	Remove = contract.Remove
)
