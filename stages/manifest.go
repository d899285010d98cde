package stages

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/conf"
	"cdist/internal/report"
	"cdist/stages/internal/host"
)

// initialManifest is its scripts, or if it came from stdin, its text.
type initialManifest struct {
	scripts []string
	text    []byte
}

// findInitialManifest runs before any host is contacted.
func findInitialManifest(s *host.Site) (manifest initialManifest, err error) {
	if s.InitialManifest == "-" {
		manifest.text, err = io.ReadAll(s.Stdin)
		s.Stdin = nil
		return manifest, err
	}
	path := cmp.Or(s.InitialManifest, s.Conf.Entries("manifest")["init"])
	if path == "" {
		searched := slices.Concat([]string{s.HomeDir}, s.ConfDirs)
		hint := "name the site's directory with -c DIR, or start one with `cdist init DIR`"
		if _, err := os.Stat("manifest/init"); err == nil {
			hint = "the current directory is a site; add -c . to apply it"
		}
		return manifest, &report.Failure{Message: "there is no initial manifest: found no manifest/init in " + strings.Join(searched, ", "), Hint: hint}
	}
	if path, err = filepath.Abs(path); err != nil {
		return manifest, err
	}
	if manifest.scripts, err = conf.Scripts(path); err == nil && len(manifest.scripts) == 0 {
		err = fmt.Errorf("the initial manifest %s does not exist", path)
	}
	return manifest, err
}
