package inventory

import (
	"fmt"
	"io"
	"strings"

	"cdist/internal/textfile"
)

// maxListSize keeps a wrong file, such as /dev/zero, from filling the memory.
const maxListSize = 16 << 20

// Line is one entry of a list of hosts or tags.
type Line struct {
	Text string
	// Origin is file:line.
	Origin string
}

// ReadList reads a list with an entry per line. Lines are trimmed, blank ones
// are skipped, and "#" starts a comment anywhere.
func ReadList(name string, r io.Reader) ([]Line, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxListSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxListSize {
		return nil, fmt.Errorf("%s is larger than %d MiB, too large for a list of hosts or tags", name, maxListSize>>20)
	}
	lines, err := splitLines(name, content)
	var entries []Line
	for _, line := range lines {
		if text, _, _ := strings.Cut(line.Text, "#"); text != "" {
			entries = append(entries, Line{strings.TrimSpace(text), line.Origin})
		}
	}
	return entries, err
}

// splitLines returns the lines that are not blank, trimmed.
func splitLines(name string, content []byte) ([]Line, error) {
	text := string(textfile.Decode(content))
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s holds NUL bytes, so it is not text; save it as UTF-8", name)
	}
	var lines []Line
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, Line{line, fmt.Sprintf("%s:%d", name, i+1)})
		}
	}
	return lines, nil
}
