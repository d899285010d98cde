package native

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"cdist/internal/shell"
	"cdist/internal/targetfs"
)

// lateEdits keeps a __file from undoing the edits of a manifest that can only run
// after it. The write that composes them notes its source and its result on the
// target. While both still hold, a later run leaves the file alone in its turn,
// and compares it once all manifests have run.
type lateEdits struct {
	// notes is nil until the target has been asked.
	notes map[string]bool
}

// compositionPrefix carries the format version of the notes in their names.
const compositionPrefix = "/composed.1."

func compositionKey(path string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(path))) }

func compositionNote(fs *targetfs.FS, path string, source targetfs.Content, resultDigest string) (string, error) {
	sourceDigest, err := fs.Sum(source)
	return compositionKey(path) + ":" + sourceDigest + ":" + resultDigest, err
}

func noteComposition(fs *targetfs.FS, script *targetfs.Script, path string, source, result targetfs.Content) error {
	digest, err := fs.Sum(result)
	if err != nil {
		return err
	}
	note, err := compositionNote(fs, path, source, digest)
	script.Note(fs.StateDir()+compositionPrefix+compositionKey(path), note)
	return err
}

// composed reports whether an earlier run made the file's content from this source.
func (l *lateEdits) composed(fs *targetfs.FS, place targetfs.Place, source targetfs.Content) (bool, error) {
	if place.Node.By != nil {
		return false, nil
	}
	if l.notes == nil {
		listed, err := fs.Output("cat " + shell.Quote(fs.StateDir()+compositionPrefix) + "* 2>/dev/null || :")
		if err != nil {
			return false, err
		}
		l.notes = map[string]bool{}
		for _, note := range strings.Fields(string(listed)) {
			l.notes[note] = true
		}
	}
	if len(l.notes) == 0 {
		return false, nil
	}
	digest, err := fs.Digest(place)
	if err != nil {
		return false, err
	}
	note, err := compositionNote(fs, place.Path, source, digest)
	return l.notes[note], err
}
