// Package hosttest lets a stage be tested alone, on @local in temporary directories.
package hosttest

import (
	"os"
	"path/filepath"
	"testing"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
)

// Main is TestMain for tests whose scripts call types, which lead to the test's binary.
func Main(m *testing.M) {
	if status, handled := localrun.Intercept(); handled {
		os.Exit(status)
	}
	m.Run()
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// Open gives a host whose site has the files, and its empty catalog. $T is a
// directory for the test's own use, and is set in the test's environment.
func Open(t testing.TB, files map[string]string) (*host.Host, *catalog.Catalog) {
	dir := t.TempDir()
	t.Setenv("T", t.TempDir())
	for name, content := range files {
		Must(t, cconfig.Dir(dir).Write(filepath.Join("site", name), []byte(content+"\n")))
	}
	site, err := host.OpenSite(host.Options{ConfDirs: []string{dir + "/site"}, OutDir: dir + "/out", RemoteOutDir: dir + "/work", LogLevel: report.Off}, nil)
	Must(t, err)
	t.Cleanup(site.Close)
	h := host.New(t.Context(), site, "@local", nil)
	t.Cleanup(h.Close)
	Must(t, h.Open(false))
	c := catalog.New(catalog.Config{Tree: h.Tree, Warn: func(string) {}, Retract: func(*plan.Object) {}})
	h.OpenDrivers(c)
	return h, c
}

// Add declares an object without parameters, as the initial manifest would.
func Add(t testing.TB, h *host.Host, c *catalog.Catalog, typeName, id string) *catalog.Object {
	kind, err := h.Library.Load(typeName)
	Must(t, err)
	o, err := c.Add(nil, &cconfig.Declaration{Name: cconfig.Name{Type: typeName, ID: id}}, kind)
	Must(t, err)
	return o
}
