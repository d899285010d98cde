package filemapper

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// useFile is a parsed mapper/use: a format's name, then key=value options.
type useFile struct {
	path    string
	format  string
	options []option
	// formatLine is the number of the line that names the format.
	formatLine int
}

type option struct {
	key, value string
	line       int
}

func parseUse(path, text string) (useFile, error) {
	use := useFile{path: path}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if use.format == "" {
			use.format, use.formatLine = strings.ToLower(line), i+1
			continue
		}
		key, value, found := strings.Cut(line, "=")
		if !found {
			return use, fmt.Errorf("%s:%d: %q is not an option; write key=value", path, i+1, line)
		}
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		if unquoted, err := strconv.Unquote(value); err == nil && value[0] == '"' {
			value = unquoted
		}
		if _, repeated := use.lookup(key); repeated && key != "also" {
			return use, fmt.Errorf("%s:%d: the option %s is given twice; keep one", path, i+1, key)
		}
		use.options = append(use.options, option{key, value, i + 1})
	}
	if use.format == "" {
		return use, fmt.Errorf("%s: the file is empty; its first line must name a built-in format, such as table", path)
	}
	return use, nil
}

// allow refuses options that are neither common to all formats nor listed.
func (u useFile) allow(own []string) error {
	known := append([]string{"file", "also", "mode", "validate"}, own...)
	for _, o := range u.options {
		if !slices.Contains(known, o.key) {
			return u.errorf(o.key, "the format %s has no option %q; it takes %s", u.format, o.key, strings.Join(known, ", "))
		}
	}
	return nil
}

func (u useFile) lookup(key string) (option, bool) {
	if i := slices.IndexFunc(u.options, func(o option) bool { return o.key == key }); i >= 0 {
		return u.options[i], true
	}
	return option{}, false
}

// get gives an option's value, or the fallback if it is not there.
func (u useFile) get(key, fallback string) string {
	if o, found := u.lookup(key); found {
		return o.value
	}
	return fallback
}

// errorf blames the line of an option, or else the line that names the format.
func (u useFile) errorf(key, format string, args ...any) error {
	line := u.formatLine
	if o, found := u.lookup(key); found {
		line = o.line
	}
	return fmt.Errorf("%s:%d: %w", u.path, line, fmt.Errorf(format, args...))
}
