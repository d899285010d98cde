package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

// TestPackageInstallsAndRunsTheMainJob uses the package as a new user would.
func TestPackageInstallsAndRunsTheMainJob(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a release")
	}
	testhost.Need(t, "go", "dpkg", "dpkg-deb", "gzip", "sha256sum")
	host := testhost.NewLab(t).Debian(testhost.HostOptions{})

	// The test cache watches what this process opens, but not what its children do.
	const script = "../../.ci/release"
	_, err := os.ReadFile(script)
	testhost.Must(t, err)

	out := t.TempDir()
	release := exec.Command(script, "--native-deb", out)
	release.Env = append(release.Environ(), "VERSION=9.8.7-rc1")
	if output, err := release.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	packages, _ := filepath.Glob(filepath.Join(out, "cdist_9.8.7~rc1_*.deb"))
	if len(packages) != 1 {
		t.Fatalf("built %q", packages)
	}
	host.Install(packages[0], "/root/cdist.deb", 0o644)

	output := host.Run(`cd /root
		export HOME=/root
		dpkg --path-include='/usr/share/*' -i cdist.deb >&2
		cdist --version
		zcat /usr/share/man/man1/cdist.1.gz | head -n 1
		ls /usr/share/bash-completion/completions/cdist /usr/share/zsh/vendor-completions/_cdist /usr/share/fish/vendor_completions.d/cdist.fish
		cdist init site
		cdist config -c site @local
		cdist config -c site --check @local`)
	for _, want := range []string{"cdist 9.8.7-rc1\n", ".TH CDIST 1", "@local: changed __", " 0 would change"} {
		if !strings.Contains(output, want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}
