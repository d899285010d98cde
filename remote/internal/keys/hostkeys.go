package keys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"cdist/internal/memo"
	"cdist/remote/internal/sshconfig"
)

// KnownHosts judges host keys as ssh does. It reads each set of files once for all hosts.
type KnownHosts struct {
	loaded    memo.Map[string, hostFiles]
	recording sync.Mutex
	accepted  map[string]ssh.PublicKey // in this run, by server
}

func (s *KnownHosts) load(e *sshconfig.Endpoint) hostFiles {
	return s.loaded.Get(strings.Join(hostKeyFiles(e), "\x00"), func() hostFiles { return readHostFiles(e) })
}

// Algorithms asks first for the kinds of key that are on record, and for a
// certificate only if an authority is. The other kinds follow, so that a
// replaced key is reported as that, and not as a failure to agree.
func (s *KnownHosts) Algorithms(e *sshconfig.Endpoint) []string {
	if e.HostKeysOrdered {
		return e.HostKeys
	}
	files := s.load(e)
	certified := slices.ContainsFunc(e.KeyNames(), func(name string) bool { return files.records(authority, name) != nil })
	recorded := files.records("", e.KeyName)
	var first, others, last []string
	for _, algorithm := range e.HostKeys {
		switch isCertificate := algorithm != withoutCertificate(algorithm); {
		case isCertificate && !certified:
			last = append(last, algorithm)
		case isCertificate, slices.ContainsFunc(recorded, func(r record) bool { return r.public.Type() == keyType(algorithm) }):
			first = append(first, algorithm)
		default:
			others = append(others, algorithm)
		}
	}
	return slices.Concat(first, others, last)
}

// Verify accepts a key that is on record or certified, and records a new host's if e allows that.
func (s *KnownHosts) Verify(ctx context.Context, e *sshconfig.Endpoint, offered ssh.PublicKey) error {
	files, key := s.load(e), Bare(offered)
	refused := func(cause error) error {
		return fmt.Errorf("the host key of %s (%s) is refused: %w", e.KeyName, describe(key), cause)
	}
	if err := errors.Join(CheckSize(e, key), files.checkRevocation(e, offered)); err != nil {
		return refused(err)
	}
	// A certificate that does not hold leaves the key in it to be judged.
	var flaw error
	if certificate, ok := offered.(*ssh.Certificate); ok &&
		slices.ContainsFunc(e.KeyNames(), func(name string) bool { return files.has(authority, name, certificate.SignatureKey) }) {
		if flaw = checkCertificate(e, certificate); flaw == nil {
			return nil
		}
		flaw = fmt.Errorf("its certificate does not hold: %w", flaw)
	}
	switch known, err := files.lookUp(e, key); {
	case known:
		return nil
	case err != nil:
		return errors.Join(err, flaw)
	case files.unreadable != nil:
		return fmt.Errorf("cannot read the known host keys: %w; mend or remove that file", files.unreadable)
	case !e.AcceptNew:
		return errors.Join(fmt.Errorf("the host key of %s is not in known_hosts (it offers %s)\n"+
			"check that fingerprint, then run again with --accept-new or connect once with ssh", e.KeyName, describe(key)), flaw)
	}
	if err := s.record(ctx, e, key); err != nil {
		return refused(err)
	}
	return nil
}

func describe(key ssh.PublicKey) string { return key.Type() + " " + ssh.FingerprintSHA256(key) }

func checkCertificate(e *sshconfig.Endpoint, certificate *ssh.Certificate) error {
	switch {
	case certificate.CertType != ssh.HostCert:
		return errors.New("it is a user's certificate")
	case !slices.Contains(e.Authorities, certificate.Signature.Format):
		return fmt.Errorf("it is signed with %s, which CASignatureAlgorithms does not allow", certificate.Signature.Format)
	}
	return new(ssh.CertChecker).CheckCert(e.BareKeyName, certificate)
}

// lookUp fails if the host has other keys on record. Those of the name without the
// port can only speak for a key: they may be another server's.
func (f hostFiles) lookUp(e *sshconfig.Endpoint, key ssh.PublicKey) (known bool, err error) {
	recorded := f.records("", e.KeyName)
	if len(recorded) == 0 {
		return f.has("", e.BareKeyName, key), nil
	}
	if slices.ContainsFunc(recorded, func(r record) bool { return Same(r.public, key) }) {
		return true, nil
	}
	old := recorded[max(0, slices.IndexFunc(recorded, func(r record) bool { return r.public.Type() == key.Type() }))]
	return false, fmt.Errorf("the host key of %s has changed: it offers %s, but %s:%d has %s\n"+
		"someone may be intercepting the connection; if the host was reinstalled, run: ssh-keygen -f '%[3]s' -R '%[1]s'",
		e.KeyName, describe(key), old.file, old.number, describe(old.public))
}

func (f hostFiles) checkRevocation(e *sshconfig.Endpoint, key ssh.PublicKey) (err error) {
	var list []byte
	if e.RevokedHostKeys != "" {
		if list, err = os.ReadFile(e.RevokedHostKeys); err != nil {
			return fmt.Errorf("cannot check it against RevokedHostKeys: %w", err)
		}
	}
	if bytes.HasPrefix(list, []byte("SSHKRL")) {
		return fmt.Errorf("cannot check it against the binary revocation list %s; use --remote-exec ssh", e.RevokedHostKeys)
	}
	suspects := []ssh.PublicKey{Bare(key)}
	if certificate, ok := key.(*ssh.Certificate); ok {
		suspects = append(suspects, certificate, certificate.SignatureKey)
	}
	for _, suspect := range suspects {
		if bytes.Contains(list, bytes.Fields(ssh.MarshalAuthorizedKey(suspect))[1]) {
			return fmt.Errorf("%s is revoked in %s", describe(suspect), e.RevokedHostKeys)
		}
		for _, name := range e.KeyNames() {
			for _, r := range f.records(revoked, name) {
				if Same(Bare(r.public), suspect) {
					return fmt.Errorf("%s is revoked in %s:%d", describe(suspect), r.file, r.number)
				}
			}
		}
	}
	return nil
}

// record appends a new host's key, unless another run has been faster.
func (s *KnownHosts) record(ctx context.Context, e *sshconfig.Endpoint, key ssh.PublicKey) error {
	if len(e.UserHostKeys) == 0 {
		return errors.New("it is new, and UserKnownHostsFile names no file to record it in")
	}
	hash := e.HashesHostNames(ctx)
	// One address may be several servers, each behind its own proxy.
	server := fmt.Sprintf("%q", []string{e.KeyName, e.Address(), e.ProxyCommand, e.ProxyJump, e.UserHostKeys[0]})
	s.recording.Lock()
	defer s.recording.Unlock()
	if earlier, seen := s.accepted[server]; seen {
		if !Same(earlier, key) {
			return errors.New("it differs from the one accepted earlier in this run")
		}
		return nil
	}
	if err := appendHostKey(e, key, hash); err != nil {
		return err
	}
	if s.accepted == nil {
		s.accepted = map[string]ssh.PublicKey{}
	}
	s.accepted[server] = key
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
	if known, err := readHostFiles(e).lookUp(e, key); known || err != nil {
		return err
	}
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	name := e.KeyName
	if hash {
		name = knownhosts.HashHostname(name)
	}
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		name = "\n" + name
	}
	_, err = fmt.Fprintf(file, "%s %s", name, ssh.MarshalAuthorizedKey(key))
	return err
}
