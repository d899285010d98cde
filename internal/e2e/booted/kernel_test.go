package booted

import (
	"testing"

	"cdist/internal/e2e"
)

// standIn loads a module by making its directory in a /sys/module of the host's
// own. What it loads, and with which options, is up to the real modprobe's configuration.
const standIn = `mount -t tmpfs none /sys/module
cat >/usr/local/sbin/modprobe <<'END'
#!/bin/sh -e
if [ "$1" = -r ]; then exec rm -r "/sys/module/$2"; fi
config=$(/sbin/modprobe --showconfig)
if echo "$config" | grep -q "^install $1 /bin/false"; then exit 1; fi
mkdir -p "/sys/module/$1/parameters"
cd "/sys/module/$1"
echo live >initstate
for option in $(echo "$config" | sed -n "s/^options $1 //p"); do
	echo "${option#*=}" | sed 's/^1$/Y/' >"parameters/${option%%=*}"
done
END
chmod 755 /usr/local/sbin/modprobe`

func TestKernelModule(t *testing.T) {
	s := boot(t)
	const (
		module = "__kernel_module cdist-test"
		kernel = "cd /sys/module; ls; cat */parameters/* 2>/dev/null || :"
		files  = "cat /etc/modules-load.d/cdist-* 2>/dev/null || :; /sbin/modprobe --showconfig | grep cdist_test || :"
	)
	s.Sh(standIn)
	first := []string{"__package kmod", module + " --option size=16 --option fast=1"}
	s.Check(first...).Exits(driftStatus)
	e2e.Contains(t, s.Converge(first...), "__kernel_module/cdist-test:loaded")
	s.PrintsWords(kernel+"; "+files, "cdist_test Y 16 cdist_test options cdist_test size=16 fast=1")
	e2e.Contains(t, s.Converge(module+" --option size=32"), "__kernel_module/cdist-test:set size")
	s.PrintsWords(kernel, "cdist_test Y 32")

	s.Converge(module + " --state blacklisted")
	s.PrintsWords(kernel+"; "+files, "blacklist cdist_test install cdist_test /bin/false")
	s.Cdist("undo", "-c", s.Dir, s.Name).Exits(0)
	s.PrintsWords(kernel+"; "+files, "cdist_test 32 cdist_test options cdist_test size=32")
	s.Converge(module + " --state absent")
	s.PrintsWords(kernel+"; "+files, "")

	s.Sh("mkdir /sys/module/cdist_test")
	s.Converge(module)
	s.Apply(module + " --state blacklisted").Exits(1).Contains("built into the kernel")
}
