package native

import (
	"slices"

	"cdist/internal/mask"
	"cdist/internal/targetfs"
	"cdist/types"
)

// holdsSecret does not search what is too large to be edited, and so to be shown.
func (t *target) holdsSecret(content targetfs.Content) bool {
	if !t.host.Secrets.Any() {
		return false
	}
	data, err := content.Bytes()
	return err == nil && t.host.Secrets.Holds(string(data))
}

// noteSecret follows the comparison of a __file, whose content is known only then.
func (t *target) noteSecret(w *write, place targetfs.Place) {
	e := w.owner
	if w.source != nil && t.holdsSecret(*w.source) {
		t.host.Secrets.Mark(e.object.Name)
	} else if !e.sensitive && !t.host.Secrets.Covers(e.object) {
		return
	}
	e.sensitive, t.secret[e.path], t.secret[place.Path] = true, true, true
}

// hidesFile also holds for an edit that gives no secret, if its type's records can have one.
func (e *edit) hidesFile() bool {
	return e.sensitive || slices.ContainsFunc(e.object.Type.Attributes, func(a *types.Attribute) bool { return a.Sensitive && a.Property })
}

// hideOldValues covers the edit that replaces a secret which the site no longer has.
func (t *target) hideOldValues(v *visit) {
	for i, difference := range v.change.Differences {
		if len(difference.Old) > 0 && t.host.WasSecret(v.place.Path) {
			v.change.Differences[i].Old = []string{mask.Hidden}
		}
	}
}

func (t *target) decrypted(e *entry, source targetfs.Content) (targetfs.Content, error) {
	ciphertext, err := source.Bytes()
	if err != nil {
		return source, err
	}
	text, err := t.host.Decrypt(e.source, ciphertext)
	return targetfs.Text(text), err
}
