package secrets

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"

	"cdist/internal/lookalike"
	"cdist/internal/shell"
	"cdist/internal/stat"
	"cdist/internal/textfile"
)

// RecipientsName is the name of the file that says who can read the secrets beside and below it.
const RecipientsName = "recipients"

// Recipients are the public keys of one file.
type Recipients struct {
	File string
	keys []age.Recipient
}

// RecipientsFile returns the path of the first of the directories' recipients, or "".
// A dangling link counts, so that it is an error and not a step to a wider circle.
func RecipientsFile(dirs ...string) string {
	for _, dir := range dirs {
		path := filepath.Join(dir, RecipientsName)
		if _, err := os.Lstat(path); err == nil && !stat.IsDir(path) {
			return path
		}
	}
	return ""
}

// SiteRecipients returns those of the highest conf dir that has any, or nil. The
// dirs have the lowest rank first.
func SiteRecipients(dirs []string) (*Recipients, error) {
	for _, dir := range slices.Backward(dirs) {
		if path := RecipientsFile(dir); path != "" {
			return ReadRecipients(path)
		}
	}
	return nil, nil
}

// ReadRecipients reads public keys, one a line. A # starts a comment.
func ReadRecipients(path string) (*Recipients, error) {
	content, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	r := &Recipients{File: path}
	// A lone CR ends a line too: else the keys after it would pass for a comment.
	lines := textfile.UnixLines(string(content))
	for i, line := range strings.Split(lines, "\n") {
		if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(words[0], "#") {
			key, err := parseRecipient(words)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w%s", path, i+1, err, lookalike.Note([]byte(line)))
			}
			r.keys = append(r.keys, key)
		}
	}
	if len(r.keys) == 0 {
		return nil, fmt.Errorf("%s holds no public key; add yours with: %s", path, AddKeyCommand(path))
	}
	return r, nil
}

// parseRecipient never quotes the words, which may be a private key by mistake.
//
//nolint:staticcheck // age deprecates all but post-quantum keys, but users have these.
func parseRecipient(words []string) (age.Recipient, error) {
	kind, _, _ := strings.Cut(words[0], "#")
	switch {
	case strings.HasPrefix(kind, "AGE-SECRET-KEY-"), strings.HasPrefix(kind, "-----BEGIN"):
		return nil, errors.New("this is a private key; put its public half here, from `age-keygen -y` or the .pub file")
	case strings.Contains(kind, "="):
		return nil, errors.New("a key takes no options here; start the line with ssh-ed25519, ssh-rsa or age1")
	case holdsAnotherKey(words):
		return nil, errors.New("this line holds two keys; give each a line of its own")
	case strings.HasPrefix(kind, "age1"):
		if keys, err := age.ParseRecipients(strings.NewReader(kind)); err == nil {
			return keys[0], nil
		}
		return nil, errors.New("this age key is mistyped, or is for a plugin, which is not supported")
	case kind == "ssh-ed25519", kind == "ssh-rsa":
		if key, err := agessh.ParseRecipient(strings.Join(words, " ")); err == nil {
			return key, nil
		}
		return nil, errors.New("this SSH key is damaged, or is RSA with fewer than 2048 bits; copy the one line of its .pub file")
	case strings.HasPrefix(kind, "ecdsa-"), strings.HasPrefix(kind, "sk-"), strings.HasPrefix(kind, "ssh-"):
		return nil, fmt.Errorf("%w, not %.40s", errKeyType, kind)
	}
	return nil, errors.New("expected a public key that starts with age1, ssh-ed25519 or ssh-rsa")
}

// holdsAnotherKey finds a key that was appended to a line without a final newline.
func holdsAnotherKey(words []string) bool {
	const ageKeyLength = 62
	for i, word := range words[1:] {
		_, rest, _ := strings.Cut(word, "age1")
		isAge, isSSH := len("age1"+rest) >= ageKeyLength && strings.ToLower(rest) == rest, i > 0 && strings.HasPrefix(word, "AAAA")
		if isAge || isSSH {
			return true
		}
	}
	return false
}

// AddKeyCommand returns the command that adds the user's SSH key to a recipients file.
func AddKeyCommand(path string) string {
	for _, name := range sshKeys {
		if key := filepath.Join(os.Getenv("HOME"), name); stat.Present(key + ".pub") {
			return fmt.Sprintf("cat ~/%s.pub >>%s", name, shell.Quote(path))
		} else if stat.Present(key) {
			return fmt.Sprintf("ssh-keygen -y -f ~/%s >>%s", name, shell.Quote(path))
		}
	}
	return "ssh-keygen -t ed25519 && cat ~/.ssh/id_ed25519.pub >>" + shell.Quote(path)
}

// EncryptValue returns ENC[age,...].
func (r *Recipients) EncryptValue(text string) (string, error) {
	file, err := r.EncryptFile(text, nil)
	return ValuePrefix + base64.StdEncoding.EncodeToString(file) + "]", err
}

// EncryptFile returns an age file. It is armored if the one that it replaces was.
func (r *Recipients) EncryptFile(text string, replaced []byte) ([]byte, error) {
	var file bytes.Buffer
	if !isArmored(replaced) {
		err := r.encryptTo(&file, text)
		return file.Bytes(), err
	}
	armored := armor.NewWriter(&file)
	err := errors.Join(r.encryptTo(armored, text), armored.Close())
	return file.Bytes(), err
}

func (r *Recipients) encryptTo(file io.Writer, text string) error {
	w, err := age.Encrypt(file, r.keys...)
	if err != nil {
		return fmt.Errorf("%s: %w", r.File, err)
	}
	_, err = io.WriteString(w, text)
	return errors.Join(err, w.Close())
}
