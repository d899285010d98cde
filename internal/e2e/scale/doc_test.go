// Package scale holds only tests. They show that a run's cost does not grow with
// the site, by counting round trips, scripts, reads and writes. None of them
// looks at a clock; times are package bench's job.
package scale
