// Package lookalike names the characters that come with text pasted from a web page
// or a word processor, and that pass for a plain space or for nothing at all.
package lookalike

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"
)

// IsBlank reports whether r is such a character.
func IsBlank(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.Is(unicode.Zs, r) || r == '\u200b' || r == '\u2060' || r == '\ufeff')
}

// Name describes a character for which IsBlank holds.
func Name(r rune) string {
	name := "an unusual space"
	switch r {
	case '\u00a0', '\u202f', '\u2007':
		name = "a no-break space"
	case '\u200b', '\u2060':
		name = "a zero-width space"
	case '\ufeff':
		name = "a byte order mark"
	}
	return fmt.Sprintf("%s (%U)", name, r)
}

// Note returns a remark on the text's first such character, to follow a parser's
// message, or "".
func Note(text []byte) string {
	offset := bytes.IndexFunc(text, IsBlank)
	if offset < 0 {
		return ""
	}
	r, _ := utf8.DecodeRune(text[offset:])
	return fmt.Sprintf("; line %d has %s, where a plain space may be meant", 1+bytes.Count(text[:offset], []byte("\n")), Name(r))
}
