package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

const examplesDir = "../../../examples"

// site is a copy of an example, with a lab to apply it in.
type site struct {
	*testhost.Lab
	t   *testing.T
	dir string
}

func newSite(t *testing.T, name string) *site {
	t.Helper()
	s := &site{Lab: testhost.NewLab(t), t: t, dir: t.TempDir()}
	must(t, os.CopyFS(s.dir, os.DirFS(filepath.Join(examplesDir, name))))
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

// cdist runs a command line in the site's directory.
func (s *site) cdist(line string) string {
	s.t.Helper()
	cmd := s.Command(testhost.Binary(s.t), strings.Fields(line)...)
	cmd.Dir = s.dir
	return quietOutput(s.t, cmd)
}

// quietOutput wants success without a warning.
func quietOutput(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%v\n%s%s", err, stdout, &stderr)
	}
	return string(stdout)
}

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func TestEveryExamplePassesLint(t *testing.T) {
	entries, err := os.ReadDir(examplesDir)
	must(t, err)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			cmd := exec.Command(testhost.Binary(t), "lint", "-c", filepath.Join(examplesDir, entry.Name()))
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
			output, err := cmd.CombinedOutput()
			wantEqual(t, string(output), "No mistakes found.\n")
			must(t, err)
		})
	}
}
