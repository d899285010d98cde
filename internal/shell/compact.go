package shell

import "strings"

// Compact drops the comment lines and indentation of one of our own embedded
// scripts, which must have no quoted text that spans lines.
func Compact(script string) string {
	var compact strings.Builder
	for line := range strings.Lines(script) {
		if line = strings.TrimLeft(line, "\t"); line != "\n" && !strings.HasPrefix(line, "#") {
			compact.WriteString(line)
		}
	}
	return compact.String()
}
