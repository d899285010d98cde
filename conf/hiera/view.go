package hiera

import (
	"slices"
	"sync"

	"cdist/internal/value"
)

// view is the data as one host sees it, with all that has been worked out for it.
type view struct {
	variables
	layers  memo[string, *layers] // by module; "" for keys of none
	results cache[request, resolved]
	answers cache[question, answer]
	options cache[*[]*source, value.Value]
}

// layers are the sources of one module's keys, the winning one first.
type layers struct {
	sources  []*source
	fallback []*source // of the module's default_hierarchy
}

func (s *Store) view(host *Host) *view {
	s.mu.RLock()
	v := s.views[host.Name]
	s.mu.RUnlock()
	if v.shows(host) {
		return v
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if v = s.views[host.Name]; v.shows(host) {
		return v
	} else if v == nil {
		s.hosts = append(s.hosts, host.Name)
	}
	if len(s.hosts) > maxViews {
		delete(s.views, s.hosts[0])
		s.hosts = s.hosts[1:]
	}
	v = &view{variables: variables{host: host.Name, tags: slices.Clone(host.Tags), facts: host.Facts}}
	s.views[host.Name] = v
	return v
}

func (v *view) shows(host *Host) bool {
	return v != nil && slices.Equal(v.tags, host.Tags) && (v.facts == host.Facts || v.facts.Equal(host.Facts))
}

func (s *Store) layers(v *view, module string) (*layers, error) {
	own, err := s.module(module)
	if err != nil {
		return nil, err
	}
	if own == nil {
		return s.siteLayers(v)
	}
	return v.layers.get(module, func() (*layers, error) {
		site, err := s.siteLayers(v)
		if err != nil {
			return nil, err
		}
		sources, err := s.sources(&v.variables, own.hierarchy...)
		if err != nil {
			return nil, err
		}
		fallback, err := s.sources(&v.variables, own.fallback...)
		return &layers{slices.Concat(site.sources, sources), fallback}, err
	})
}

func (s *Store) siteLayers(v *view) (*layers, error) {
	return v.layers.get("", func() (*layers, error) {
		configs, err := s.site()
		if err != nil {
			return nil, err
		}
		sources, err := s.sources(&v.variables, levelsOf(configs)...)
		return &layers{sources: sources}, err
	})
}

// cache keeps results. Unlike memo it makes nobody wait, since a back end's
// function may look keys up while its own result is being worked out.
type cache[K comparable, V any] struct{ entries sync.Map }

func (c *cache[K, V]) get(key K) (V, bool) {
	stored, _ := c.entries.Load(key)
	v, ok := stored.(V)
	return v, ok
}

func (c *cache[K, V]) put(key K, v V) { c.entries.Store(key, v) }
