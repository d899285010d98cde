// Package filetypes tests, through the real binary, the built-in types that
// bring files to a target or run commands there.
//
// Every scenario applies a manifest for real and then shows that a second run
// has nothing to do. It runs on @local inside a temporary directory, or on
// throw-away hosts that all scenarios share. Servers listen on loopback only.
package filetypes
