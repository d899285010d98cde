// Package keys holds the SSH keys of a run: the user's, in files and agents, and
// those of known hosts. All of it is safe for concurrent use.
package keys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"

	"cdist/internal/memo"
	"cdist/remote/internal/sshconfig"
)

// Ring reads each key file and asks each agent once for all hosts.
type Ring struct {
	// Ask puts a question to the user once, or again while check refuses the answer.
	Ask    func(ctx context.Context, question, helper string, check func(string) error) (string, error)
	files  memo.Map[string, *File]
	agents memo.Map[string, *Agent]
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

	mutex    sync.Mutex
	unlocked ssh.Signer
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
	_, err := k.Ask(ctx, "Passphrase for "+f.Path+": ", askpassProgram(), func(passphrase string) error {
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

// KnownHosts reads each set of known_hosts files once for all hosts.
type KnownHosts struct {
	loaded    memo.Map[string, loadedHostKeys]
	recording sync.Mutex
	accepted  map[string]ssh.PublicKey // in this run, by address
}

type loadedHostKeys struct {
	db  *knownhosts.HostKeyDB
	err error
}

func hostKeyFiles(e *sshconfig.Endpoint) []string {
	return slices.Concat(e.UserHostKeys, e.MoreHostKeys)
}

func (s *KnownHosts) Load(e *sshconfig.Endpoint) (*knownhosts.HostKeyDB, error) {
	loaded := s.loaded.Get(strings.Join(hostKeyFiles(e), "\x00"), func() loadedHostKeys { return readHostKeys(e) })
	return loaded.db, loaded.err
}

func readHostKeys(e *sshconfig.Endpoint) loadedHostKeys {
	db, err := knownhosts.NewDB(slices.DeleteFunc(hostKeyFiles(e), func(file string) bool {
		_, err := os.Stat(file)
		return errors.Is(err, fs.ErrNotExist)
	})...)
	if err != nil {
		err = fmt.Errorf("cannot read the known host keys: %w; mend or remove that line or file", err)
	}
	return loadedHostKeys{db, err}
}

// HostKeyAlgorithms asks first for the kinds of key that are on record, and for
// a certificate only if an authority is. The other kinds follow, so that a
// replaced key is reported as that, and not as a failure to agree.
func HostKeyAlgorithms(db *knownhosts.HostKeyDB, address string) []string {
	recorded := db.HostKeyAlgorithms(address)
	algorithms := slices.DeleteFunc(slices.Clone(recorded), isCertificateAlgorithm)
	if len(algorithms) < len(recorded) { // the authority's key type says nothing of the host's
		algorithms = append([]string{ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01,
			ssh.CertAlgoECDSA521v01, ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01}, algorithms...)
	}
	for _, other := range []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256} {
		if !slices.Contains(algorithms, other) {
			algorithms = append(algorithms, other)
		}
	}
	return algorithms
}

func isCertificateAlgorithm(name string) bool { return strings.Contains(name, "-cert-") }

// lookUp judges by name alone, as ssh does by default.
func lookUp(db *knownhosts.HostKeyDB, e *sshconfig.Endpoint, key ssh.PublicKey) error {
	return db.HostKeyCallback()(e.KeyAddress, &net.TCPAddr{IP: net.IPv4zero}, key)
}

// Verify accepts a key that is on record, and records a new host's if e allows that.
func (s *KnownHosts) Verify(ctx context.Context, db *knownhosts.HostKeyDB, e *sshconfig.Endpoint, key ssh.PublicKey) error {
	if err := checkRevocation(e.RevokedHostKeys, key); err != nil {
		return err
	}
	err := lookUp(db, e, key)
	if knownhosts.IsHostUnknown(err) && e.AcceptNew {
		err = s.record(ctx, e, key)
	}
	name, shown := knownhosts.Normalize(e.KeyAddress), key.Type()+" "+ssh.FingerprintSHA256(key)
	mismatch, isMismatch := errors.AsType[*xknownhosts.KeyError](err)
	switch {
	case err == nil:
		return nil
	case !isMismatch:
		return fmt.Errorf("the host key of %s (%s) is refused: %w", name, shown, err)
	case len(mismatch.Want) == 0:
		return fmt.Errorf("the host key of %s is not in known_hosts (it offers %s)\n"+
			"check that fingerprint, then run again with --accept-new or connect once with ssh", name, shown)
	}
	old := mismatch.Want[0]
	return fmt.Errorf("the host key of %s has changed: it offers %s, but %s:%d has %s %s\n"+
		"someone may be intercepting the connection; if the host was reinstalled, run: ssh-keygen -f '%[3]s' -R '%[1]s'",
		name, shown, old.Filename, old.Line, old.Key.Type(), ssh.FingerprintSHA256(old.Key))
}

func checkRevocation(file string, key ssh.PublicKey) error {
	if file == "" {
		return nil
	}
	list, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("cannot check the host key against RevokedHostKeys: %w", err)
	}
	if bytes.HasPrefix(list, []byte("SSHKRL")) {
		return fmt.Errorf("cannot check the host key against the binary revocation list %s; use --remote-exec ssh", file)
	}
	suspects := []ssh.PublicKey{key}
	if certificate, ok := key.(*ssh.Certificate); ok {
		suspects = append(suspects, certificate.Key, certificate.SignatureKey)
	}
	for _, suspect := range suspects {
		if bytes.Contains(list, bytes.TrimSpace(ssh.MarshalAuthorizedKey(suspect))) {
			return fmt.Errorf("the host key %s is revoked in %s", ssh.FingerprintSHA256(suspect), file)
		}
	}
	return nil
}

// record appends a new host's key, unless another run has been faster.
func (s *KnownHosts) record(ctx context.Context, e *sshconfig.Endpoint, key ssh.PublicKey) error {
	hash := e.HashesHostNames(ctx)
	s.recording.Lock()
	defer s.recording.Unlock()
	if earlier, seen := s.accepted[e.KeyAddress]; seen {
		if !bytes.Equal(earlier.Marshal(), key.Marshal()) {
			return errors.New("it differs from the one accepted earlier in this run")
		}
		return nil
	}
	if len(e.UserHostKeys) > 0 {
		if err := appendHostKey(e, key, hash); err != nil {
			return err
		}
	}
	if s.accepted == nil {
		s.accepted = map[string]ssh.PublicKey{}
	}
	s.accepted[e.KeyAddress] = key
	return nil
}

func appendHostKey(e *sshconfig.Endpoint, key ssh.PublicKey, hash bool) error {
	if err := os.MkdirAll(filepath.Dir(e.UserHostKeys[0]), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(e.UserHostKeys[0], os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) // without locks, appending is still safe for the file
	fresh := readHostKeys(e)
	if fresh.err != nil {
		return fresh.err
	}
	if err := lookUp(fresh.db, e, key); !knownhosts.IsHostUnknown(err) {
		return err
	}
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	name := knownhosts.Normalize(e.KeyAddress)
	if hash {
		name = xknownhosts.HashHostname(name)
	}
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		name = "\n" + name
	}
	_, err = fmt.Fprintf(file, "%s %s", name, ssh.MarshalAuthorizedKey(key))
	return err
}
