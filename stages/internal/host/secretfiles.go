package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"cdist/cconfig"
	"cdist/internal/rawfile"
	"cdist/internal/report"
)

// SecretFiles knows the files on the target that hold secrets. The controller
// remembers them, since the diff that takes a secret out of a file would show it,
// and the site then no longer says that it is one.
type SecretFiles struct {
	// Now holds the paths that this run has met. The driver of files fills it.
	Now map[string]bool

	host *Host
	// earlier is nil until it has been read.
	earlier map[string]bool
}

const secretFilesFormat = 1

type storedSecretFiles struct {
	Format int            `json:"format"`
	Paths  []cconfig.Text `json:"paths"`
}

func (f *SecretFiles) path() string {
	root, _, _ := f.host.StateRoots() // OpenSite has refused an error.
	return filepath.Join(root, "sensitive", f.host.Name)
}

// WasSecret reports whether an earlier run from this controller has left a secret in the file.
func (f *SecretFiles) WasSecret(path string) bool { return f.read()[path] }

func (f *SecretFiles) read() map[string]bool {
	if f.earlier != nil {
		return f.earlier
	}
	f.earlier = map[string]bool{}
	var stored storedSecretFiles
	content, err := os.ReadFile(f.path())
	if err == nil {
		err = json.Unmarshal(content, &stored)
	}
	if err == nil && stored.Format != secretFilesFormat {
		err = fmt.Errorf("it has format %d, not %d", stored.Format, secretFilesFormat)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.host.Log(report.Warning, fmt.Sprintf("cannot use %s, so a diff may show a secret that the site no longer has; the next run writes it anew: %v", f.path(), err))
	}
	for _, path := range stored.Paths {
		f.earlier[string(path)] = true
	}
	return f.earlier
}

// Store ends a real run. Only a complete one, which has left the whole site on the
// host, forgets the files of earlier runs.
func (f *SecretFiles) Store(complete bool) error {
	paths := maps.Clone(f.Now)
	if !complete {
		maps.Copy(paths, f.read())
	}
	if len(paths) == 0 {
		return os.RemoveAll(f.path())
	}
	stored := storedSecretFiles{Format: secretFilesFormat}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		stored.Paths = append(stored.Paths, cconfig.Text(path))
	}
	content, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return rawfile.WritePrivate(f.path(), append(content, '\n'), os.O_TRUNC)
}
