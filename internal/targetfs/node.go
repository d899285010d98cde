// Package targetfs is the controller's picture of a target's file system, and
// the one way in which files are written there.
//
// An FS learns about many paths in one request, resolves symlinks as the kernel
// would, and lays the predicted effect of pending steps over what it found. A
// method that lacks a fact notes the question and returns plan.ErrUnexplored.
// Nothing that a target answers is run, or names a file on the controller.
package targetfs

import (
	"slices"

	"cdist/internal/plan"
)

// Kind is the type of a directory entry.
type Kind int

// The kinds. Special covers devices, sockets and pipes.
const (
	Missing Kind = iota
	File
	Directory
	Symlink
	Special
)

// String gives the word that cdist's explorers and the shell library use.
func (k Kind) String() string {
	return [...]string{"none", "file", "directory", "symlink", "unknown"}[k]
}

// Mode bits that have a name in chmod.
const (
	SetUID uint32 = 0o4000
	SetGID uint32 = 0o2000
)

// Node is what is at a path, or will be once a pending step has run.
type Node struct {
	Kind           Kind
	Mode, UID, GID uint32
	Links          int
	Size           int64
	// Inode is equal for hard links to one file.
	Inode string
	// Target is a symlink's text; empty while it is unknown.
	Target string
	// By is the pending step that leaves this node; nil for a finding.
	By plan.Step

	// found is the finding whose content or entries this node still has. It is
	// nil where a pending step makes them anew.
	found *finding
}

// finding is what has been learnt about a node beyond its status.
type finding struct {
	digest  string
	content []byte
	names   []string
	// tried holds the needs that the target has answered, well or not.
	tried Need
	// problem says why content or names could not be read.
	problem string
	// closed and sealed directories cannot be searched, or written to.
	closed, sealed bool
}

// Renewed returns the node with unknown content, as a step that writes it leaves it.
func (n Node) Renewed() Node {
	n.found = nil
	return n
}

// Place is a path after resolution.
type Place struct {
	// Path is absolute and leads through no symlink.
	Path string
	// Node is never nil, and must not be changed.
	Node *Node
	// Parent is the nearest ancestor that exists, and ParentPath its path. It is
	// the direct parent, and a directory, unless Unreachable is set.
	Parent      *Node
	ParentPath  string
	Unreachable bool
	// After holds the pending steps that the resolution relied on.
	After []plan.Step

	followed []followedLink
	// ways are the names that led here through a link that is not the system's.
	ways []way
	// exposed is set if another user could put a link in the place of an ancestor.
	exposed bool
}

// way is a name, the shell function that resolves it, and the result.
type way struct{ function, name, path string }

// Via adds another way in which the same place was reached, so that it is checked too.
func (p Place) Via(other Place) Place {
	for _, way := range other.ways {
		if !slices.Contains(p.ways, way) {
			p.ways = append(slices.Clip(p.ways), way)
		}
	}
	return p
}

type followedLink struct {
	path string
	uid  uint32
	last bool
	// foreign is set unless only we or root could have put the link there.
	foreign bool
}

// Need says what to learn about a path besides its status.
type Need uint8

// The needs. Follow resolves a symlink in the last component too.
const (
	Follow Need = 1 << iota
	Digest
	Bytes
	Names
)
