package localrun

import (
	"slices"
	"strings"
)

// exports holds a shell's exported variables.
type exports []variable

type variable struct{ name, value string }

// lookup copies the value, which would else keep the whole listing in memory.
func (e exports) lookup(name string) (string, bool) {
	if i := slices.IndexFunc(e, func(v variable) bool { return v.name == name }); i >= 0 {
		return strings.Clone(e[i].value), true
	}
	return "", false
}

// parseExports reads the output of `export -p`. It leaves out
// what a command would not inherit: unset variables and arrays.
func parseExports(listing string) exports {
	env := make(exports, 0, strings.Count(listing, "\n"))
	for listing != "" {
		// Before the first "=" stand `export NAME` or `declare -FLAGS NAME`.
		end := strings.IndexAny(listing, "=\n")
		if end < 0 {
			break
		}
		head, assigned := listing[:end], listing[end] == '='
		if listing = listing[end+1:]; !assigned {
			continue
		}
		var value string
		value, listing = unquoteLine(listing)
		if space := strings.LastIndexByte(head, ' '); space >= 0 {
			if _, flags, _ := strings.Cut(head[:space], " -"); !strings.ContainsAny(flags, "aA") {
				env = append(env, variable{head[space+1:], value})
			}
		}
	}
	return env
}

// unquoteLine removes the quoting up to the first newline outside quotes.
func unquoteLine(text string) (value, rest string) {
	// Most values are in plain single quotes, and need no copy.
	if quoted, ok := strings.CutPrefix(text, "'"); ok {
		if value, rest, _ = strings.Cut(quoted, "'"); strings.HasPrefix(rest, "\n") {
			return value, rest[1:]
		}
	}
	var out []byte
	var quote byte // ', " or, for $'...', $
	for i := 0; i < len(text); i++ {
		switch c, more := text[i], i+1 < len(text); {
		case quote == 0 && c == '\n':
			return string(out), text[i+1:]
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.HasPrefix(text[i:], "$'"):
			quote = '$'
			i++
		case c == '"' && quote == '"', c == '\'' && (quote == '\'' || quote == '$'):
			quote = 0
		case c == '\\' && more && quote == '$':
			b, length := unescape(text[i+1:])
			out = append(out, b)
			i += length
		case c == '\\' && more && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
			out = append(out, text[i])
		default:
			out = append(out, c)
		}
	}
	return string(out), ""
}

// unescape decodes what bash writes after a backslash in $'...'.
func unescape(text string) (b byte, length int) {
	for length < min(3, len(text)) && text[length] >= '0' && text[length] <= '7' {
		b = b<<3 | (text[length] - '0')
		length++
	}
	if length > 0 {
		return b, length
	}
	if i := strings.IndexByte("abeEfnrtv", text[0]); i >= 0 {
		return "\a\b\x1b\x1b\f\n\r\t\v"[i], 1
	}
	return text[0], 1
}
