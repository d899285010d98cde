package testhost

import (
	"cmp"
	_ "embed"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

//go:embed booted.sh
var bootedScript string

const booted = "booted"

// image is the directory that .ci/make-image fills.
func image() string { return cmp.Or(os.Getenv("CDIST_TEST_IMAGE"), "/var/cache/cdist-tests/debian") }

// Booted starts a fresh Debian with a running systemd. It can reboot, and install the
// packages that .ci/make-image lists. All hosts of a lab share their firewall, and their ports
// except SSH's.
func (l *Lab) Booted(options HostOptions) *Host {
	l.t.Helper()
	Need(l.t, "systemd-nspawn", "pgrep")
	if _, err := os.Stat(image() + "/.recipe"); err != nil {
		Lack(l.t, "this test needs the image that .ci/make-image builds")
	}
	return l.boot(booted, booted, options)
}

// findSystemd goes by way of systemd-nspawn. Each boot has new processes.
func (h *Host) findSystemd() { h.pid = onlyChild(h.Lab.t, onlyChild(h.Lab.t, h.keeper)) }

func onlyChild(t testing.TB, parent int) int {
	t.Helper()
	output, err := exec.Command("pgrep", "-P", strconv.Itoa(parent)).Output()
	Must(t, err)
	child, err := strconv.Atoi(strings.TrimSpace(string(output)))
	Must(t, err)
	return child
}
