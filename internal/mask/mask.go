// Package mask knows the secrets that the site's data has given out, and finds
// them in text.
//
// A value is a secret from the moment that it is added, for all hosts and until
// the process ends. Add it before it is returned to whoever asked for it. While
// there is no secret, every search returns at once.
package mask

import (
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"

	"cdist/internal/value"
)

// Hidden stands in for a secret.
const Hidden = "[sensitive]"

// secrets belongs to the process, as its output does.
var secrets Set

// AddValue makes a secret of each scalar of the value.
func AddValue(v value.Value) { secrets.AddValue(v) }

// Add adds the text, each of its lines, and their usual quoted and encoded spellings.
func (s *Set) Add(text string) {
	whole := strings.TrimSpace(text)
	s.insert(whole)
	for line := range linesOf(whole) {
		s.insertLine(line)
	}
	if len(whole) >= shortestPart {
		// `cdist lookup KEY | base64` encodes a newline too.
		for _, encoded := range []string{text, text + "\n"} {
			s.insert(base64Start(encoded))
		}
	}
}

// AddValue adds each scalar of the value, at any depth. The keys of a map are
// names, and a boolean is spelt like every other, so neither is a secret.
func (s *Set) AddValue(v value.Value) {
	if _, isBoolean := v.Boolean(); v.Kind() == value.Scalar && !isBoolean {
		s.Add(v.Text())
	}
	for _, item := range v.Items() {
		s.AddValue(item)
	}
	for _, pair := range v.Pairs() {
		s.AddValue(pair.Value)
	}
}

// quotings spells a line as it stands within quotes in sh, SQL, JSON and cdist's errors, and in a URL.
func quotings(line string) []string {
	escaped := url.QueryEscape(line)
	if escaped == line {
		return nil
	}
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	return []string{
		escaped, strings.ReplaceAll(escaped, "+", "%20"),
		strings.ReplaceAll(line, "'", `'\''`), strings.ReplaceAll(line, "'", `'"'"'`), strings.ReplaceAll(line, "'", "''"),
		inner(strconv.Quote(line)), inner(string(value.String(line).JSON())),
	}
}

// base64Start encodes no more than fits the first line of the base64 program.
func base64Start(text string) string {
	const bytesPerLine = 57
	return base64.StdEncoding.EncodeToString([]byte(text[:min(len(text), bytesPerLine)]))
}
