package localrun

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/cachedir"
	"cdist/internal/shell"
)

// The tools are links named toolPrefix+tool in the private directory. A link
// runs even where its directory is mounted noexec.
const (
	toolPrefix  = "cdist-"
	remoteExec  = "remote-exec"
	remoteCopy  = "remote-copy"
	sourceTool  = "traced-source" // asks for the traced copy of a file that is about to be sourced
	unknownTool = "unknown-type"  // reports a "__x" that is no command
)

func tools() []string { return []string{remoteExec, remoteCopy, sourceTool, unknownTool} }

func isTypeName(name string) bool {
	return strings.HasPrefix(name, "__") && !strings.ContainsAny(name, "/\x00")
}

// longestTempDir leaves room for our names in a socket address of 104 bytes.
const longestTempDir = 64

// makePrivateDir passes over a $TMPDIR that would need quoting or is too long.
func makePrivateDir() (string, error) {
	var failures error
	for _, parent := range []string{os.TempDir(), "/tmp", "/var/tmp"} {
		if !filepath.IsAbs(parent) || len(parent) > longestTempDir || shell.Quote(parent) != parent || strings.Contains(parent, ":") {
			continue
		}
		dir, err := os.MkdirTemp(parent, "cdist-calls-")
		if err == nil {
			return dir, nil
		}
		failures = errors.Join(failures, err)
	}
	return "", fmt.Errorf("%w; set TMPDIR to a writable directory with a short, plain name", failures)
}

func (r *Runner) linkCommands(cacheDir string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	for _, tool := range tools() {
		if err := os.Symlink(executable, r.toolPath(tool)); err != nil {
			return err
		}
	}
	names := append(slices.Sorted(maps.Keys(r.types)), "cdist")
	// A cache that is read-only, or that PATH cannot name, only costs time.
	if absolute, err := filepath.Abs(cacheDir); err == nil && cacheDir != "" && !strings.Contains(absolute, ":") {
		if r.binDir, err = makeBinDir(absolute, executable, names); err == nil {
			return nil
		}
	}
	r.binDir, err = makeBinDir(r.private, executable, names)
	return err
}

func makeBinDir(cacheDir, executable string, names []string) (string, error) {
	sum := sha256.Sum256([]byte(executable + "\x00" + strings.Join(names, "\x00")))
	return cachedir.Ensure(filepath.Join(cacheDir, "bin"), sum[:], func(dir string) error {
		for _, name := range names {
			if err := os.Symlink(executable, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return nil
	})
}
