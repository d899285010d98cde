// Package remote gets shell code to a target and its answers back, over SSH,
// through a user's own transport command, or on this machine. It knows nothing
// of objects.
//
// A Session keeps one shell running on the target and feeds it Batches; a Batch
// is one round trip and never starts before all of it has arrived. The login
// shell only ever parses a short fixed command, so it may be csh or fish.
// Replies are framed by a random marker, held in bounded memory, and never run
// as code or used as a path on the controller.
package remote

import "cdist/remote/internal/address"

// Target is a host as the user named it. User and Port are zero unless given.
type Target = address.Target

// ParseTarget reads [user@]name[:port], [v6]:port, a bare IPv6 address or
// @local. The Host of the result is safe as a file name and as a shell word.
func ParseTarget(text string) (Target, error) { return address.ParseTarget(text) }
