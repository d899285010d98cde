package secrets

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rsa"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"cdist/internal/prompt"
	"cdist/internal/textfile"
)

// sshKeys are the default SSH keys that age can use, the faster one first.
var sshKeys = []string{".ssh/id_ed25519", ".ssh/id_rsa"}

var errKeyType = errors.New("age takes only Ed25519 and RSA keys")

// identityFile is a file of private keys: age's or SSH's, with or without a passphrase.
type identityFile struct {
	path string
	err  error // why the file is of no use
	// unlock is set for a file with a passphrase, and public if that is an SSH key.
	unlock func(passphrase string) ([]age.Identity, error)
	public ssh.PublicKey

	mutex      sync.Mutex
	identities []age.Identity
}

// loadIdentities puts files with a passphrase last, so that none is asked for without need.
func loadIdentities() []*identityFile {
	paths := []string{os.Getenv("CDIST_IDENTITY")}
	if paths[0] == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return []*identityFile{{path: "~/.cdist/identity", err: err}}
		}
		paths = []string{filepath.Join(home, ".cdist/identity")}
		for _, name := range sshKeys {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	var plain, locked []*identityFile
	for _, path := range paths {
		f := &identityFile{path: path}
		if f.err = f.load(); f.unlock != nil {
			locked = append(locked, f)
		} else {
			plain = append(plain, f)
		}
	}
	return slices.Concat(plain, locked)
}

func (f *identityFile) load() error {
	content, err := textfile.Read(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("no such file")
	case err != nil:
		return err
	case IsAgeFile(content):
		f.unlock = func(passphrase string) ([]age.Identity, error) { return unlockAgeIdentities(content, passphrase) }
		return nil
	case bytes.Contains(content, []byte("-----BEGIN")):
		return f.loadSSH(content)
	}
	f.identities, err = parseAgeIdentities(string(content))
	return err
}

func parseAgeIdentities(text string) ([]age.Identity, error) {
	identities, err := age.ParseIdentities(strings.NewReader(text))
	switch {
	case err == nil:
		for i, identity := range identities {
			identities[i] = &rememberingIdentity{identity: identity}
		}
		return identities, nil
	case strings.Contains(text, "AGE-PLUGIN-"):
		return nil, errors.New("age plugins are not supported")
	}
	// The library's message may quote a part of the key.
	return nil, errors.New("not a private key of age or SSH")
}

// rememberingIdentity starts with the recipient that it was the last time. An age file
// does not name its recipients, so each wrong one costs as much as the right one.
type rememberingIdentity struct {
	identity age.Identity
	place    atomic.Int64
}

func (r *rememberingIdentity) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	first := int(r.place.Load())
	for i := range stanzas {
		place := (first + i) % len(stanzas)
		if key, err := r.identity.Unwrap(stanzas[place : place+1]); !errors.Is(err, age.ErrIncorrectIdentity) {
			r.place.Store(int64(place))
			return key, err
		}
	}
	return nil, age.ErrIncorrectIdentity
}

func unlockAgeIdentities(content []byte, passphrase string) ([]age.Identity, error) {
	key, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return nil, err
	}
	text, err := decryptAge(content, key)
	if err != nil {
		return nil, err
	}
	return parseAgeIdentities(text)
}

func (f *identityFile) loadSSH(content []byte) (err error) {
	f.identities, err = sshIdentities(ssh.ParseRawPrivateKey(content))
	locked, ok := errors.AsType[*ssh.PassphraseMissingError](err)
	if !ok {
		return err
	}
	f.public = locked.PublicKey
	f.unlock = func(passphrase string) ([]age.Identity, error) {
		return sshIdentities(ssh.ParseRawPrivateKeyWithPassphrase(content, []byte(passphrase)))
	}
	return nil
}

// sshIdentities takes the result of parsing a private key.
func sshIdentities(key any, err error) ([]age.Identity, error) {
	var identity age.Identity
	switch key := key.(type) {
	case nil:
	case *ed25519.PrivateKey:
		identity, err = agessh.NewEd25519Identity(*key)
	case ed25519.PrivateKey:
		identity, err = agessh.NewEd25519Identity(key)
	case *rsa.PrivateKey:
		identity, err = agessh.NewRSAIdentity(key)
	default:
		err = errKeyType
	}
	if err != nil {
		return nil, err
	}
	return []age.Identity{identity}, nil
}

// identitiesFor asks for the passphrase only if the key may open the age file.
func (f *identityFile) identitiesFor(ctx context.Context, prompts *prompt.Prompter, file []byte) ([]age.Identity, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.err != nil || f.identities != nil {
		return f.identities, f.err
	}
	if f.public != nil && !isAddressedTo(f.public, file) {
		return nil, errors.New("not a recipient")
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	err := prompts.Passphrase(ctx, f.path, func(passphrase string) (err error) {
		f.identities, err = f.unlock(passphrase)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("it has a passphrase, which an SSH agent cannot stand in for: %w", err)
	}
	return f.identities, nil
}

// isAddressedTo reports whether age would want the passphrase of the key for this file.
func isAddressedTo(key ssh.PublicKey, file []byte) (wanted bool) {
	probe, err := agessh.NewEncryptedSSHIdentity(key, nil, func() ([]byte, error) {
		wanted = true
		return nil, errors.ErrUnsupported
	})
	if err == nil {
		_, _ = decryptAge(file, probe)
	}
	return wanted
}
