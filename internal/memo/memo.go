// Package memo makes values once for all the hosts of a run.
package memo

import "sync"

// Map makes each value once, without holding up those who ask for another.
type Map[K comparable, V any] struct{ entries sync.Map }

func (m *Map[K, V]) Get(key K, create func() V) V {
	entry, known := m.entries.Load(key)
	if !known {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValue(create))
	}
	return entry.(func() V)()
}

func (m *Map[K, V]) Values() (all []V) {
	for _, entry := range m.entries.Range {
		all = append(all, entry.(func() V)())
	}
	return all
}

// Results is a Map for values whose making can fail. An error is kept too.
type Results[K comparable, V any] struct{ once Map[K, func() (V, error)] }

func (r *Results[K, V]) Get(key K, create func() (V, error)) (V, error) {
	return r.once.Get(key, func() func() (V, error) { return sync.OnceValues(create) })()
}
