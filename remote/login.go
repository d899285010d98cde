package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"cdist/internal/prompt"
	"cdist/remote/internal/keys"
	"cdist/remote/internal/sshconfig"
)

// login offers one server its keys, one attempt each, so that a key that cannot
// sign does not keep the next from being tried; and the password, if it may.
type login struct {
	ctx      context.Context
	keys     *keys.Ring
	prompts  *prompt.Prompter
	endpoint *sshconfig.Endpoint
	clock    *watchdog

	gather   sync.Once
	queue    []identity
	offered  []string
	problems []string
	refused  bool // the server has answered a request to log in
	methods  []string

	triedPassword, sentPassword bool
	passwordErr                 error // ends the login, since the server may still wait for an answer
}

// identity is one thing to offer. Without a public key it must be unlocked first.
type identity struct {
	name   string
	public ssh.PublicKey
	signer func() (ssh.Signer, error)
}

// usualTries is how many keys sshd hears by default before it hangs up.
const usualTries = 6

// prepare orders the keys as ssh does: the agent's that are also among the files,
// the agent's others, then the other files. Only where the agent would use up all
// tries do the files that the user has named go before its others.
func (l *login) prepare() {
	l.gather.Do(func() {
		held := l.keys.Agent(l.endpoint.AgentSocket)
		if held.Err != nil {
			l.problems = append(l.problems, "the agent: "+held.Err.Error())
		}
		var files, inBoth, onlyInAgent []identity
		for _, path := range l.endpoint.Identities {
			files = append(files, l.fromFile(l.keys.File(path), held.Signers)...)
		}
		for _, signer := range held.Signers {
			public, err := ssh.ParsePublicKey(signer.PublicKey().Marshal())
			if err != nil {
				continue
			}
			bare := keys.Bare(public)
			key := identity{"agent key " + ssh.FingerprintSHA256(bare), public, func() (ssh.Signer, error) { return signer, nil }}
			sameKey := slices.DeleteFunc(slices.Clone(files), func(i identity) bool { return !keys.Same(keys.Bare(i.public), bare) })
			if len(sameKey) > 0 {
				inBoth = slices.Concat(inBoth, sameKey, []identity{key})
			} else if !l.endpoint.IdentitiesOnly {
				onlyInAgent = append(onlyInAgent, certified(key, l.endpoint.Certificates)...)
			}
		}
		l.enqueue(inBoth)
		if l.endpoint.OwnIdentities && len(l.queue)+len(onlyInAgent) >= usualTries {
			l.enqueue(files)
		}
		l.enqueue(onlyInAgent)
		l.enqueue(files)
	})
}

func (l *login) enqueue(identities []identity) {
	for _, next := range identities {
		if !slices.ContainsFunc(l.queue, func(i identity) bool {
			return i.name == next.name && i.public == nil || keys.Same(i.public, next.public)
		}) {
			l.queue = append(l.queue, next)
		}
	}
}

func (l *login) fromFile(f *keys.File, held []ssh.Signer) []identity {
	key := identity{name: f.Path, public: f.Public}
	inAgent := slices.IndexFunc(held, func(s ssh.Signer) bool { return keys.Same(s.PublicKey(), f.Public) })
	switch {
	case f.Plain != nil:
		key.signer = func() (ssh.Signer, error) { return f.Plain, nil }
	case inAgent >= 0:
		key.signer = func() (ssh.Signer, error) { return held[inAgent], nil }
	case f.Encrypted:
		key.signer = func() (ssh.Signer, error) {
			defer l.clock.pause()()
			return l.keys.Unlock(l.ctx, f)
		}
	default:
		if l.endpoint.OwnIdentities || !f.Missing() {
			l.problems = append(l.problems, fmt.Sprintf("%s: %v", f.Path, f.Err))
		}
		return nil
	}
	return certified(key, append([]string{f.Path + "-cert.pub"}, l.endpoint.Certificates...))
}

// certified returns the key's certificates among the files, then the key.
func certified(key identity, files []string) (all []identity) {
	for _, file := range files {
		public, _ := keys.ReadPublicKey(file) // most do not exist
		if certificate, ok := public.(*ssh.Certificate); ok && keys.Same(certificate.Key, key.public) {
			all = append(all, identity{file, certificate, key.signer})
		}
	}
	return append(all, key)
}

var errNoMoreKeys = errors.New("no more keys")

// next is the ssh.ClientAuthCallback.
func (l *login) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	l.prepare()
	l.refused, l.methods = true, state.AllowedMethods
	if l.passwordErr != nil {
		return nil, errNoMoreKeys
	}
	if len(l.offered) >= keysBeforePassword {
		if method := l.passwordMethod(); method != nil {
			return method, nil
		}
	}
	for len(l.queue) > 0 && slices.Contains(state.AllowedMethods, "publickey") {
		offer := lazySigner{l.queue[0], l}
		l.queue = l.queue[1:]
		if offer.public == nil {
			signer, err := offer.signer()
			if err != nil {
				l.problems = append(l.problems, offer.name+": "+err.Error())
				continue
			}
			offer.public = signer.PublicKey()
		}
		err := keys.CheckSize(l.endpoint, offer.public)
		if len(offer.Algorithms()) == 0 {
			err = fmt.Errorf("PubkeyAcceptedAlgorithms does not allow %s", offer.public.Type())
		}
		if err != nil {
			l.problems = append(l.problems, offer.name+": "+err.Error())
			continue
		}
		if offer.public.Type() == ssh.KeyAlgoRSA && !slices.Contains(offer.Algorithms(), ssh.KeyAlgoRSA) {
			l.problems = append(l.problems, offer.name+": a server older than OpenSSH 7.2 takes it only with PubkeyAcceptedAlgorithms +ssh-rsa")
		}
		l.offered = append(l.offered, offer.name)
		return ssh.PublicKeys(offer), nil
	}
	if method := l.passwordMethod(); method != nil {
		return method, nil
	}
	return nil, errNoMoreKeys
}

// explain says why the login failed, given the handshake's error.
func (l *login) explain(cause error) error {
	text := "authentication as " + l.endpoint.User + " failed"
	if !errors.Is(cause, errNoMoreKeys) {
		text += " (" + printable(cause.Error()) + ")"
	}
	advice := l.passwordAdvice()
	switch {
	case !slices.Contains(l.methods, "publickey"):
		return fmt.Errorf("%s: the server wants %s\n%w", text, printable(strings.Join(l.methods, " or ")),
			cmp.Or(advice, errors.New("cdist cannot log in that way; use --remote-exec ssh")))
	case len(l.offered) == 0:
		text += ": there is no key to offer"
	default:
		text += "; offered " + strings.Join(l.offered, ", ")
	}
	for _, problem := range l.problems {
		text += "\n" + problem
	}
	if !l.triedPassword {
		text += "\nadd your public key to that user's authorized_keys, name the key with IdentityFile, or choose another user with --user"
	}
	return errors.Join(errors.New(text), advice)
}

// lazySigner gets at the private key only when the server wants a signature.
type lazySigner struct {
	identity
	login *login
}

func (s lazySigner) PublicKey() ssh.PublicKey { return s.public }

func (s lazySigner) Algorithms() []string {
	return keys.SignatureAlgorithms(s.login.endpoint, s.public)
}

func (s lazySigner) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(random, data, "")
}

func (s lazySigner) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (signature *ssh.Signature, err error) {
	signer, err := s.signer()
	if choosy, ok := signer.(ssh.AlgorithmSigner); ok && err == nil {
		signature, err = choosy.SignWithAlgorithm(random, data, algorithm)
	} else if err == nil {
		signature, err = signer.Sign(random, data)
	}
	if err != nil {
		s.login.problems = append(s.login.problems, s.name+": "+err.Error())
	}
	return signature, err
}
