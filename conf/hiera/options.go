package hiera

import (
	"regexp"
	"slices"
	"strings"

	"cdist/internal/value"
)

const optionsKey = "lookup_options"

// keyOptions say how one key's values become its result.
type keyOptions struct {
	merge   Merge
	mergeAt value.Position // where lookup_options chose the merge, if they did
	toList  bool
	// sensitive values are secrets, also those that the merge drops.
	sensitive bool
}

func (o keyOptions) String() string {
	if o.mergeAt.File == "" {
		return string(o.merge.Strategy)
	}
	return string(o.merge.Strategy) + " (set at " + o.mergeAt.String() + ")"
}

func (o keyOptions) convert(v value.Value) value.Value {
	if o.toList && v.Kind() != value.Sequence && v.Kind() != value.Null {
		return value.List(v).At(v.Position())
	}
	return v
}

func (r *resolver) optionsFor(sources *[]*source, want request) (keyOptions, error) {
	all, err := r.allOptions(sources)
	if err != nil {
		return keyOptions{}, err
	}
	options, err := r.store.optionsOf(all, want.key)
	if want.merge.Strategy != "" {
		options.merge, options.mergeAt = want.merge, value.Position{}
	}
	return options, err
}

// allOptions returns the hash merge of the sources' lookup_options.
func (r *resolver) allOptions(sources *[]*source) (value.Value, error) {
	if known, ok := r.view.options.get(sources); ok {
		return known, nil
	}
	var pairs []value.Pair
	for _, s := range slices.Backward(*sources) {
		v, _, err := r.fetch(s, optionsKey)
		if err == nil && s.level.isInterpolated() {
			if v.Kind() != value.Null && v.Kind() != value.Mapping {
				return v, v.Position().Errorf("%s must be a map from keys to their options, not %s", optionsKey, v.Kind())
			}
			v, err = r.interpolateVariables(v)
		}
		if err != nil {
			return v, err
		}
		pairs = append(pairs, v.Pairs()...)
	}
	all := value.Map(pairs...)
	r.view.options.put(sources, all)
	return all, nil
}

// optionsOf reads the entry that names the key, else that of the first pattern to match it.
func (s *Store) optionsOf(all value.Value, key string) (keyOptions, error) {
	if entry, ok := all.Get(key); ok {
		return parseKeyOptions(entry)
	}
	for _, pair := range all.Pairs() {
		if !strings.HasPrefix(pair.Key, "^") {
			continue
		}
		pattern, err := s.patterns.Get(pair.Key, func() (*regexp.Regexp, error) { return regexp.Compile(pair.Key) })
		if err != nil {
			return keyOptions{}, pair.Value.Position().Errorf("%s: %w", optionsKey, err)
		}
		if pattern.MatchString(key) {
			return parseKeyOptions(pair.Value)
		}
	}
	return parseKeyOptions(value.Value{})
}

func parseKeyOptions(entry value.Value) (options keyOptions, err error) {
	options.merge.Strategy = First
	if entry.Kind() == value.Null {
		return options, nil
	}
	if err := checkKeys(entry, "an entry of "+optionsKey, "merge", "convert_to"); err != nil {
		return options, err
	}
	if target, ok := entry.Get("convert_to"); ok {
		name := target.Text()
		if items := target.Items(); len(items) > 0 {
			name = items[0].Text()
		}
		switch name, _, _ = strings.Cut(name, "["); name {
		case "Array":
			options.toList = true
		case "Sensitive":
			options.sensitive = true
		case "String", "Integer", "Float", "Numeric", "Boolean":
			// A script gets a scalar's spelling, whichever of these it is.
		default:
			return options, target.Position().Errorf("convert_to %s is not supported; there are Array, Sensitive and the scalar types", target.JSON())
		}
	}
	if merge, ok := entry.Get("merge"); ok {
		options.mergeAt = merge.Position()
		options.merge, err = parseMerge(merge)
	}
	return options, err
}

func parseMerge(given value.Value) (m Merge, err error) {
	strategy := given
	if given.Kind() == value.Mapping {
		if err := checkKeys(given, "merge", "strategy", "knockout_prefix", "sort_merged_arrays", "merge_hash_arrays"); err != nil {
			return m, err
		}
		strategy, _ = given.Get("strategy")
		prefix, _ := given.Get("knockout_prefix")
		m.KnockoutPrefix = prefix.Text()
		if m.SortMergedArrays, err = switchOf(given, "sort_merged_arrays"); err != nil {
			return m, err
		}
		if m.MergeHashArrays, err = switchOf(given, "merge_hash_arrays"); err != nil {
			return m, err
		}
	}
	if m.Strategy, err = ParseStrategy(strategy.Text()); err != nil {
		return m, given.Position().Errorf("%w", err)
	}
	return m, nil
}

func switchOf(entry value.Value, key string) (bool, error) {
	v, _ := entry.Get(key)
	on, ok := v.Boolean()
	if !ok && v.Kind() != value.Null {
		return false, v.Position().Errorf("%s must be true or false, without quotes", key)
	}
	return on, nil
}
