package remote

import (
	"context"
	"strings"
	"sync"
)

// Dialer holds what the sessions of one run share: the SSH configuration, keys,
// answers to prompts, and connections to bastions. It is safe for concurrent use.
type Dialer struct {
	prompts  *prompter
	config   func() *configuration
	keys     *keyring
	hostKeys hostKeyStore
	bastions memo[string, *bastion]
	gates    memo[string, gate]
}

// NewDialer returns a Dialer. It does no work until a session is opened.
func NewDialer() *Dialer {
	prompts := newPrompter()
	return &Dialer{prompts: prompts, config: sync.OnceValue(readConfiguration), keys: &keyring{prompts: prompts}}
}

// Close ends the connections to bastions and agents. Close the sessions first.
func (d *Dialer) Close() error {
	for _, b := range d.bastions.values() {
		b.close()
	}
	d.keys.close()
	return nil
}

// Open connects to the target and starts its shell. ctx bounds only the opening.
func (d *Dialer) Open(ctx context.Context, target Target, options Options) (*Session, error) {
	s := &Session{target: target, options: options, prompts: d.prompts}
	if err := options.check(); err != nil {
		return nil, s.named(err)
	}
	switch {
	case target.Local:
		s.transport = localTransport{}
	case strings.TrimSpace(options.RemoteExec) != "":
		s.transport = customTransport{target, options}
	default:
		link, err := d.openSSH(ctx, target, options)
		if err != nil {
			return nil, s.named(err)
		}
		s.transport = link
	}
	if err := s.startResident(ctx); err != nil {
		if link, ok := s.transport.(*sshTransport); ok {
			link.hangUp(nil)
		}
		return nil, s.named(err)
	}
	return s, nil
}

// memo makes each value once, without holding up those who ask for another.
type memo[K comparable, V any] struct {
	mutex   sync.Mutex
	entries map[K]func() V
}

func (m *memo[K, V]) get(key K, create func() V) V {
	m.mutex.Lock()
	if m.entries == nil {
		m.entries = map[K]func() V{}
	}
	entry, known := m.entries[key]
	if !known {
		entry = sync.OnceValue(create)
		m.entries[key] = entry
	}
	m.mutex.Unlock()
	return entry()
}

func (m *memo[K, V]) values() []V {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var all []V
	for _, entry := range m.entries {
		all = append(all, entry())
	}
	return all
}

// gate admits as many at once as its capacity.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (g gate) leave() { <-g }
