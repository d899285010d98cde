package scale

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"cdist/internal/testhost"
)

// Each user of the server counts as a host. A dry run takes no lock, so they can share it.
func TestHostsWaitForDescriptors(t *testing.T) {
	t.Parallel()
	s := newSite(t, testhost.ServerOptions{})
	s.OnController = func(program string, args ...string) *exec.Cmd {
		return exec.Command("/bin/sh", slices.Concat([]string{"-ec", `ulimit -n 96; exec "$@"`, "sh", program}, args)...)
	}
	s.Write("types/__page/manifest", `echo "$__object_id" | __file "$T/$__object_id" --source -`)
	s.Manifest("for n in 1 2 3 4; do __page $n; done")
	flags := []string{"--dry-run", "-j", "64", "-p", "1000"}
	for n := range 23 {
		flags = append(flags, fmt.Sprint("user", n, "@", s.Name))
	}
	s.Config(flags...).Exits(0).Contains("room for 3 of the 24 hosts", "`ulimit -n 512`", "24 hosts: ")
}
