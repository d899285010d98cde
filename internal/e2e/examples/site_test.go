package examples

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/e2e"
)

const examplesDir = "../../../examples"

// withExample copies an example into the site.
func withExample(s *e2e.Site, name string) *e2e.Site {
	s.T.Helper()
	e2e.Must(s.T, os.CopyFS(s.Dir, os.DirFS(filepath.Join(examplesDir, name))))
	return s
}

// cdist runs a command line in the site's directory, wants success without a
// warning, and returns the output.
func cdist(s *e2e.Site, line string) string {
	s.T.Helper()
	cmd := s.Command(s.Program, strings.Fields(line)...)
	cmd.Dir = s.Dir
	r := e2e.Start(s.T, cmd).Exits(0)
	if r.Stderr.Len() > 0 {
		s.T.Fatalf("cdist %s warns:\n%s", line, r.Output())
	}
	return r.Output()
}

func TestEveryExamplePassesLint(t *testing.T) {
	entries, err := os.ReadDir(examplesDir)
	e2e.Must(t, err)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			// A copy, since go test does not see what cdist reads and would cache the result.
			s := withExample(e2e.Local(t), entry.Name())
			e2e.Equal(t, s.Cdist("lint", "-c", s.Dir).Exits(0).Output(), "No mistakes found.\n")
		})
	}
}
