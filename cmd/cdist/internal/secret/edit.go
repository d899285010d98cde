package secret

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"cdist/conf/secrets"
	"cdist/internal/splice"
)

// In the editor, a secret stands between clearPrefix and a "]".
const clearPrefix = "DEC["

// Edit has the user change a file whose secrets are decrypted.
func (s Site) Edit(path string, editor Editor) error {
	f, err := s.readOrStart(path)
	if err != nil {
		return err
	}
	recipients, err := s.recipientsFor(path)
	if err != nil {
		return err
	}
	open := s.openData
	if secrets.IsAgeFile(f.content) || len(f.content) == 0 && f.extension() == ageExtension {
		open = s.openWhole
	}
	shown, seal, err := open(f, recipients)
	if err != nil {
		return err
	}
	root, _ := s.placeOf(path)
	content := f.content
	err = editor.edit(strings.TrimSuffix(filepath.Base(path), ageExtension), shown, root, func(edited []byte) (err error) {
		if content = f.content; !bytes.Equal(edited, shown) {
			content, err = seal(edited)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\n%s is as it was", err, path)
	} else if bytes.Equal(content, f.content) {
		return ErrUnchanged
	}
	if err = replace(replacement{f, content}); errors.Is(err, errChanged) {
		aside := file{path: path + ".edited"}
		if replace(replacement{aside, content}) == nil {
			err = fmt.Errorf("%w; your version is in %s, encrypted", err, aside.path)
		}
	}
	return err
}

// sealer turns what the editor has saved into the file's content.
type sealer func(edited []byte) ([]byte, error)

func (s Site) openWhole(f file, recipients *secrets.Recipients) (shown []byte, _ sealer, err error) {
	var text string
	if len(f.content) > 0 {
		text, err = s.decryptFile(f)
	}
	return []byte(text), func(edited []byte) ([]byte, error) { return recipients.EncryptFile(string(edited), f.content) }, err
}

// openedData is a data file whose secrets have been decrypted for the editor.
type openedData struct {
	file
	recipients *secrets.Recipients
	secrets    []openedSecret
	byID       map[string]openedSecret
	// plain has the values that were not encrypted, so that none is taken for a new secret.
	plain map[string]bool
}

type openedSecret struct {
	node *splice.Scalar
	text string
}

func (s Site) openData(f file, recipients *secrets.Recipients) (shown []byte, _ sealer, err error) {
	document, _, err := f.document()
	if err != nil {
		return nil, nil, err
	}
	opened := &openedData{file: f, recipients: recipients, byID: map[string]openedSecret{}, plain: map[string]bool{}}
	var changes []splice.Change
	for _, n := range document.Scalars() {
		if !secrets.IsAgeValue(n.Text) {
			opened.plain[n.Text] = true
			continue
		}
		text, err := s.decryptNode(f, n)
		if err != nil {
			return nil, nil, err
		} else if utf8.ValidString(text) {
			secret := openedSecret{n, text}
			opened.secrets, opened.byID[n.ID()] = append(opened.secrets, secret), secret
			changes = append(changes, splice.Change{Scalar: n, Text: clearPrefix + text + "]"})
		}
	}
	shown, err = document.Replace(changes...)
	return shown, opened.seal, f.named(err)
}

func (o *openedData) seal(edited []byte) ([]byte, error) {
	document, _, err := file{path: o.path, content: edited}.document()
	if err != nil {
		return nil, err
	}
	found, err := o.secretsIn(document)
	if err != nil {
		return nil, err
	}
	unused := map[string][]openedSecret{} // by text: those that may have moved
	for _, old := range o.secrets {
		if text, kept := found[old.node.ID()]; !kept || text != old.text {
			unused[old.text] = append(unused[old.text], old)
		}
	}
	var changes, blanks []splice.Change
	for _, n := range document.Scalars() {
		text, isSecret := found[n.ID()]
		c := splice.Change{Scalar: n}
		switch old, wasSecret := o.byID[n.ID()]; {
		case !isSecret:
			continue
		case wasSecret && old.text == text:
			c.Text, c.Source = old.node.Text, old.node.Source
		case len(unused[text]) > 0:
			c.Text, unused[text] = unused[text][0].node.Text, unused[text][1:]
		default:
			if c.Text, err = o.recipients.EncryptValue(text); err != nil {
				return nil, err
			}
		}
		changes, blanks = append(changes, c), append(blanks, splice.Change{Scalar: n})
	}
	rest, err := document.Replace(blanks...)
	if err == nil {
		err = o.checkNoneInClear(string(rest))
	}
	if err != nil {
		return nil, o.named(err)
	}
	content, err := document.Replace(changes...)
	return content, o.named(err)
}

// secretsIn returns the texts to encrypt, by their nodes' ids. A secret that has
// only lost its mark stays one, unless it has moved, as a list's items do.
func (o *openedData) secretsIn(document *splice.Document) (map[string]string, error) {
	found, marked := map[string]string{}, map[string]bool{}
	for _, n := range document.Scalars() {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(n.Text), clearPrefix); ok && !o.plain[n.Text] {
			text, closed := strings.CutSuffix(rest, "]")
			if !closed {
				return nil, fmt.Errorf("%s:%d: the value starts with %s but does not end with ]; quote all of it if it holds a #", o.path, n.Line, clearPrefix)
			}
			found[n.ID()], marked[text] = text, true
		}
	}
	for _, n := range document.Scalars() {
		old, wasSecret := o.byID[n.ID()]
		_, isMarked := found[n.ID()]
		hasMoved := marked[old.text] && isItem(n)
		if wasSecret && !isMarked && !hasMoved && !secrets.IsCiphertext(n.Text) {
			found[n.ID()] = n.Text
		}
	}
	return found, nil
}

func isItem(n *splice.Scalar) bool {
	return slices.ContainsFunc(n.Key, func(segment string) bool { return strings.Trim(segment, "0123456789") == "" })
}

// checkNoneInClear searches what is left of the file without its secrets, as for one that was commented out.
func (o *openedData) checkNoneInClear(rest string) error {
	// A shorter text may well be a word of the file.
	const shortest = 6
	before := string(o.content)
	if strings.Count(rest, clearPrefix) > strings.Count(before, clearPrefix) {
		return errors.New(clearPrefix + "...] stands in a comment or within other text, where it would not be encrypted; make it a whole value, or remove it")
	}
	for _, old := range o.secrets {
		if text := strings.TrimSpace(old.text); len(text) >= shortest && strings.Contains(rest, text) && !strings.Contains(before, text) {
			return fmt.Errorf("the secret of %q would be saved in the clear; write it as %s...], or remove it", strings.Join(old.node.Key, "."), clearPrefix)
		}
	}
	return nil
}
