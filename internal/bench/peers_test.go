package bench

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Where Debian's packages put the peers.
const (
	mitogenStrategies = "/usr/lib/python3/dist-packages/ansible_mitogen/plugins/strategy"
	cdist7            = "/usr/bin/cdist"
	cdist7Conf        = "/usr/lib/python3/dist-packages/cdist/conf"
)

func BenchmarkCFEngine(b *testing.B) {
	b.Run("107", func(b *testing.B) { raceCFEngine(b, size(5, 1)) })
	b.Run("1052", func(b *testing.B) { raceCFEngine(b, size(50, 2)) })
}

// raceCFEngine starts the agent by ssh, on a host that has it and the policy
// already. Its -K makes it check all promises, however recently it has.
func raceCFEngine(b *testing.B, units int) {
	r := newRig(b, "cf-agent", "ssh")
	reference := Reference{Units: units}
	site, hosts := r.site(reference), r.hosts(2, 0)
	hosts[1].Install(filepath.Join(site, "policy.cf"), "/root/policy.cf", 0o600)
	cdist := r.config(site, hosts[:1])
	agent := []string{"ssh", "-n", hosts[1].Name, "cf-agent", "-K", "-f", "/root/policy.cf"}

	r.compare("first", r.measure(cdist...), r.measure(agent...))
	r.verify(reference, hosts...)
	r.compare("converged", r.median(5, cdist...), r.median(5, agent...))
	r.verify(reference, hosts...)
}

func BenchmarkMitogen(b *testing.B) {
	b.Run("loopback", func(b *testing.B) { raceMitogen(b, 1, 0) })
	b.Run("50ms", func(b *testing.B) { raceMitogen(b, 1, 50*time.Millisecond) })
	b.Run("fleet", func(b *testing.B) { raceMitogen(b, size(20, 2), 0) })
}

// raceMitogen gives each tool its own hosts and applies the site twice. The
// first run also pays for the controller's empty caches.
func raceMitogen(b *testing.B, count int, rtt time.Duration) {
	needDir(b, mitogenStrategies, "ansible-mitogen")
	r := newRig(b, "ansible-playbook", "ssh")
	reference := Reference{Units: size(5, 1)}
	site, width := r.site(reference), strconv.Itoa(count)
	ours, theirs := r.hosts(count, rtt), r.hosts(count, rtt)
	cdist := r.config(site, ours, "-p", width)
	ansible := []string{"env", "LC_ALL=C.UTF-8", "ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3",
		"ANSIBLE_STRATEGY_PLUGINS=" + mitogenStrategies, "ANSIBLE_STRATEGY=mitogen_linear",
		"ansible-playbook", "--forks", width, "-i", strings.Join(names(theirs), ",") + ",", filepath.Join(site, "playbook.yml")}

	r.compare("first", r.measure(cdist...), r.measure(ansible...))
	r.verify(reference, ours...)
	r.verify(reference, theirs...)
	r.compare("converged", r.median(5, cdist...), r.measure(ansible...))
}

// BenchmarkShellTypes ranks cdist 7's conf dir above the built-in types, so
// that both engines run the same scripts on one converged host. The peer has
// -j4 throughout.
func BenchmarkShellTypes(b *testing.B) {
	needDir(b, cdist7Conf, "cdist")
	r := newRig(b, cdist7, "ssh", "scp")
	reference := Reference{Units: size(5, 1)}
	site, hosts := r.site(reference), r.hosts(1, 0)
	r.measure(r.config(site, hosts, "-c", cdist7Conf)...)
	r.verify(reference, hosts...)

	peer := r.measure(cdist7, "config", "-j4", "-c", site, hosts[0].Name)
	r.compare("default", r.median(3, r.config(site, hosts, "-c", cdist7Conf)...), peer)
	r.compare("j4", r.median(3, r.config(site, hosts, "-j4", "-c", cdist7Conf)...), peer)
	r.verify(reference, hosts...)
}

func needDir(b *testing.B, dir, debianPackage string) {
	if _, err := os.Stat(dir); err != nil {
		b.Skipf("this benchmark needs Debian's package %s: %v", debianPackage, err)
	}
}
