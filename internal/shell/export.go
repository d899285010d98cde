package shell

import "strings"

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
