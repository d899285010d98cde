// Package bounded collects a program's output without letting it fill the memory.
package bounded

import (
	"io"
	"sync"
)

// Policy says what becomes of output that does not fit.
type Policy int

const (
	KeepLast Policy = iota
	KeepFirst
	// Refuse fails the write that does not fit, and all later ones.
	Refuse
)

// Buffer holds at most Limit bytes. It is safe for concurrent use.
type Buffer struct {
	Limit  int
	Policy Policy

	mutex   sync.Mutex
	data    []byte
	refused bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	room := b.Limit - len(b.data)
	switch {
	case b.Policy == Refuse && (b.refused || len(p) > room):
		b.refused = true
		return 0, io.ErrShortWrite
	case b.Policy == KeepFirst:
		b.data = append(b.data, p[:min(len(p), room)]...)
	default:
		b.data = append(b.data, p...)[max(len(p)-room, 0):]
	}
	return len(p), nil
}

// Bytes returns what is kept. Later writes do not change the result.
func (b *Buffer) Bytes() []byte {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.data
}

func (b *Buffer) String() string { return string(b.Bytes()) }

// Refused reports whether a write has failed.
func (b *Buffer) Refused() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.refused
}
