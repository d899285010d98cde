// Package formats tests the types for system files through the real binary, on
// throw-away hosts, against the programs that read those files and against cdist 7.
// Mounts stay within a host's own namespace, and plain files stand in for its kernel parameters.
package formats
