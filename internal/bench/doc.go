// Package bench is the benchmark, and the reference site that it measures.
//
//	go test ./internal/bench -run NONE -bench . -benchtime 1x -timeout 60m
//
// It needs root, because every host is a throw-away one from package testhost.
// Pick cases by name, as in -bench Mitogen/loopback. With -short, sizes shrink
// to what shows that a case works; those figures mean nothing.
//
//	Mitogen/loopback  the reference site against Ansible with Mitogen
//	Mitogen/50ms      the same with that round-trip time
//	Mitogen/fleet     the same on 20 hosts, both tools in parallel
//	ShellTypes        cdist 7's own types on this engine against cdist 7
//	Objects           10,000 objects against 1,000
//	LargeFile         1 GB against scp
//	ManyHosts         200 hosts in one run, with 1,024 open files at most
//
// A unit that ends in -s is wall seconds of the whole command, logging in
// included; -MB is the peak resident size of its largest process; -speedup is
// the peer's time over ours. Peers run in the same benchmark on equal hosts,
// since only ratios carry over from one machine to another. A case fails if a
// command does or if the hosts end up wrong, never because of a figure.
package bench
