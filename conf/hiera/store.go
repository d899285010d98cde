// Package hiera looks keys up in layered data, configured by Hiera version 5's
// hiera.yaml: first the global layer, then the environment's, then the module's.
//
// Each file is parsed once per Store. Only text from the site's own files is
// interpolated: what a fact or a function supplies stays text, and a fact cannot
// lead a path out of the directory that hiera.yaml names for it.
package hiera

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"cdist/conf/secrets"
	"cdist/internal/memo"
	"cdist/internal/value"
)

// Layout says where a site keeps its hiera.yaml files.
type Layout struct {
	// Global is the directory of the global layer, or "".
	Global string
	// Environment lists the directories of the environment layer, the winning one first.
	Environment []string
	// Module returns the directory whose data serves the keys name::*.
	Module func(name string) (dir string, ok bool)
	// CheckFunction returns why a back end of that name cannot be called, or nil.
	CheckFunction func(name string) error
}

// Store is a site's data. It is safe for concurrent use.
type Store struct {
	layout    Layout
	site      func() ([]*config, error)
	modules   memo.Results[string, *config]
	files     memo.Results[dataFile, value.Value]
	decrypted cache[dataFile, value.Value]
	globs     memo.Results[string, []string]
	patterns  memo.Results[string, *regexp.Regexp]

	mu    sync.Mutex
	views map[string]*view
	hosts []string // the keys of views, oldest first
}

// maxViews bounds the hosts whose facts and results are kept in memory.
const maxViews = 512

// NewStore returns a Store that reads nothing until it is asked.
func NewStore(layout Layout) *Store {
	s := &Store{layout: layout, views: map[string]*view{}}
	s.site = sync.OnceValues(s.loadSite)
	return s
}

func (s *Store) loadSite() ([]*config, error) {
	var configs []*config
	for i, dir := range slices.Concat([]string{s.layout.Global}, s.layout.Environment) {
		layer := environmentLayer
		if i == 0 {
			layer = globalLayer
		}
		if dir == "" {
			continue
		}
		c, err := loadConfig(dir, layer, s.layout.CheckFunction)
		if err != nil {
			return nil, err
		}
		if c != nil {
			configs = append(configs, c)
		}
	}
	return configs, nil
}

// module returns nil if there is no such module, or if it has no hiera.yaml.
func (s *Store) module(name string) (*config, error) {
	return s.modules.Get(name, func() (*config, error) {
		dir, ok := s.layout.Module(name)
		if !ok || name == "" {
			return nil, nil
		}
		return loadConfig(dir, moduleLayer, s.layout.CheckFunction)
	})
}

// IsEmpty reports whether no hiera.yaml applies to the keys module::*.
func (s *Store) IsEmpty(module string) bool {
	if configs, err := s.site(); err != nil || len(configs) > 0 {
		return false
	}
	c, err := s.module(module)
	return c == nil && err == nil
}

// Check reads the global and environment layers' hiera.yaml, and those of their
// data files that are the same for every host.
func (s *Store) Check() error {
	configs, err := s.site()
	if err == nil {
		_, err = s.sources(&variables{}, slices.DeleteFunc(levelsOf(configs), (*level).dependsOnHost)...)
	}
	return err
}

func levelsOf(configs []*config) (levels []*level) {
	for _, c := range configs {
		levels = append(levels, c.hierarchy...)
	}
	return levels
}

type dataFile struct{ path, backend string }

// load returns a data file's map, its ciphertext if it is encrypted whole, or
// null if there is no such file.
func (s *Store) load(file dataFile) (value.Value, error) {
	return s.files.Get(file, func() (value.Value, error) {
		content, err := os.ReadFile(file.path)
		if isAbsent(err) {
			return value.Value{}, nil
		} else if err != nil {
			return value.Value{}, err
		}
		if secrets.IsEncryptedFile(content) {
			return value.Ciphertext(string(content)).At(value.Position{File: file.path}), nil
		}
		return file.parse(content)
	})
}

func (f dataFile) parse(content []byte) (value.Value, error) {
	return asData(secrets.ParseData(f.path, content, f.backend == jsonData))
}

// asData takes a parser's result, and refuses anything but a map or nothing.
func asData(data value.Value, err error) (value.Value, error) {
	switch {
	case err != nil, data.Kind() == value.Mapping:
		return data, err
	case data.Kind() == value.Null:
		return value.Map(), nil
	}
	return value.Value{}, data.Position().Errorf(`data must be a map, not %s; write "key: value", with a space after the colon`, data.Kind())
}

// isAbsent includes the errors that an empty or odd variable in a path causes.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

// view is the data as one host sees it, with all that has been worked out for it.
type view struct {
	variables
	inventory value.Value
	layers    memo.Results[string, *layers] // by module; "" for keys of none
	results   cache[request, resolved]
	answers   cache[question, answer]
	options   cache[*[]*source, value.Value]
}

// layers are the sources of one module's keys, the winning one first.
type layers struct {
	sources  []*source
	fallback []*source // of the module's default_hierarchy
}

func (s *Store) view(host *Host) *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.views[host.Name]; v.shows(host) {
		return v
	} else if v == nil {
		s.hosts = append(s.hosts, host.Name)
	}
	if len(s.hosts) > maxViews {
		delete(s.views, s.hosts[0])
		s.hosts = s.hosts[1:]
	}
	v := &view{variables: variables{host: host.Name, tags: slices.Clone(host.Tags), facts: host.Facts}, inventory: host.Variables}
	s.views[host.Name] = v
	return v
}

func (v *view) shows(host *Host) bool {
	return v != nil && v.inventory == host.Variables && slices.Equal(v.tags, host.Tags) && (v.facts == host.Facts || v.facts.Equal(host.Facts))
}

func (s *Store) layers(v *view, module string) (*layers, error) {
	own, err := s.module(module)
	if err != nil {
		return nil, err
	}
	if own == nil {
		return s.siteLayers(v)
	}
	return v.layers.Get(module, func() (*layers, error) {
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
	return v.layers.Get("", func() (*layers, error) {
		configs, err := s.site()
		if err != nil {
			return nil, err
		}
		sources, err := s.sources(&v.variables, levelsOf(configs)...)
		if v.inventory.Kind() != value.Null {
			sources = append(sources, inventorySource(v.inventory))
		}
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
