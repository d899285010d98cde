package native

import (
	"fmt"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
)

// locateSource resolves the --remote-source of a __file.
func (e *entry) locateSource(fs *targetfs.FS, need targetfs.Need) (targetfs.Place, error) {
	source, err := fs.Resolve(e.remoteSource, targetfs.Follow|need)
	switch {
	case err != nil:
		return source, err
	case source.Node.Kind == targetfs.Missing:
		return source, &plan.MissingError{Err: fmt.Errorf("the source %s does not exist on the target", e.remoteSource)}
	case source.Node.Kind != targetfs.File:
		return source, fmt.Errorf("the source %s is a %s, not a regular file", e.remoteSource, noun(source.Node.Kind))
	}
	return source, fs.CheckLinks(source)
}

// remoteContent brings the source to the controller, so that it is edited, shown
// and written like any other. A copy of a secret file is secret too.
func (d *target) remoteContent(fs *targetfs.FS, e *entry) (targetfs.Content, error) {
	source, err := e.locateSource(fs, targetfs.Bytes)
	if err != nil {
		return targetfs.Content{}, err
	}
	if d.secret[e.remoteSource] || d.secret[source.Path] || d.host.WasSecret(source.Path) {
		d.host.Secrets.Mark(e.object.Name)
		e.sensitive = true
	}
	data, err := d.bytesAt(source)
	return targetfs.Text(data), err
}

// isCopyAlready compares a file with its --remote-source by their digests, which
// spares a converged host the transfer. They tell nothing of pending writes or edits.
func (d *entryDriver) isCopyAlready(e *entry, place targetfs.Place) (bool, error) {
	if e.remoteSource == "" || !e.dictates() || place.Node.Kind != targetfs.File || place.Node.By != nil ||
		len(d.editor.history(place.Path).edits) > 0 {
		return false, nil
	}
	source, err := e.locateSource(d.fs, targetfs.Digest)
	if err != nil || source.Node.By != nil {
		return false, err
	}
	have, haveErr := d.fs.Digest(place)
	want, wantErr := d.fs.Digest(source)
	return haveErr == nil && wantErr == nil && have == want, nil
}
