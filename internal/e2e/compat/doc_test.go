// Package compat holds only tests. They run the same site through this program
// and through Debian's cdist 7, the oracle, and compare what each leaves behind.
//
// TestTable runs the cases in testdata; case_test.go describes their format.
// TestSweep runs every type that comes with the oracle. It takes minutes, so it
// needs CDIST_SWEEP=1 or CI=true. Where CDIST_SWEEP_CACHE names a directory, the
// oracle's results are kept there for the next time.
//
// Both programs run on throw-away hosts whose network has loopback only, since
// the oracle's types may download or write on the controller too. A difference
// passes only if it is marked with the key of an entry in
// docs/coming-from-cdist.md, and a mark fails once its difference is gone.
package compat
