package conf

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"cdist/internal/textfile"
)

// readSettingsFiles reads INI files that may have one section. A missing file
// holds no settings.
func readSettingsFiles(section string, paths ...string) (settings []setting, err error) {
	for _, path := range paths {
		content, err := textfile.Read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot read settings: %w", err)
		}
		layer, err := parseSettings(path, string(content), section)
		if err != nil {
			return nil, err
		}
		settings = append(settings, layer...)
	}
	return settings, nil
}

// parseSettings follows Python's configparser, for which these files were
// written: "=" or ":", keys in any case, comments on lines of their own, and a
// line indented deeper than its key continuing the value.
func parseSettings(path, content, section string) ([]setting, error) {
	if strings.Contains(content, "\x00") {
		return nil, fmt.Errorf("%s holds NUL bytes, so it is not text; save it as UTF-8", path)
	}
	var settings []setting
	inSection, keyIndent := false, -1
	content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)
	for i, raw := range strings.Split(content, "\n") {
		origin := fmt.Sprintf("%s:%d", path, i+1)
		line := strings.TrimSpace(raw)
		indent := strings.Index(raw, line)
		separator := strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case keyIndent >= 0 && indent > keyIndent:
			last := &settings[len(settings)-1]
			// Taken as part of a path or a command, a stray setting would be lost in silence.
			if key, _, found := strings.Cut(line, "="); found && new(Settings).setters("")[strings.ToLower(strings.TrimSpace(key))] != nil {
				return nil, fmt.Errorf("%s: this line is indented, so it would continue %s; remove the indentation", origin, last.key)
			}
			last.value = strings.TrimSpace(last.value + "\n" + line)
		case line[0] == '[':
			if name, _, closed := strings.Cut(line[1:], "]"); !closed || !strings.EqualFold(strings.TrimSpace(name), section) {
				return nil, fmt.Errorf("%s: unknown section %s; the only one is [%s]", origin, line, section)
			}
			inSection, keyIndent = true, -1
		case separator <= 0:
			return nil, fmt.Errorf("%s: expected \"key = value\", found %q", origin, line)
		case !inSection:
			return nil, fmt.Errorf("%s: a setting before any section; put a line [%s] above it", origin, section)
		default:
			key := strings.ToLower(strings.TrimSpace(line[:separator]))
			if first := slices.IndexFunc(settings, func(s setting) bool { return s.key == key }); first >= 0 {
				return nil, fmt.Errorf("%s: %s is set already, at %s; keep one of them", origin, key, settings[first].origin)
			}
			value := strings.TrimSpace(line[separator+1:])
			if mistake := settingDecoration(value); mistake != "" {
				return nil, fmt.Errorf("%s: %s", origin, mistake)
			}
			settings = append(settings, setting{origin, key, value})
			keyIndent = indent
		}
	}
	return settings, nil
}

// settingDecoration names what other INI dialects strip from a value. Here it
// would become part of a path, which would then be skipped as missing.
func settingDecoration(value string) string {
	for _, quote := range []string{`"`, "'"} {
		if strings.Count(value, quote) == 2 && strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) {
			return "the quotes would be part of the value; remove them"
		}
	}
	if slices.ContainsFunc(strings.Fields(value), func(word string) bool { return word[0] == '#' || word[0] == ';' }) {
		return "the comment would be part of the value; give it a line of its own"
	}
	return ""
}
