package cconfig

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
)

// formatOne is a stored file that every later release must read whole.
const formatOne = `{"format": 1, "exports": [{"name": "__file/etc/a", "position": {"file": "init", "line": 3},
 "tags": ["__file", "web"], "parameters": {"source": ["-"], "force": []}, "stdin": {"base64": "/wA="},
 "after": ["__directory/etc"], "notify": ["__service/x"], "conflicthandler": "concat", "order": 7, "sensitive": true}]}`

func storeWith(t *testing.T, content string) ExportStore {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "web1.json"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return ExportStore(dir)
}

func TestExportsOfFormatOne(t *testing.T) {
	store := storeWith(t, formatOne)
	exports, err := store.Load("web1")
	if err != nil {
		t.Fatal(err)
	}
	d, err := exports[0].Declaration("web1")
	if err != nil {
		t.Fatal(err)
	}
	order := 7
	want := &Declaration{
		Name: Name{"__file", "etc/a"}, Position: Position{"init", 3}, Exporter: "web1",
		Given: Parameters{"source": {"-"}, "force": {}}, Stdin: NewContent([]byte{0xff, 0}), After: []Name{{"__directory", "etc"}},
		Meta: Meta{Notify: []Name{{"__service", "x"}}, Tags: []string{"__file", "web"}, ConflictHandler: "concat", Order: &order, Sensitive: true},
	}
	if !reflect.DeepEqual(d, want) {
		t.Errorf("got %+v, want %+v", d, want)
	}
	if err := store.Replace("../other", exports); err != nil {
		t.Fatal(err)
	}
	if hosts, _ := store.Hosts(); !reflect.DeepEqual(hosts, []string{"../other", "web1"}) {
		t.Errorf("hosts are %q", hosts)
	}
	if again, err := store.Load("../other"); err != nil || !reflect.DeepEqual(again, exports) {
		t.Errorf("stored %+v, loaded %+v, %v", exports, again, err)
	}
}

func TestUnreadableExportsAreRefused(t *testing.T) {
	for content, want := range map[string]string{`{"format": 3, "exports": {}}`: "upgrade", `{"form`: "damaged"} {
		if _, err := storeWith(t, content).Load("web1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestOverlappingRunsSeeWholeExports(t *testing.T) {
	store := storeWith(t, formatOne)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			for range 10 {
				exports, err := store.Load("web1")
				if err == nil {
					err = store.Replace("web1", exports)
				}
				if err != nil || len(exports) != 1 {
					t.Errorf("got %d exports, %v", len(exports), err)
				}
			}
		})
	}
	runs.Wait()
}
