package value

import (
	"fmt"
	"strconv"
	"strings"
)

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
