// Package model tests the order of a run against a model. It makes small random
// sites from seeds, applies them to @local with the real binary, and compares
// what their code has logged with what the manual promises.
//
// More sites: go test ./internal/e2e/model -sites 500 -first 1000
package model
