// Package providers tests the provider driver and the built-in types on top of
// it, through the real binary and in throw-away hosts. Programs that Debian
// packages are the real ones; testdata/fake stands in for the others.
package providers
