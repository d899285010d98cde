package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Use is a parsed mapper/use: a format's name, then key=value options.
type Use struct {
	path    string
	Format  string
	options []option
	// formatLine is the number of the line that names the format.
	formatLine int
}

type option struct {
	key, value string
	line       int
}

func ParseUse(path, text string) (Use, error) {
	use := Use{path: path}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if use.Format == "" {
			use.Format, use.formatLine = strings.ToLower(line), i+1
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
		if use.Has(key) && key != "also" {
			return use, fmt.Errorf("%s:%d: the option %s is given twice; keep one", path, i+1, key)
		}
		use.options = append(use.options, option{key, value, i + 1})
	}
	if use.Format == "" {
		return use, fmt.Errorf("%s: the file is empty; its first line must name a built-in format, such as table", path)
	}
	return use, nil
}

// Allow refuses options that are neither common to all formats nor listed.
func (u Use) Allow(own []string) error {
	known := append([]string{"file", "also", "mode", "validate"}, own...)
	for _, o := range u.options {
		if !slices.Contains(known, o.key) {
			return u.Errorf(o.key, "the format %s has no option %q; it takes %s", u.Format, o.key, strings.Join(known, ", "))
		}
	}
	return nil
}

// find gives the first option of a key, or else the fallback on the line that names the format.
func (u Use) find(key, fallback string) option {
	if i := slices.IndexFunc(u.options, func(o option) bool { return o.key == key }); i >= 0 {
		return u.options[i]
	}
	return option{key, fallback, u.formatLine}
}

// Has reports whether an option is given.
func (u Use) Has(key string) bool { return u.find(key, "").line != u.formatLine }

// Get gives an option's value, or the fallback if it is not there.
func (u Use) Get(key, fallback string) string { return u.find(key, fallback).value }

// Errorf blames the line of an option, or else the line that names the format.
func (u Use) Errorf(key, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", u.path, u.find(key, "").line, fmt.Errorf(format, args...))
}
