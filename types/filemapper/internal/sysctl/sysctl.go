// Package sysctl reads sysctl.conf(5). A record is a key, whose last line wins.
package sysctl

import (
	"errors"
	"fmt"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// The default files are cdist 7's: the first where its directory exists.
const (
	directory    = "/etc/sysctl.d"
	FragmentFile = directory + "/99-Z-sysctl-cdist.conf"
	MainFile     = "/etc/sysctl.conf"
)

type mapper struct{ format.LineBased }

func Open(b format.Base) (format.Mapper, error) { return mapper{b.WithEditor(newEditor)}, nil }

// setting is head, value and tail; the head holds the name.
type setting struct{ name, head, value, tail string }

func parseLine(text string) (s setting, ok bool) {
	left, right, found := strings.Cut(text, "=")
	// A minus sign only says that a failure to set the key is no error.
	s.name = strings.TrimPrefix(lines.Trim(left), "-")
	s.head, s.value = left+"="+lines.Indent(right), lines.Trim(right)
	if !found || !isName(s.name) {
		return s, false
	}
	s.tail = text[len(s.head)+len(s.value):]
	return s, true
}

func isName(name string) bool {
	return name != "" && !strings.ContainsAny(name[:1], "#;-./") && !strings.ContainsAny(name, "= \t") && format.Callable(name)
}

// recordKey gives a name in its form with dots. If its first separator is a
// slash, the two signs have swapped their roles, as in net/ipv4/conf/eth0.1/x.
func recordKey(name string) string {
	if i := strings.IndexAny(name, "./"); i < 0 || name[i] == '.' {
		return name
	}
	return strings.NewReplacer(".", "/", "/", ".").Replace(name)
}

// evenlySpaced makes tabs and spaces equal, as they are to the kernel.
func evenlySpaced(value string) string { return strings.Join(lines.Split(value, 0, "").Fields, " ") }

func readWish(wish format.Wish) (value string, err error) {
	switch value = lines.Trim(wish.Parameters.Get("value")); {
	case !isName(wish.ID):
		err = fmt.Errorf("%q is not the name of a kernel parameter, such as net.ipv4.ip_forward", wish.ID)
	case wish.Absent:
	case !wish.Parameters.Has("value"):
		err = format.Missing("value")
	case !format.Callable(value):
		err = errors.New("--value holds a line break, which would break out of its line")
	}
	return value, err
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	value, err := readWish(wish)
	return recordKey(wish.ID), fmt.Sprintf("the value %q", evenlySpaced(value)), err
}

func (m mapper) SelectFile(wish format.Wish, files format.Files) (string, error) {
	if wish.Parameters.Has("file") || m.DefaultFile != "" {
		return m.Base.SelectFile(wish, files)
	}
	exists, err := files.Exists(directory)
	if err != nil {
		return "", err
	} else if exists {
		return FragmentFile, nil
	}
	return MainFile, nil
}

func (m mapper) TargetFiles(wish format.Wish, files format.Files) ([]string, error) {
	file, err := m.SelectFile(wish, files)
	return append([]string{file}, m.Also...), err
}

func newEditor(file *lines.File) format.Editor {
	return editor{file, file.Index(func(text string, add func(string)) {
		if s, ok := parseLine(text); ok {
			add(recordKey(s.name))
		}
	})}
}

type editor struct {
	*lines.File
	byKey *lines.Index
}

func (e editor) Plan(wish format.Wish) (format.Edit, error) {
	value, err := readWish(wish)
	key := recordKey(wish.ID)
	found := e.byKey.Lines(key)
	switch {
	case err != nil || wish.Absent && len(found) == 0:
		return format.Edit{}, err
	case len(found) == 0:
		return format.Replace(key, "value", nil, []string{value}, func() { e.Append(wish.ID + "=" + value) }), nil
	}
	last := found[len(found)-1]
	switch s, _ := parseLine(last.Text()); {
	case wish.Absent:
		return format.Replace(key, "value", []string{s.value}, nil, func() { e.Remove(found...) }), nil
	case evenlySpaced(s.value) != evenlySpaced(value):
		return format.Replace(key, "value", []string{s.value}, []string{value}, func() { e.Set(last, s.head+value+s.tail) }), nil
	}
	return format.Edit{}, nil
}

// Entries gives calls that leave the kernel alone, whose values may be others.
func (e editor) Entries(cconfig.Parameters) []format.Entry {
	list := format.NewEntryList()
	for line := range e.All() {
		s, ok := parseLine(line.Text())
		if !ok || list.Keys[recordKey(s.name)] {
			continue
		}
		found := e.byKey.Lines(recordKey(s.name))
		s, _ = parseLine(found[len(found)-1].Text())
		if id, err := cconfig.CleanID(s.name); err == nil && id == s.name && format.Callable(s.value) {
			list.Add(recordKey(s.name), id, cconfig.Parameters{"value": {s.value}, "stored-only": nil})
		}
	}
	return list.Entries
}
