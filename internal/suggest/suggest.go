// Package suggest finds the word that a mistyped one was meant to be. It
// prefers silence to a far-fetched guess.
package suggest

import "strings"

// longestWord bounds the quadratic comparison; nobody mistypes a longer name.
const longestWord = 256

// Closest returns the candidate that is the fewest edits away from word, if it
// is near enough to be a slip. Letter case, leading dashes and underscores, and
// the choice between "-" and "_" cost nothing. The first of equals wins.
func Closest(word string, candidates []string) (string, bool) {
	typed := fold(word)
	if len(typed) == 0 || len(typed) > longestWord {
		return "", false
	}
	best, fewest := "", min(max(len(typed), 3)/3, 3)+1
	for _, candidate := range candidates {
		meant := fold(candidate)
		if edits := distance(typed, meant); edits < fewest && edits < max(len(typed), len(meant)) {
			best, fewest = candidate, edits
		}
	}
	return best, best != ""
}

func fold(word string) []rune {
	return []rune(strings.ReplaceAll(strings.ToLower(strings.TrimLeft(word, "-_")), "_", "-"))
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
