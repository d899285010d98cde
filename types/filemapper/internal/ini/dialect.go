package ini

import (
	"path"
	"slices"
	"strings"

	"cdist/types/filemapper/internal/lines"
)

// dialect says by whose rules a file is read.
type dialect int

const (
	common dialect = iota
	// systemd has no comment after a value, no separator but "=", and continues a
	// line after a backslash and nowhere else; see systemd.syntax(7).
	systemd
)

// dialectOf knows systemd's files by their place, their ending or their sections.
func dialectOf(file *lines.File) dialect {
	name := file.Path()
	ending := path.Ext(name)
	if ending == ".conf" {
		if strings.Contains(name, "/systemd/") {
			return systemd
		}
		ending = path.Ext(strings.TrimSuffix(path.Dir(name), ".d"))
	}
	if slices.Contains(strings.Fields(".service .socket .timer .target .path .mount .automount .swap .slice .network .netdev .link .nspawn"), ending) {
		return systemd
	}
	for line := range file.All() {
		if section, _ := parseHeader(line.Text()); ending != ".ini" && slices.Contains([]string{"Unit", "Service", "Socket", "Timer"}, section) {
			return systemd
		}
	}
	return common
}
