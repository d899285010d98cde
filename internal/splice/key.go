package splice

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// step is one part of a dotted key.
type step struct {
	name string
	// escaped is set if the part holds a backslash, which keeps a 0 from starting a list.
	escaped bool
}

// Key leads from the root to a value.
type Key []step

// ParseKey splits a key at its dots. A backslash makes a dot, a backslash or a
// digit part of a name.
func ParseKey(key string) (Key, error) {
	var steps Key
	var name []byte
	escaped := false
	for i := 0; i <= len(key); i++ {
		switch {
		case i == len(key) || key[i] == '.':
			if len(name) == 0 {
				return nil, fmt.Errorf(`the key '%s' has an empty part; write \. for a dot within a name`, key)
			}
			steps, name, escaped = append(steps, step{string(name), escaped}), nil, false
		case key[i] != '\\':
			name = append(name, key[i])
		case i+1 < len(key) && strings.IndexByte(`.\0123456789`, key[i+1]) >= 0:
			i++
			name, escaped = append(name, key[i]), true
		default:
			return nil, fmt.Errorf(`the key '%s' has a backslash that escapes nothing; write a backslash within a name as \\`, key)
		}
	}
	return steps, nil
}

// childKey gives the key of a name below a parent, which is empty for the root.
func childKey(parent, name string) string {
	name = strings.ReplaceAll(strings.ReplaceAll(name, `\`, `\\`), ".", `\.`)
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// keysAlong gives the key of each step, in the one spelling that names a record.
func keysAlong(steps []step) []string {
	keys, key := make([]string, len(steps)), ""
	for i, s := range steps {
		key = childKey(key, s.name)
		keys[i] = key
	}
	return keys
}

func (k Key) String() string { return keysAlong(k)[len(k)-1] }

// index gives the place in a list that the step names.
func (s step) index() (int, bool) {
	i, err := strconv.Atoi(s.name)
	return i, err == nil && i >= 0 && strconv.Itoa(i) == s.name
}

// child gives the member that a step names, or nil.
func (n *node) child(s step) *member {
	if i, ok := s.index(); ok && n.kind == list && i < len(n.members) {
		return n.members[i]
	}
	return n.byKey[s.name]
}

// nest wraps a value in the parents that steps name.
func nest(steps []step, value *node) *node {
	for _, s := range slices.Backward(steps) {
		parent := &node{kind: mapping}
		if s.name == "0" && !s.escaped {
			parent.kind = list
		}
		parent.add(&member{key: s.name, value: value})
		value = parent
	}
	return value
}
