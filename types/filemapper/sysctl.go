package filemapper

import (
	"errors"
	"fmt"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/lines"
)

// The default files are cdist 7's: the first where its directory exists.
const (
	sysctlDirectory = "/etc/sysctl.d"
	sysctlFragment  = sysctlDirectory + "/99-Z-sysctl-cdist.conf"
	sysctlMainFile  = "/etc/sysctl.conf"
)

// sysctlMapper reads sysctl.conf(5). A record is a key, whose last line wins.
type sysctlMapper struct{ lineBased }

func openSysctl(b base) (Mapper, error) { return sysctlMapper{b.withEditor(newSysctlEditor)}, nil }

// sysctlLine is head, value and tail; the head holds the name.
type sysctlLine struct{ name, head, value, tail string }

func parseSysctlLine(text string) (s sysctlLine, ok bool) {
	left, right, found := strings.Cut(text, "=")
	// A minus sign only says that a failure to set the key is no error.
	s.name = strings.TrimPrefix(lines.Trim(left), "-")
	s.head, s.value = left+"="+lines.Indent(right), lines.Trim(right)
	if !found || !isSysctlName(s.name) {
		return s, false
	}
	s.tail = text[len(s.head)+len(s.value):]
	return s, true
}

func isSysctlName(name string) bool {
	return name != "" && !strings.ContainsAny(name[:1], "#;-./") && !strings.ContainsAny(name, "= \t") && callable(name)
}

// sysctlKey gives a name in its form with dots. If its first separator is a
// slash, the two signs have swapped their roles, as in net/ipv4/conf/eth0.1/x.
func sysctlKey(name string) string {
	if i := strings.IndexAny(name, "./"); i < 0 || name[i] == '.' {
		return name
	}
	return strings.NewReplacer(".", "/", "/", ".").Replace(name)
}

// sysctlValue makes tabs and spaces equal, as they are to the kernel.
func sysctlValue(value string) string { return strings.Join(lines.Split(value, 0, "").Fields, " ") }

func readSysctlWish(wish Wish) (value string, err error) {
	switch value = lines.Trim(wish.Parameters.Get("value")); {
	case !isSysctlName(wish.ID):
		err = fmt.Errorf("%q is not the name of a kernel parameter, such as net.ipv4.ip_forward", wish.ID)
	case wish.Absent:
	case !wish.Parameters.Has("value"):
		err = missing("value")
	case !callable(value):
		err = errors.New("--value holds a line break, which would break out of its line")
	}
	return value, err
}

func (sysctlMapper) Claim(wish Wish) (Claim, error) {
	value, err := readSysctlWish(wish)
	return claim(wish, sysctlKey(wish.ID), fmt.Sprintf("the value %q", sysctlValue(value))), err
}

func (m sysctlMapper) SelectFile(wish Wish, files Files) (string, error) {
	if wish.Parameters.Has("file") || m.defaultFile != "" {
		return m.base.SelectFile(wish, files)
	}
	exists, err := files.Exists(sysctlDirectory)
	if err != nil {
		return "", err
	} else if exists {
		return sysctlFragment, nil
	}
	return sysctlMainFile, nil
}

func (m sysctlMapper) TargetFiles(wish Wish, files Files) ([]string, error) {
	file, err := m.SelectFile(wish, files)
	return append([]string{file}, m.also...), err
}

func newSysctlEditor(file *lines.File) editor {
	return sysctlEditor{file, file.Index(func(text string, add func(string)) {
		if s, ok := parseSysctlLine(text); ok {
			add(sysctlKey(s.name))
		}
	})}
}

type sysctlEditor struct {
	*lines.File
	byKey *lines.Index
}

func (e sysctlEditor) plan(wish Wish) (edit, error) {
	value, err := readSysctlWish(wish)
	key := sysctlKey(wish.ID)
	found := e.byKey.Lines(key)
	switch {
	case err != nil || wish.Absent && len(found) == 0:
		return edit{}, err
	case len(found) == 0:
		return newEdit(Add, key, differ("value", nil, []string{value}), func() { e.Append(wish.ID + "=" + value) }), nil
	}
	last := found[len(found)-1]
	switch s, _ := parseSysctlLine(last.Text()); {
	case wish.Absent:
		return newEdit(Remove, key, differ("value", []string{s.value}, nil), func() { e.Remove(found...) }), nil
	case sysctlValue(s.value) != sysctlValue(value):
		return newEdit(Update, key, differ("value", []string{s.value}, []string{value}), func() { e.Set(last, s.head+value+s.tail) }), nil
	}
	return edit{}, nil
}

// Entries gives calls that leave the kernel alone, whose values may be others.
func (e sysctlEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	list := newEntryList()
	for line := range e.All() {
		s, ok := parseSysctlLine(line.Text())
		if !ok || list.keys[sysctlKey(s.name)] {
			continue
		}
		found := e.byKey.Lines(sysctlKey(s.name))
		s, _ = parseSysctlLine(found[len(found)-1].Text())
		if id, err := cconfig.CleanID(s.name); err == nil && id == s.name && callable(s.value) {
			list.add(sysctlKey(s.name), id, cconfig.Parameters{"value": {s.value}, "stored-only": nil})
		}
	}
	return list.entries, nil
}
