// Package memo makes values once for all the hosts of a run.
package memo

import "sync"

// Map makes each value once, without holding up those who ask for another.
type Map[K comparable, V any] struct {
	mutex   sync.Mutex
	entries map[K]func() V
}

func (m *Map[K, V]) Get(key K, create func() V) V {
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

func (m *Map[K, V]) Values() []V {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var all []V
	for _, entry := range m.entries {
		all = append(all, entry())
	}
	return all
}
