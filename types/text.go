package types

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"cdist/internal/textfile"
)

// line is a trimmed line of a declaration file.
type line struct {
	text   string
	number int
	indent int
}

// readText reads a declaration with any line ending. A missing file is empty.
func readText(file string) (string, error) {
	content, err := textfile.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	text := string(content)
	if strings.ContainsRune(text, 0) {
		return "", broken(file, 0, "the file holds NUL bytes, so it is not text; save it as UTF-8")
	}
	return textfile.UnixLines(text), nil
}

// splitLines leaves out blank lines, which show as gaps in the numbers.
func splitLines(text string) []line {
	var lines []line
	for i, raw := range strings.Split(text, "\n") {
		if trimmed := strings.TrimSpace(raw); trimmed != "" {
			margin := raw[:strings.Index(raw, trimmed)]
			lines = append(lines, line{trimmed, i + 1, len(margin) + 3*strings.Count(margin, "\t")})
		}
	}
	return lines
}

// readLines reads a file in which lines that start with # are comments.
func readLines(file string) ([]line, error) {
	text, err := readText(file)
	return slices.DeleteFunc(splitLines(text), func(l line) bool { return l.text[0] == '#' }), err
}

// readName reads a file that holds one word. Its text is "" if there is none.
func readName(file, what string) (line, error) {
	lines, err := readLines(file)
	if err != nil || len(lines) == 0 {
		return line{}, err
	}
	if last := lines[len(lines)-1]; len(lines) > 1 || strings.ContainsAny(last.text, " \t") {
		return line{}, broken(file, last.number, "name only one %s", what)
	}
	return lines[0], nil
}
