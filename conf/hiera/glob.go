package hiera

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/glob"
)

const globSyntax = `\*?[]{},`

func escapeGlob(s string) string {
	var out strings.Builder
	for _, b := range []byte(s) {
		if strings.IndexByte(globSyntax, b) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(b)
	}
	return out.String()
}

// matchingFiles returns the files that an absolute pattern matches, by Ruby's rules:
// each directory is read in sorted order, {a,b} are alternatives in that order, **/ is
// any depth of directories and sorts all below it, and a wildcard passes over hidden names.
func matchingFiles(pattern string) ([]string, error) {
	return matchUnder("/", strings.Split(pattern, "/"))
}

func expandBraces(pattern string) []string {
	var cuts []int // the opening brace, then each comma at its depth
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			var patterns []string
			for n, end := range append(cuts[1:], i) {
				patterns = append(patterns, expandBraces(pattern[:cuts[0]]+pattern[cuts[n]+1:end]+pattern[i+1:])...)
			}
			return patterns
		}
	}
	return []string{pattern}
}

func matchUnder(path string, segments []string) ([]string, error) {
	if len(segments) == 0 {
		if info, err := os.Stat(path); isAbsent(err) || err == nil && info.IsDir() {
			return nil, nil
		}
		return []string{path}, nil
	}
	segment, rest := segments[0], segments[1:]
	if pattern := strings.Join(segments, "/"); strings.Contains(segment, "{") {
		if alternatives := expandBraces(pattern); alternatives[0] != pattern {
			return matchEach(path, alternatives)
		}
	}
	if !strings.ContainsAny(segment, `\*?[`) {
		return matchUnder(filepath.Join(path, segment), rest)
	}
	if !glob.Valid(segment) {
		return nil, filepath.ErrBadPattern
	}
	entries, err := os.ReadDir(path)
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	var files []string
	anyDepth := segment == "**" && len(rest) > 0
	if anyDepth {
		if files, err = matchUnder(path, rest); err != nil {
			return nil, err
		}
		rest = segments
	}
	for _, entry := range entries {
		if !glob.MatchName(segment, entry.Name()) || anyDepth && !entry.IsDir() {
			continue
		}
		more, err := matchUnder(filepath.Join(path, entry.Name()), rest)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	if anyDepth {
		slices.SortFunc(files, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
		files = slices.Compact(files)
	}
	return files, nil
}

func matchEach(path string, patterns []string) (files []string, err error) {
	for _, pattern := range patterns {
		more, err := matchUnder(path, strings.Split(pattern, "/"))
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}
