// Package interfaces reads Debian's interfaces(5), with the files that it sources.
package interfaces

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/iface"
	"cdist/types/filemapper/internal/lines"
)

const MainFile = "/etc/network/interfaces"

type mapper struct{ format.LineBased }

func Open(b format.Base) (format.Mapper, error) {
	return mapper{b.WithEditor(newEditor)}, nil
}

func readWish(wish format.Wish) (iface.Request, error) {
	w, err := iface.ReadWish(wish)
	for _, o := range w.Options {
		switch {
		case err != nil:
		case startsStanza(o.Name), slices.Contains(iface.AddressFields(), o.Name):
			err = fmt.Errorf("--option cannot set %s, which is no further option of an interface", o.Name)
		case o.Value == "" || strings.HasSuffix(o.Value, `\`):
			err = fmt.Errorf("--option %q needs a value that does not end in a backslash", o)
		}
	}
	return w, err
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readWish(wish)
	return w.Key(), w.Want(), err
}

// sourceFile is a file of the configuration.
type sourceFile struct {
	*editor
	path string
}

// sources gives the main file, and then all that it sources, each once.
func (m mapper) sources(wish format.Wish, files format.Files) ([]sourceFile, error) {
	m.DefaultFile = cmp.Or(m.DefaultFile, MainFile)
	main, err := m.Base.SelectFile(wish, files)
	if err != nil {
		return nil, err
	}
	// A link to a directory could give one file ever longer names.
	const most = 10_000
	all, seen := []sourceFile{{path: main}}, map[string]bool{path.Clean(main): true}
	for i := 0; i < len(all); i++ {
		if i == most {
			return nil, fmt.Errorf("%s sources more than %d files; do they source each other?", main, most)
		}
		if all[i].editor, err = format.OpenEditor[*editor](files, all[i].path); err != nil {
			return nil, err
		}
		sourced, err := all[i].sourced(files)
		if err != nil {
			return nil, err
		}
		for _, file := range sourced {
			if !seen[file] {
				all, seen[file] = append(all, sourceFile{path: file}), true
			}
		}
	}
	return all, nil
}

func (s sourceFile) sourced(files format.Files) (sourced []string, err error) {
	for _, statement := range s.sources {
		isDirectory := statement.Fields[0] != "source"
		for _, pattern := range statement.Fields[1:] {
			if pattern = strings.Trim(pattern, `"'`); !path.IsAbs(pattern) {
				pattern = path.Join(path.Dir(s.path), pattern)
			}
			if isDirectory {
				pattern = path.Join(pattern, "*")
			}
			matches, err := files.Glob(pattern)
			if err != nil {
				return nil, err
			}
			sourced = append(sourced, format.Filter(matches, func(file string) bool {
				return !isDirectory || !strings.ContainsFunc(path.Base(file), func(r rune) bool { return r != '-' && !lines.IsWordCharacter(r) })
			})...)
		}
	}
	return sourced, nil
}

// SelectFile leaves a stanza in the file that has it. A new one joins the other
// family of its interface, or else goes to the main file.
func (m mapper) SelectFile(wish format.Wish, files format.Files) (string, error) {
	w, err := readWish(wish)
	if err != nil {
		return "", err
	}
	all, err := m.sources(wish, files)
	if err != nil {
		return "", err
	}
	for _, holds := range []func(sourceFile) bool{
		func(s sourceFile) bool { return withAddress(s.find(w), w) >= 0 },
		func(s sourceFile) bool { return len(s.find(w)) > 0 },
		func(s sourceFile) bool { return len(s.stanzas[w.Name]) > 0 },
	} {
		if i := slices.IndexFunc(all, holds); i >= 0 {
			return all[i].path, nil
		}
	}
	return all[0].path, nil
}

// TargetFiles adds the files from which something has to go: further stanzas of
// an absent record, and the auto lines of an interface that is not to start.
func (m mapper) TargetFiles(wish format.Wish, files format.Files) (paths []string, err error) {
	all, err := m.sources(wish, files)
	if err != nil {
		return nil, err
	}
	var w iface.Request
	if wish.ID != "" {
		if w, err = readWish(wish); err != nil {
			return nil, err
		}
	}
	hasOtherFamily := slices.ContainsFunc(all, func(s sourceFile) bool { return len(s.stanzas[w.Name]) > len(s.find(w)) })
	stops := w.Given.Get("onboot") == "false" || wish.Absent && !hasOtherFamily
	for _, s := range all {
		if wish.ID == "" || wish.Absent && len(s.find(w)) > 0 || stops && len(s.autos[w.Name]) > 0 {
			paths = append(paths, s.path)
		}
	}
	return paths, nil
}
