package secrets

import (
	"slices"
	"strconv"
	"strings"

	"cdist/internal/value"
)

// ParseData reads a YAML or JSON data file, and flags its ciphertext.
func ParseData(file string, content []byte, isJSON bool) (value.Value, error) {
	parse := value.ParseYAMLWithVault
	if isJSON {
		parse = value.ParseJSON
	}
	data, err := parse(file, content)
	return MarkCiphertext(data), err
}

// MarkCiphertext flags the ciphertext in data. It comes before interpolation, so
// that a host cannot have a secret decrypted by offering its ciphertext as a fact.
func MarkCiphertext(data value.Value) value.Value {
	marked, _, _ := replaceIn(data, nil, func(v value.Value, _ []string) (value.Value, bool, error) {
		// This is how Ansible spells !vault in JSON.
		if inner, ok := v.Get("__ansible_vault"); ok && len(v.Pairs()) == 1 {
			return value.Ciphertext(inner.Text()), true, nil
		}
		return value.Ciphertext(v.Text()), IsCiphertext(v.Text()), nil
	})
	return marked
}

// Reveal decrypts all that is flagged in the value of a key.
func Reveal(v value.Value, key []string, decrypt func(ciphertext string) (string, error)) (value.Value, error) {
	revealed, _, err := replaceIn(v, slices.Clip(key), func(v value.Value, key []string) (value.Value, bool, error) {
		if !v.IsCiphertext() {
			return v, false, nil
		}
		text, err := decrypt(v.Text())
		if err != nil {
			return v, false, v.Position().Errorf("cannot decrypt %q: %w", strings.Join(key, "."), err)
		}
		return value.String(text), true, nil
	})
	return revealed, err
}

// RevealLists is Reveal for the items of lists alone.
func RevealLists(v value.Value, key []string, decrypt func(ciphertext string) (string, error)) (value.Value, error) {
	revealed, _, err := replaceIn(v, slices.Clip(key), func(v value.Value, key []string) (value.Value, bool, error) {
		if v.Kind() != value.Sequence {
			return v, false, nil
		}
		v, err := Reveal(v, key, decrypt)
		return v, true, err
	})
	return revealed, err
}

// replaceIn offers a value to replace, and then its members, unless it was replaced.
// It copies only what holds a replacement.
func replaceIn(v value.Value, key []string, replace func(value.Value, []string) (value.Value, bool, error)) (_ value.Value, changed bool, err error) {
	if other, replaced, err := replace(v, key); replaced || err != nil {
		return other.At(v.Position()), replaced, err
	}
	items, pairs := v.Items(), v.Pairs()
	for i := range len(items) + len(pairs) {
		var member value.Pair
		if v.Kind() == value.Mapping {
			member = pairs[i]
		} else {
			member = value.Pair{Key: strconv.Itoa(i), Value: items[i]}
		}
		other, replaced, err := replaceIn(member.Value, append(key, member.Key), replace)
		if err != nil {
			return v, false, err
		} else if !replaced {
			continue
		} else if !changed {
			items, pairs, changed = slices.Clone(items), slices.Clone(pairs), true
		}
		if v.Kind() == value.Mapping {
			pairs[i].Value = other
		} else {
			items[i] = other
		}
	}
	switch {
	case !changed:
		return v, false, nil
	case v.Kind() == value.Mapping:
		return value.Map(pairs...).At(v.Position()), true, nil
	}
	return value.List(items...).At(v.Position()), true, nil
}
