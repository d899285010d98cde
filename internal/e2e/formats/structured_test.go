package formats

import (
	"testing"

	"cdist/internal/e2e"
)

func TestStructuredFilesAreListedAndKeysConflict(t *testing.T) {
	for name, content := range map[string]string{
		"__json": `{"db": {"pool": 5, "a.b": "no"}, "ports": [80, 443]}`,
		"__yaml": "db:\n  pool: 5\n  a.b: \"no\"\nports:\n  - 80\n  - 443\n",
		"__toml": "ports = [80, 443]\n\n[db]\npool = 5\n\"a.b\" = \"no\"\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := e2e.Local(t)
			path := s.Base + "/f"
			e2e.WriteFile(t, path, content)
			lists(s, "[80, 443]", name, "--file", path)
			call := name + " --file " + path + " "
			s.Apply(call+"db.pool --value 1", call+`db --value '{"pool": 2}'`).Exits(1)
		})
	}
}
