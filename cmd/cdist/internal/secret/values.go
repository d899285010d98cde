package secret

import (
	"errors"
	"fmt"
	"strings"

	"cdist/conf/secrets"
	"cdist/internal/splice"
	"cdist/internal/value"
)

// ErrUnchanged is no failure: the file holds that secret already, and keeps its ciphertext.
var ErrUnchanged = errors.New("nothing has changed")

// Set stores a secret under a key. It calls ask only when it knows that the answer can be stored.
func (s Site) Set(path string, key []string, ask func() (string, error)) error {
	f, err := s.readOrStart(path)
	if err != nil {
		return err
	}
	recipients, err := s.recipientsFor(path)
	if err != nil {
		return err
	}
	if _, err := f.with(key, "trial"); err != nil {
		return err
	}
	text, err := ask()
	if err != nil {
		return err
	}
	ciphertext, err := recipients.EncryptValue(text)
	if err != nil {
		return err
	}
	for {
		if f, err = read(path); err != nil {
			return err
		}
		if s.holds(f, key, text) {
			return ErrUnchanged
		}
		content, err := f.with(key, ciphertext)
		if err == nil {
			err = replace(replacement{f, content})
		}
		if !errors.Is(err, errChanged) {
			return err
		}
	}
}

// holds asks for no passphrase, since setting a secret needs no key.
func (s Site) holds(f file, key []string, text string) bool {
	data, _ := f.data()
	old, _ := data.Walk(key)
	if !secrets.IsAgeValue(old.Text()) {
		return false
	}
	oldText, err := s.Keys.WithoutAsking().Value(old.Text())
	return err == nil && oldText == text
}

func (f file) with(key []string, text string) ([]byte, error) {
	document, data, err := f.document()
	if err != nil {
		return nil, err
	}
	if err := checkInherited(document, data, key); err != nil {
		return nil, err
	}
	content, err := document.Set(key, text)
	if err != nil {
		return nil, f.named(err)
	}
	_, err = file{path: f.path, content: content}.data()
	return content, err
}

// checkInherited refuses a key whose entry would hide a whole map or list that a merge brings.
func checkInherited(document *splice.Document, data value.Value, key []string) error {
	depth := document.Depth(key)
	if depth == len(key) {
		return nil
	}
	if v, _ := data.Walk(key[:depth+1]); v.Kind() == value.Mapping || v.Kind() == value.Sequence {
		return v.Position().Errorf("%q comes from an alias; set the secret where its anchor is", strings.Join(key[:depth+1], "."))
	}
	return nil
}

// Get returns the value of a key, with all that is in it decrypted.
func (s Site) Get(path string, key []string) (value.Value, error) {
	f, err := readExisting(path)
	if err != nil {
		return value.Value{}, err
	}
	if secrets.IsEncryptedFile(f.content) {
		text, err := s.decryptFile(f)
		if err != nil {
			return value.Value{}, err
		}
		f.content = []byte(text)
	}
	data, err := f.data()
	if err != nil {
		return data, err
	}
	v, found := data.Walk(key)
	if !found {
		return v, fmt.Errorf("%s has no key %q", path, strings.Join(key, "."))
	}
	return secrets.Reveal(v, key, s.Keys.Value)
}

// Decrypt returns the content of a file that is encrypted whole.
func (s Site) Decrypt(path string) (string, error) {
	f, err := readExisting(path)
	if err != nil {
		return "", err
	} else if !secrets.IsEncryptedFile(f.content) {
		return "", fmt.Errorf("%s is not encrypted whole; name one of its keys", path)
	}
	return s.decryptFile(f)
}

// Encrypt writes an age file beside the file, and returns its path.
func (s Site) Encrypt(path string) (string, error) {
	f, err := readExisting(path)
	if err != nil {
		return "", err
	}
	target, err := read(path + ageExtension)
	switch {
	case err != nil:
		return "", err
	case secrets.IsEncryptedFile(f.content):
		return "", fmt.Errorf("%s is encrypted already", path)
	case len(target.content) > 0 && !secrets.IsAgeFile(target.content):
		return "", fmt.Errorf("%s exists and is no age file; move it away", target.path)
	}
	if old, err := s.Keys.WithoutAsking().File(target.content); err == nil && old == string(f.content) {
		return target.path, ErrUnchanged
	}
	recipients, err := s.recipientsFor(target.path)
	if err != nil {
		return "", err
	}
	content, err := recipients.EncryptFile(string(f.content), target.content)
	if err != nil {
		return "", err
	}
	return target.path, replace(replacement{target, content})
}

const ageExtension = ".age"
