package formats

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
)

func TestStructuredFilesSettle(t *testing.T) {
	for name, file := range map[string]struct{ before, after, purged, broken string }{
		"__json": {
			"{\r\n\t\"db\": {\"pool\": 5}, // ours\r\n\t\"old\": 1,\r\n\t\"n\": 1.50\r\n}\r\n",
			"{\r\n\t\"db\": {\"pool\": 20, \"a.b\": \"no\"}, // ours\r\n\t\"n\": 1.50,\r\n\t\"ports\": [\r\n\t\t80,\r\n\t\t443\r\n\t]\r\n}\r\n",
			"\t\"n\": 1.50,\r\n", "{\n\"db\"}\n",
		},
		"__yaml": {
			"db:\n    pool:  5 # ours\nold: 1\nm: 1.50\n",
			"db:\n    pool:  20 # ours\n    a.b: \"no\"\nm: 1.50\nports:\n    - 80\n    - 443\n",
			"m: 1.50\n", "db: 1\ndb: 2\n",
		},
		"__toml": {
			"old = 1\nn = 1.50\n\n[db]\npool = 5 # ours\n",
			"n = 1.50\nports = [80, 443]\n\n[db]\npool = 20 # ours\n\"a.b\" = \"no\"\n",
			"n = 1.50\n", "[db]\npool\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := e2e.Local(t)
			path := s.Base + "/f"
			call := name + " --file " + path + " "
			calls := []string{
				call + "db.pool --value 20", call + `dotted --key 'db.a\.b' --string no`, call + "old --state absent",
				call + "ports.0 --value 80", call + "ports.1 --value 443",
			}
			s.Converge(calls...) // The file is missing.
			e2e.WriteFile(t, path, file.before)
			s.Converge(calls...)
			e2e.Equal(t, e2e.ReadFile(t, path), file.after)
			lists(s, "[80, 443]", name, "--file", path)

			s.Converge(append(calls, "__purge all --type "+name+" --file "+path)...)
			purged := strings.Replace(file.after, file.purged, "", 1)
			e2e.Equal(t, e2e.ReadFile(t, path), purged)

			s.Apply(call+"db.pool --value 1", call+`db --value '{"pool": 2}'`).Exits(1)
			e2e.WriteFile(t, path, file.broken)
			s.Apply(calls...).Exits(1).Contains(path + ":2: ")
			e2e.Equal(t, e2e.ReadFile(t, path), file.broken)
		})
	}
}
