// Package keys holds the SSH keys of a run: the user's, in files and agents, and
// those of known hosts. All of it is safe for concurrent use.
package keys

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"cdist/internal/memo"
	"cdist/internal/prompt"
)

// Ring reads each key file and asks each agent once for all hosts.
type Ring struct {
	Prompts *prompt.Prompter
	files   memo.Map[string, *File]
	agents  memo.Map[string, *Agent]
}

// File is a private key on disk. Of an encrypted one, or one that only an
// agent can use, at most the public half is known at first.
type File struct {
	Path      string
	content   []byte
	Public    ssh.PublicKey
	Plain     ssh.Signer
	Encrypted bool
	Err       error // why the file itself cannot sign

	unlocked ssh.Signer // written once, in the turn of a question
}

func (k *Ring) File(path string) *File {
	return k.files.Get(path, func() *File {
		f := &File{Path: path}
		if f.content, f.Err = os.ReadFile(path); f.Err == nil {
			f.Plain, f.Err = ssh.ParsePrivateKey(f.content)
		}
		if f.Err == nil {
			f.Public = f.Plain.PublicKey()
		} else if locked, ok := errors.AsType[*ssh.PassphraseMissingError](f.Err); ok {
			f.Public, f.Encrypted, f.Err = locked.PublicKey, true, nil
		}
		for _, name := range []string{path + ".pub", path} {
			if f.Public == nil {
				f.Public, _ = ReadPublicKey(name) // optional
			}
		}
		return f
	})
}

func ReadPublicKey(path string) (ssh.PublicKey, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey(content)
	return key, err
}

func (f *File) Missing() bool { return errors.Is(f.Err, fs.ErrNotExist) }

// Unlock asks for the passphrase, unless it was asked for already.
func (k *Ring) Unlock(ctx context.Context, f *File) (ssh.Signer, error) {
	err := k.Prompts.Passphrase(ctx, f.Path, func(passphrase string) (err error) {
		if f.unlocked == nil {
			f.unlocked, err = ssh.ParsePrivateKeyWithPassphrase(f.content, []byte(passphrase))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("it is encrypted, and %w; load it with ssh-add", err)
	}
	return f.unlocked, nil
}

type Agent struct {
	conn    net.Conn
	Signers []ssh.Signer
	Err     error
}

const agentPatience = 10 * time.Second

func (k *Ring) Agent(socket string) *Agent {
	return k.agents.Get(socket, func() *Agent {
		a := &Agent{}
		if socket == "" {
			return a
		}
		if a.conn, a.Err = net.DialTimeout("unix", socket, agentPatience); a.Err == nil {
			// Signing has no limit of its own: it may wait for a touch.
			defer time.AfterFunc(agentPatience, func() { a.conn.Close() }).Stop()
			a.Signers, a.Err = agent.NewClient(a.conn).Signers()
		}
		return a
	})
}

func (k *Ring) Close() {
	for _, a := range k.agents.Values() {
		if a.conn != nil {
			a.conn.Close()
		}
	}
}
