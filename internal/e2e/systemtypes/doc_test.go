// Package systemtypes tests the built-in types for APT, pip, systemd and system
// settings, through the real binary. Each test has a throw-away host with no
// network but loopback, and builds the repositories, keys and wheels it needs.
package systemtypes
