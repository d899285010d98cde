package undo

import (
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// Together the names are longer than a variable in a program's environment may be.
func TestWriteOfManyObjectsIsTakenBack(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := e2e.Local(t)
	file := s.Base + "/f"
	e2e.WriteFile(t, file, "old\n")
	s.Write("types/__daemon/attributes/check", "A check.", "", "Role: validate")
	s.Write("types/__daemon/gencode-refresh", "echo exit 78")
	edits := `long=$(printf %0200d 0); for n in $(seq 700); do __line "$long$n" --file ` + file + ` --line "$n"; done`

	s.Apply(edits).Exits(0)
	s.Cdist("undo", "-r", s.Base+"/work", s.Name).Exits(0).Contains("600 more objects")
	e2e.Equal(t, e2e.ReadFile(t, file), "old\n")

	s.Apply(edits, "__line last --file "+file+" --line last --notify __daemon/d", "__daemon d --check false").Exits(1).Contains("is put back")
	e2e.Equal(t, e2e.ReadFile(t, file), "old\n")
}
