// Package value holds structured data: facts, Hiera data and function results.
//
// A scalar keeps the spelling that it was written with, so the mode 0644, the
// version 1.10 and the word no reach a shell script as they stand in the file.
// Mappings keep their order. Values are immutable, and so safe to share: do not
// change a slice that was given to, or returned by, this package.
package value

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind is the shape of a Value.
type Kind uint8

// The kinds of values.
const (
	Null Kind = iota
	Scalar
	Sequence
	Mapping
)

// String names the kind for an error message.
func (k Kind) String() string {
	return [...]string{"null", "a scalar", "a list", "a map"}[k]
}

// form says what a scalar's spelling stands for.
type form uint8

const (
	formString form = iota
	formNumber
	formBool
	formCiphertext
	formJinja
)

// Value is null, a scalar, a list or an ordered map. The zero Value is null.
type Value struct {
	kind    Kind
	form    form
	text    string
	members *members
	at      Position
}

type members struct {
	items []Value
	pairs []Pair
	index map[string]int // into pairs
}

// Pair is one entry of a map.
type Pair struct {
	Key   string
	Value Value
}

// String returns a scalar that is text, whatever it looks like.
func String(text string) Value { return Value{kind: Scalar, text: text} }

// Number returns a scalar that is a number with the given spelling.
func Number(spelling string) Value { return Value{kind: Scalar, form: formNumber, text: spelling} }

// Bool returns the scalar true or false.
func Bool(b bool) Value { return Value{kind: Scalar, form: formBool, text: strconv.FormatBool(b)} }

// Ciphertext returns a scalar that must be decrypted before it is used.
func Ciphertext(text string) Value { return Value{kind: Scalar, form: formCiphertext, text: text} }

// IsCiphertext reports whether the value was made by Ciphertext.
func (v Value) IsCiphertext() bool { return v.form == formCiphertext }

// List returns a list of the items.
func List(items ...Value) Value { return Value{kind: Sequence, members: &members{items: items}} }

// Strings returns a list of texts.
func Strings(texts ...string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return List(items...)
}

// Map returns an ordered map. A repeated key keeps its first place and its last value.
func Map(pairs ...Pair) Value {
	m := &members{pairs: make([]Pair, 0, len(pairs)), index: make(map[string]int, len(pairs))}
	for _, pair := range pairs {
		if i, ok := m.index[pair.Key]; ok {
			m.pairs[i] = pair
			continue
		}
		m.index[pair.Key] = len(m.pairs)
		m.pairs = append(m.pairs, pair)
	}
	return Value{kind: Mapping, members: m}
}

// Kind returns the value's shape.
func (v Value) Kind() Kind { return v.kind }

// Text returns a scalar's spelling, and "" for any other kind.
func (v Value) Text() string { return v.text }

// IsNumber reports whether the value was written as a number, without quotes.
func (v Value) IsNumber() bool { return v.form == formNumber }

// Boolean returns the meaning of a value that was written as a boolean: without
// quotes, and as true, false, yes, no, on or off.
func (v Value) Boolean() (truth, ok bool) {
	if v.form != formBool {
		return false, false
	}
	return booleanWord(v.text)
}

func booleanWord(text string) (truth, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// Items returns a list's items, and nil for any other kind.
func (v Value) Items() []Value {
	if v.kind != Sequence {
		return nil
	}
	return slices.Clip(v.members.items)
}

// Pairs returns a map's entries in order, and nil for any other kind.
func (v Value) Pairs() []Pair {
	if v.kind != Mapping {
		return nil
	}
	return slices.Clip(v.members.pairs)
}

// Get returns a map's value for exactly this key.
func (v Value) Get(key string) (Value, bool) {
	if v.kind != Mapping {
		return Value{}, false
	}
	i, ok := v.members.index[key]
	if !ok {
		return Value{}, false
	}
	return v.members.pairs[i].Value, true
}

// Equal reports whether both values have the same shape and spelling. The order
// of a map's entries, and quotes around a scalar, make no difference.
func (v Value) Equal(other Value) bool {
	return string(v.appendIdentity(nil)) == string(other.appendIdentity(nil))
}

// DeepMerge merges maps key by key, and joins lists without repeating an item
// that low already has. In every other case high wins, unless it is null.
func DeepMerge(low, high Value) Value {
	switch {
	case high.kind == Null:
		return low
	case low.kind == Mapping && high.kind == Mapping:
		pairs := low.Pairs()
		for _, pair := range high.Pairs() {
			old, _ := low.Get(pair.Key)
			pairs = append(pairs, Pair{pair.Key, DeepMerge(old, pair.Value)})
		}
		return Map(pairs...).At(high.at)
	case low.kind == Sequence && high.kind == Sequence:
		return List(Unique(slices.Concat(low.Items(), high.Items()))...).At(high.at)
	}
	return high
}

// Unique returns the items without those that are Equal to an earlier one.
func Unique(items []Value) []Value {
	unique := make([]Value, 0, len(items))
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		if id := string(item.appendIdentity(nil)); !seen[id] {
			seen[id] = true
			unique = append(unique, item)
		}
	}
	return unique
}

// appendIdentity adds bytes that hold all that Equal compares.
func (v Value) appendIdentity(out []byte) []byte {
	out = strconv.AppendQuote(append(out, byte(v.kind)), v.text)
	for _, item := range v.Items() {
		out = item.appendIdentity(out)
	}
	byKey := func(a, b Pair) int { return strings.Compare(a.Key, b.Key) }
	for _, pair := range slices.SortedFunc(slices.Values(v.Pairs()), byKey) {
		out = pair.Value.appendIdentity(strconv.AppendQuote(out, pair.Key))
	}
	return append(out, ';')
}

// Position is where a value was written. Line is 0 if that is not known.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Errorf returns an error that starts with the position, if there is one.
func (p Position) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if p.File == "" {
		return err
	}
	return fmt.Errorf("%s: %w", p, err)
}

// Position returns where a parsed value stands. For a map's entry that is the line of its key.
func (v Value) Position() Position { return v.at }

// At returns the value with another position.
func (v Value) At(p Position) Value {
	v.at = p
	return v
}

// SplitKey splits a dotted key such as users.0.name. A segment in single or
// double quotes may hold dots: interfaces."eth0.100".ip.
func SplitKey(dotted string) ([]string, error) {
	var segments []string
	for rest := dotted; ; {
		segment, after, ok := cutSegment(strings.TrimSpace(rest))
		if !ok {
			return nil, fmt.Errorf(`malformed key %q: write names or indexes between dots, and quote a name that holds one, as in a."b.c".0`, dotted)
		}
		segments = append(segments, segment)
		if after == "" {
			return segments, nil
		}
		rest = after[1:]
	}
}

// cutSegment returns the first segment, and the rest from its dot on.
func cutSegment(text string) (segment, after string, ok bool) {
	if text == "" {
		return "", "", false
	}
	if quote := text[:1]; quote == `"` || quote == "'" {
		segment, after, ok = strings.Cut(text[1:], quote)
		after = strings.TrimSpace(after)
		return segment, after, ok && (after == "" || after[0] == '.')
	}
	end := strings.IndexByte(text, '.')
	if end < 0 {
		end = len(text)
	}
	segment = strings.TrimSpace(text[:end])
	return segment, text[end:], segment != "" && !strings.ContainsAny(segment, `"'`)
}

// Dig follows a dotted key through maps and lists. A map's key that is spelled
// exactly like the whole of dotted comes first, as flat facts may hold dots.
func (v Value) Dig(dotted string) (Value, bool) {
	if found, ok := v.Get(dotted); ok {
		return found, true
	}
	segments, err := SplitKey(dotted)
	if err != nil {
		return Value{}, false
	}
	return v.Walk(segments)
}

// Walk follows the segments of a key through maps and lists.
func (v Value) Walk(segments []string) (Value, bool) {
	for _, segment := range segments {
		next, ok := v.Get(segment)
		if !ok {
			i, err := strconv.ParseUint(segment, 10, 31)
			if err != nil || int(i) >= len(v.Items()) {
				return Value{}, false
			}
			next = v.Items()[i]
		}
		v = next
	}
	return v, true
}
