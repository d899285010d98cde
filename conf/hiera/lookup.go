package hiera

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"cdist/conf/secrets"
	"cdist/internal/mask"
	"cdist/internal/value"
)

// Host is whom a lookup is for.
type Host struct {
	Name  string
	Tags  []string
	Facts value.Value
	// Variables are an inventory's. They rank below the site's data, and are not interpolated.
	Variables value.Value
	// Call runs a back end's function and returns its output.
	Call func(name string, args []string, stdin []byte) ([]byte, error)
	// Keys may be nil, which leaves ciphertext as it is.
	Keys *secrets.Keys
}

// Query asks for one key.
type Query struct {
	// Key holds the segments of a dotted key. The first is sought and merged; the others dig into it.
	Key []string
	// Merge overrides the key's lookup_options, unless it is the zero Merge.
	Merge Merge
	// Explain, if set, receives an account of each source that was tried.
	Explain io.Writer
}

// Result is the answer to a Query. A key whose value is null is found.
type Result struct {
	Value value.Value
	Found bool
	// Origin names the file and line, or the function, of each value that went into it.
	Origin string
	// Secrets lists the secret values that the lookup has drawn on, also by interpolation.
	// Value need not hold them.
	Secrets value.Value
}

// Lookup answers a query. A host's answers are remembered.
func (s *Store) Lookup(host Host, q Query) (Result, error) {
	r := resolver{store: s, view: s.view(&host), call: host.Call, keys: host.Keys, explain: q.Explain}
	result, err := r.dig(q.Key, q.Merge, value.Position{})
	result.Secrets = r.secretsFrom(0)
	return result, err
}

const (
	// maxChain bounds how many keys may lead one to the next by interpolation.
	maxChain = 100
	// maxBytes bounds a value after interpolation, which can double it at each key.
	maxBytes  = 64 << 20
	nodeBytes = 16
)

// resolver works out one Query, with the lookups that its interpolation needs.
type resolver struct {
	store   *Store
	view    *view
	call    func(name string, args []string, stdin []byte) ([]byte, error)
	keys    *secrets.Keys
	explain io.Writer
	chain   []string // the keys being resolved, outermost first
	size    int
	secrets []value.Value
}

// reveal notes that the lookup draws on a secret.
func (r *resolver) reveal(secret value.Value) {
	mask.AddValue(secret)
	r.secrets = append(r.secrets, secret)
}

// secretsFrom gives null for none, so that the results of plain data stay equal under ==.
func (r *resolver) secretsFrom(first int) value.Value {
	if first == len(r.secrets) {
		return value.Value{}
	}
	return value.List(r.secrets[first:]...)
}

type request struct {
	key   string
	merge Merge
}

type resolved struct {
	Result
	size int
}

// dig resolves a dotted key; from is the value that asks for it, if any does.
func (r *resolver) dig(key []string, merge Merge, from value.Position) (Result, error) {
	result, err := r.resolve(request{key[0], merge}, from)
	if err != nil || !result.Found {
		return Result{}, err
	}
	if result.Value, result.Found = result.Value.Walk(key[1:]); !result.Found {
		r.note("%q has no member %s", key[0], strings.Join(key[1:], "."))
		return Result{}, nil
	}
	if r.view.inventory.Kind() != value.Null {
		if err := result.Value.RefuseJinja(strings.Join(key, ".")); err != nil {
			return Result{}, err
		}
	}
	result.Value, err = secrets.Reveal(result.Value, key, r.decrypt)
	return result, err
}

func (r *resolver) resolve(want request, from value.Position) (Result, error) {
	if known, ok := r.view.results.get(want); ok && !r.explaining() {
		r.secrets = append(r.secrets, known.Secrets.Items()...)
		return known.Result, r.grow(known.size, from)
	}
	if slices.Contains(r.chain, want.key) {
		return Result{}, from.Errorf("interpolation loop: %s -> %s", strings.Join(r.chain, " -> "), want.key)
	}
	if len(r.chain) >= maxChain {
		return Result{}, from.Errorf("interpolation of %q leads through more than %d keys", r.chain[0], maxChain)
	}
	r.chain = append(r.chain, want.key)
	before, secretsBefore := r.size, len(r.secrets)
	result, err := r.search(want)
	result.Secrets = r.secretsFrom(secretsBefore)
	r.chain = r.chain[:len(r.chain)-1]
	if err == nil {
		r.view.results.put(want, resolved{result, r.size - before})
	}
	return result, err
}

func (r *resolver) grow(size int, at value.Position) error {
	if r.size += size; r.size > maxBytes && len(r.chain) > 0 {
		return at.Errorf("interpolation makes %q larger than %d MiB", r.chain[0], maxBytes>>20)
	}
	return nil
}

func (r *resolver) search(want request) (Result, error) {
	if want.key == optionsKey {
		return Result{}, fmt.Errorf("%s is reserved, and cannot be looked up", optionsKey)
	}
	module, _, qualified := strings.Cut(want.key, "::")
	if !qualified {
		module = ""
	}
	l, err := r.store.layers(r.view, module)
	if err != nil {
		return Result{}, err
	}
	result, err := r.searchIn(&l.sources, want)
	if err != nil || result.Found || len(l.fallback) == 0 {
		return result, err
	}
	r.note("Falling back on the default_hierarchy")
	return r.searchIn(&l.fallback, request{key: want.key})
}

func (r *resolver) searchIn(sources *[]*source, want request) (Result, error) {
	options, err := r.optionsFor(sources, want)
	if err != nil {
		return Result{}, err
	}
	r.note("Searching for %q, merge %s", want.key, options)
	var values []candidate
	var origins []string
	for i, s := range *sources {
		r.noteLevel((*sources)[:i], s)
		v, found, err := r.fetch(s, want.key)
		if err != nil {
			return Result{}, err
		}
		r.noteOutcome(s, v, found)
		if !found {
			continue
		}
		if s.level.isInterpolated() {
			if v, err = r.interpolate(v); err != nil {
				return Result{}, err
			}
		}
		if v, err = r.decryptCompared(v, want.key, options.merge); err != nil {
			return Result{}, err
		}
		if options.sensitive || s.data.IsCiphertext() {
			r.reveal(v)
		}
		values, origins = append(values, candidate{v, s.level}), append(origins, v.Position().String())
		if options.merge.Strategy == First {
			break
		}
	}
	if len(values) == 0 {
		return Result{}, nil
	}
	merged, err := options.merge.apply(want.key, values)
	return Result{Value: options.convert(merged), Found: true, Origin: strings.Join(origins, ", ")}, err
}

// explaining is true where the key that the user asked for is about to be resolved.
func (r *resolver) explaining() bool { return r.explain != nil && len(r.chain) == 0 }

// note adds a line to the explanation. Keys that interpolation asks for get no account of their own.
func (r *resolver) note(format string, args ...any) {
	if r.explain != nil && len(r.chain) <= 1 {
		fmt.Fprintf(r.explain, format+"\n", args...)
	}
}

// noteLevel names the layer and level of s, where they differ from the source before.
func (r *resolver) noteLevel(before []*source, s *source) {
	if r.explain == nil {
		return
	}
	last := &level{}
	if len(before) > 0 {
		last = before[len(before)-1].level
	}
	if c := s.level.config; c != last.config {
		r.note("  %s layer, %s", c.layer, c.file)
	}
	if s.level != last {
		r.note("    level %q", s.level.name)
	}
}

func (r *resolver) noteOutcome(s *source, v value.Value, found bool) {
	switch {
	case r.explain == nil:
	case s.absent:
		r.note("      %s: no such file", s)
	case found && (v.IsCiphertext() || s.data.IsCiphertext()):
		r.note("      %s: found a secret", v.Position())
	case found:
		r.note("      %s: found %s", v.Position(), v.JSON())
	default:
		r.note("      %s: no such key", s)
	}
}
