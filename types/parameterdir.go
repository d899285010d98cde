package types

import (
	"path/filepath"
	"strings"
	"unicode"

	"cdist/internal/stat"
)

// readParameterDir loads cdist 7's parameter/ directory.
func readParameterDir(dir string) ([]*Attribute, error) {
	if !stat.IsDir(dir) {
		return nil, nil
	}
	var attributes []*Attribute
	listedIn := map[string]string{}
	for _, list := range []string{"required", "required_multiple", "optional", "optional_multiple", "boolean"} {
		file := filepath.Join(dir, list)
		lines, err := readLines(file)
		if err != nil {
			return nil, err
		}
		for _, l := range splitNames(lines) {
			switch other := listedIn[l.text]; {
			case other == list:
				continue
			case other != "":
				return nil, broken(file, l.number, "%s is also listed in parameter/%s; keep one of the two", l.text, other)
			case strings.Contains(l.text, "/") || l.text == "." || l.text == "..":
				return nil, broken(file, l.number, "%q cannot name a parameter, since it cannot name a file", l.text)
			}
			listedIn[l.text] = list
			a, err := readParameter(dir, list, l.text)
			if err != nil {
				return nil, err
			}
			attributes = append(attributes, a)
		}
	}
	return attributes, nil
}

// splitNames gives each name a line, where several share one or a comment follows.
func splitNames(lines []line) (names []line) {
	for _, l := range lines {
		for name := range strings.FieldsFuncSeq(l.text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if name[0] == '#' {
				break
			}
			names = append(names, line{text: name, number: l.number})
		}
	}
	return names
}

func readParameter(dir, list, name string) (a *Attribute, err error) {
	a = &Attribute{
		Name: name, Kind: KindString,
		Required: strings.HasPrefix(list, "required"), Multiple: strings.HasSuffix(list, "_multiple"),
	}
	if list == "boolean" {
		a.Kind = KindFlag
	}
	if file := filepath.Join(dir, "deprecated", name); exists(file) {
		if a.Deprecated, err = readDeprecation(file); err != nil {
			return nil, err
		}
	}
	file := filepath.Join(dir, "default", name)
	if !strings.HasPrefix(list, "optional") || !exists(file) {
		return a, nil
	}
	text, err := readText(file)
	switch text = strings.TrimSpace(text); {
	case !a.Multiple:
		a.Default = []string{text}
	case text != "":
		a.Default = strings.Split(text, "\n")
	}
	return a, err
}
