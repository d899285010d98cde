package core

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/testhost"
	"cdist/internal/value"
)

const oracleExplorers = "/usr/lib/python3/dist-packages/cdist/conf/explorer"

func run(t testing.TB, env []string, command ...string) ([]byte, error) {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append([]string{"PATH=/bin:/usr/bin:/sbin:/usr/sbin", "LC_ALL=C"}, env...)
	return cmd.Output()
}

func probe(t testing.TB, shell ...string) *Dump {
	t.Helper()
	output, err := run(t, nil, append(shell, "-c", Probe())...)
	if err != nil {
		t.Fatal(err)
	}
	dump, err := Parse(output)
	if err != nil {
		t.Fatal(err)
	}
	return dump
}

func TestProbeAgreesInEveryShell(t *testing.T) {
	testhost.Need(t, "bash", "mksh", "yash", "busybox")
	want := probe(t, "sh").Explorers("")
	for _, shell := range [][]string{{"bash"}, {"mksh"}, {"yash"}, {"busybox", "sh"}} {
		if got := probe(t, shell...).Explorers(""); !maps.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", shell, got, want)
		}
	}
}

func TestExplorersMatchCdist7(t *testing.T) {
	testhost.Need(t, oracleExplorers+"/os")
	theirs, err := os.ReadDir(oracleExplorers)
	if err != nil {
		t.Fatal(err)
	}
	ours := probe(t, "sh").Explorers("")
	if len(ours) != len(theirs) {
		t.Errorf("%d explorers, want %d", len(ours), len(theirs))
	}
	for _, e := range theirs {
		want, err := run(t, []string{"__explorer=" + oracleExplorers}, "sh", "-e", filepath.Join(oracleExplorers, e.Name()))
		if got, ok := ours[e.Name()]; !ok || err == nil && got != string(want) {
			t.Errorf("%s = %q, want %q", e.Name(), got, want)
		}
	}
}

func TestFactsMatchFacter(t *testing.T) {
	testhost.Need(t, "facter")
	names := strings.Fields(`os.name os.family os.release os.architecture os.hardware os.distro.id os.distro.codename
		os.distro.description kernel kernelrelease kernelversion kernelmajversion identity timezone
		memory.system.total memory.system.total_bytes processors.count processors.models
		networking.hostname networking.interfaces.lo.bindings networking.interfaces.lo.mtu`)
	// Facter exits 1 if some other fact cannot be read.
	output, _ := run(t, nil, append([]string{"facter", "--json"}, names...)...)
	theirs, err := value.ParseJSON("facter", output)
	if err != nil || len(theirs.Pairs()) != len(names) {
		t.Fatalf("%v: %s", err, output)
	}
	ours := value.Map(probe(t, "sh").Facts()...)
	for _, want := range theirs.Pairs() {
		if got, _ := ours.Dig(want.Key); want.Value.Kind() != value.Null && !got.Equal(want.Value) {
			t.Errorf("%s = %s, want %s", want.Key, got.JSON(), want.Value.JSON())
		}
	}
}

func BenchmarkProbe(b *testing.B) {
	for b.Loop() {
		probe(b, "sh")
	}
}
