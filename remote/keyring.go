package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// keyring reads each key file and asks each agent once for all hosts.
type keyring struct {
	prompts *prompter
	files   memo[string, *keyFile]
	agents  memo[string, *agentKeys]
}

// keyFile is a private key on disk. Of an encrypted one, or one that only an
// agent can use, at most the public half is known at first.
type keyFile struct {
	path      string
	content   []byte
	public    ssh.PublicKey
	plain     ssh.Signer
	encrypted bool
	err       error // why the file itself cannot sign

	mutex    sync.Mutex
	unlocked ssh.Signer
}

func (k *keyring) file(path string) *keyFile {
	return k.files.get(path, func() *keyFile {
		f := &keyFile{path: path}
		if f.content, f.err = os.ReadFile(path); f.err == nil {
			f.plain, f.err = ssh.ParsePrivateKey(f.content)
		}
		if f.err == nil {
			f.public = f.plain.PublicKey()
		} else if locked, ok := errors.AsType[*ssh.PassphraseMissingError](f.err); ok {
			f.public, f.encrypted, f.err = locked.PublicKey, true, nil
		}
		for _, name := range []string{path + ".pub", path} {
			if f.public == nil {
				f.public, _ = readPublicKey(name) // optional
			}
		}
		return f
	})
}

func readPublicKey(path string) (ssh.PublicKey, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey(content)
	return key, err
}

func (f *keyFile) missing() bool { return errors.Is(f.err, fs.ErrNotExist) }

// unlock asks for the passphrase, unless it was asked for already.
func (k *keyring) unlock(ctx context.Context, f *keyFile) (ssh.Signer, error) {
	_, err := k.prompts.once(ctx, "Passphrase for "+f.path+": ", askpassProgram(), func(passphrase string) error {
		signer, err := ssh.ParsePrivateKeyWithPassphrase(f.content, []byte(passphrase))
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.unlocked = signer
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("it is encrypted, and %w; load it with ssh-add", err)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.unlocked, nil
}

// askpassProgram follows ssh in preferring a terminal to $SSH_ASKPASS.
func askpassProgram() string {
	switch os.Getenv("SSH_ASKPASS_REQUIRE") {
	case "never":
		return ""
	case "force", "prefer":
	default:
		if tty, err := os.Open("/dev/tty"); err == nil {
			tty.Close()
			return ""
		}
	}
	return os.Getenv("SSH_ASKPASS")
}

type agentKeys struct {
	conn    net.Conn
	signers []ssh.Signer
	err     error
}

const agentPatience = 10 * time.Second

func (k *keyring) agent(socket string) *agentKeys {
	return k.agents.get(socket, func() *agentKeys {
		a := &agentKeys{}
		if socket == "" {
			return a
		}
		if a.conn, a.err = net.DialTimeout("unix", socket, agentPatience); a.err == nil {
			// Signing has no limit of its own: it may wait for a touch.
			defer time.AfterFunc(agentPatience, func() { a.conn.Close() }).Stop()
			a.signers, a.err = agent.NewClient(a.conn).Signers()
		}
		return a
	})
}

func (k *keyring) close() {
	for _, a := range k.agents.values() {
		if a.conn != nil {
			a.conn.Close()
		}
	}
}
