// Package faults holds only tests. They run the cdist program against hosts that
// they set up and then break, and check what docs/safety.md and docs/limits.md
// promise: a file holds its old or its new content, the message names the cause,
// and the next run converges and leaves no litter.
//
// Tests wait for files and hooks, never for an amount of time.
package faults
