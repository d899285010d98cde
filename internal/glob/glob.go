// Package glob matches text against shell patterns: *, ?, [a-z], [!a], classes
// such as [[:digit:]], and a backslash that quotes the next character.
package glob

import (
	"path"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"cdist/internal/memo"
)

// compiled maps patterns to expressions, as one pattern meets many names.
var compiled memo.Map[string, *regexp.Regexp]

// Match matches as a shell's case does, so * covers slashes. A pattern that is
// not valid matches only itself.
func Match(pattern, text string) bool {
	if expression := compile(pattern); expression != nil {
		return expression.MatchString(text)
	}
	return pattern == text
}

// MatchName matches an entry of a directory as a shell does when it expands a
// path: only a pattern that starts with a dot finds a hidden name.
func MatchName(pattern, name string) bool {
	return (!strings.HasPrefix(name, ".") || strings.HasPrefix(pattern, ".")) && Match(pattern, name)
}

// Valid tells whether a pattern closes its brackets and has no stray backslash
// at its end, for callers that would rather refuse it than match it as text.
func Valid(pattern string) bool {
	_, err := path.Match(pattern, "")
	return err == nil
}

// compile returns nil for a pattern that is plain text or not valid.
func compile(glob string) *regexp.Regexp {
	if !strings.ContainsAny(glob, `*?[\`) {
		return nil
	}
	return compiled.Get(glob, func() (expression *regexp.Regexp) {
		if source, err := pattern.Regexp(glob, pattern.EntireString); err == nil {
			expression, _ = regexp.Compile(source)
		}
		return expression
	})
}
