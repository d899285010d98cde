// Package shell turns values into POSIX shell text. Every value that enters
// generated code passes through Quote, so that users' text stays text.
package shell

import "strings"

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
