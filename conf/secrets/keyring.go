package secrets

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"filippo.io/age"
	"filippo.io/age/armor"

	"cdist/internal/memo"
	"cdist/internal/prompt"
	"cdist/internal/textfile"
)

// Keyring decrypts with the user's identities and vault password. It is safe for
// concurrent use.
type Keyring struct {
	prompts       *prompt.Prompter
	identities    func() []*identityFile
	vaultPassword func() (string, error)
	decrypted     memo.Map[[sha256.Size]byte, *clearText] // by the digest of the ciphertext
}

// clearText remembers no failure, since that may be the caller's context ending.
type clearText struct {
	mutex sync.Mutex
	text  string
	known bool
}

// Unreadable is the error for ciphertext that cannot be decrypted.
type Unreadable struct{ error }

func (u Unreadable) Unwrap() error { return u.error }

// NewKeyring returns a Keyring that has read nothing yet.
func NewKeyring(prompts *prompt.Prompter) *Keyring {
	return &Keyring{prompts: prompts, identities: sync.OnceValue(loadIdentities), vaultPassword: sync.OnceValues(readVaultPassword)}
}

// Keys is a Keyring whose questions to the user end with a context. What it gives
// out is not masked: the caller knows which parts are secrets.
type Keys struct {
	*Keyring
	ctx context.Context
}

// WithoutAsking returns keys that fail where a passphrase is needed.
func (k *Keys) WithoutAsking() *Keys {
	ended, cancel := context.WithCancel(k.ctx)
	cancel()
	return k.In(ended)
}

// In returns the keys for use within ctx.
func (k *Keyring) In(ctx context.Context) *Keys { return &Keys{k, ctx} }

// Value decrypts a value for which IsCiphertext holds.
func (k *Keys) Value(ciphertext string) (string, error) {
	return k.once([]byte(ciphertext), func() (string, error) {
		if isVaultValue(ciphertext) {
			return k.openVault(ciphertext)
		}
		file, err := ageFileIn(ciphertext)
		if err != nil {
			return "", err
		}
		return k.openAge(file)
	})
}

// File decrypts the content of an age or vault file.
func (k *Keys) File(content []byte) (string, error) {
	switch {
	case isVaultFile(content):
		return k.Value(string(textfile.Decode(content)))
	case IsAgeFile(content):
		return k.once(content, func() (string, error) { return k.openAge(content) })
	}
	return "", errors.New("it is neither an age file nor an Ansible vault; make one with `cdist secret encrypt`")
}

func (k *Keyring) once(ciphertext []byte, decrypt func() (string, error)) (_ string, err error) {
	c := k.decrypted.Get(sha256.Sum256(ciphertext), func() *clearText { return &clearText{} })
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.known {
		if c.text, err = decrypt(); err != nil {
			return "", Unreadable{err}
		}
		c.known = true
	}
	return c.text, nil
}

func (k *Keys) openAge(file []byte) (string, error) {
	var tried []string
	for _, f := range k.identities() {
		identities, err := f.identitiesFor(k.ctx, k.prompts, file)
		if err != nil {
			tried = append(tried, fmt.Sprintf("%s (%v)", f.path, err))
			continue
		}
		text, err := decryptAge(file, identities...)
		if errors.As(err, new(*age.NoIdentityMatchError)) {
			tried = append(tried, f.path+" (not a recipient)")
			continue
		} else if err != nil {
			return "", fmt.Errorf("it is damaged: %w", withoutQuotes(err))
		}
		return text, nil
	}
	return "", fmt.Errorf("no identity opens it; tried %s. Name yours in CDIST_IDENTITY, "+
		"or have someone who can read it add your public key to `recipients` and run `cdist secret rekey`", strings.Join(tried, ", "))
}

// withoutQuotes cuts an error short where it starts to quote binary input.
func withoutQuotes(err error) error {
	message, _, _ := strings.Cut(err.Error(), `"`)
	return errors.New(strings.TrimRight(message, ": "))
}

func decryptAge(file []byte, identities ...age.Identity) (string, error) {
	var from io.Reader = bytes.NewReader(file)
	if isArmored(file) {
		from = armor.NewReader(bytes.NewReader(textfile.Decode(file)))
	}
	decrypted, err := age.Decrypt(from, identities...)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(decrypted)
	return string(text), err
}
