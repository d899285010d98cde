// Package shell turns values into POSIX shell text. Every value that enters
// generated code passes through Quote, so that users' text stays text.
package shell

import (
	_ "embed"
	"strings"
)

// Quote returns one shell word that expands to exactly text. No shell can hold
// a NUL in a word, so callers refuse such text or send it as a file.
func Quote(text string) string {
	if text != "" && !strings.ContainsFunc(text, needsQuoting) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Join quotes each word and separates them with spaces.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

func needsQuoting(r rune) bool {
	plain := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
	return !plain && !strings.ContainsRune("_-./:,@+", r)
}

// Export gives the line that exports NAME=value pairs. The names must be ours.
func Export(pairs []string) string {
	if len(pairs) == 0 {
		return ""
	}
	line := "export"
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		line += " " + name + "=" + Quote(value)
	}
	return line + "\n"
}

// PrintFunctions defines cdist_literal and cdist_bytes, which print exactly the
// same bytes in every shell and locale.
//
//go:embed print.sh
var PrintFunctions string

// PrintChunk is the most bytes for one call of cdist_bytes. Encoded, they stay
// below the 128 KiB that Linux allows an argument or a variable of a program.
const PrintChunk = 30 << 10

// PrintFormat returns the word that makes cdist_bytes print data. It is ASCII,
// since some shells refuse or damage other bytes depending on the locale.
func PrintFormat(data []byte) string {
	var word strings.Builder
	word.Grow(len(data) + 2)
	word.WriteByte('\'')
	for i, b := range data {
		if b > '~' || b < ' ' && b != '\n' && b != '\t' || b == '%' || b == '\\' || b == '\'' || b == '-' && i == 0 {
			word.Write([]byte{'\\', '0' + b>>6, '0' + b>>3&7, '0' + b&7})
		} else {
			word.WriteByte(b)
		}
	}
	word.WriteByte('\'')
	return word.String()
}

// Compact drops the comment lines and indentation of one of our own embedded
// scripts, which must have no quoted text that spans lines. Blank lines stay,
// since one may be the body of a here-document.
func Compact(script string) string {
	var compact strings.Builder
	for line := range strings.Lines(script) {
		if line = strings.TrimLeft(line, "\t"); !strings.HasPrefix(line, "#") {
			compact.WriteString(line)
		}
	}
	return compact.String()
}
