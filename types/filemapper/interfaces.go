package filemapper

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"cdist/types/filemapper/internal/lines"
)

const interfacesFile = "/etc/network/interfaces"

// interfacesMapper reads Debian's interfaces(5), with the files that it sources.
type interfacesMapper struct{ lineBased }

func openInterfaces(b base) (Mapper, error) {
	return interfacesMapper{b.withEditor(newInterfacesEditor)}, nil
}

func readInterfacesWish(wish Wish) (networkWish, error) {
	w, err := readNetworkWish(wish)
	for _, o := range w.options {
		switch {
		case err != nil:
		case startsStanza(o.name), slices.Contains(networkAddressFields(), o.name):
			err = fmt.Errorf("--option cannot set %s, which is no further option of an interface", o.name)
		case o.value == "" || strings.HasSuffix(o.value, `\`):
			err = fmt.Errorf("--option %q needs a value that does not end in a backslash", o)
		}
	}
	return w, err
}

func (interfacesMapper) Claim(wish Wish) (Claim, error) {
	w, err := readInterfacesWish(wish)
	return w.claim(wish), err
}

// interfacesSource is a file of the configuration.
type interfacesSource struct {
	*interfacesEditor
	path string
}

// sources gives the main file, and then all that it sources, each once.
func (m interfacesMapper) sources(wish Wish, files Files) ([]interfacesSource, error) {
	m.defaultFile = cmp.Or(m.defaultFile, interfacesFile)
	main, err := m.base.SelectFile(wish, files)
	if err != nil {
		return nil, err
	}
	// A link to a directory could give one file ever longer names.
	const most = 10_000
	all, seen := []interfacesSource{{path: main}}, map[string]bool{path.Clean(main): true}
	for i := 0; i < len(all); i++ {
		if i == most {
			return nil, fmt.Errorf("%s sources more than %d files; do they source each other?", main, most)
		}
		if all[i].interfacesEditor, err = openEditor[*interfacesEditor](files, all[i].path); err != nil {
			return nil, err
		}
		sourced, err := all[i].sourced(files)
		if err != nil {
			return nil, err
		}
		for _, file := range sourced {
			if !seen[file] {
				all, seen[file] = append(all, interfacesSource{path: file}), true
			}
		}
	}
	return all, nil
}

func (s interfacesSource) sourced(files Files) (sourced []string, err error) {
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
			sourced = append(sourced, those(matches, func(file string) bool {
				return !isDirectory || !strings.ContainsFunc(path.Base(file), func(r rune) bool { return r != '-' && !lines.IsWordCharacter(r) })
			})...)
		}
	}
	return sourced, nil
}

// SelectFile leaves a stanza in the file that has it. A new one joins the other
// family of its interface, or else goes to the main file.
func (m interfacesMapper) SelectFile(wish Wish, files Files) (string, error) {
	w, err := readInterfacesWish(wish)
	if err != nil {
		return "", err
	}
	all, err := m.sources(wish, files)
	if err != nil {
		return "", err
	}
	for _, holds := range []func(interfacesSource) bool{
		func(s interfacesSource) bool { return slices.ContainsFunc(s.find(w), w.hasAddress) },
		func(s interfacesSource) bool { return len(s.find(w)) > 0 },
		func(s interfacesSource) bool { return len(s.stanzas[w.name]) > 0 },
	} {
		if i := slices.IndexFunc(all, holds); i >= 0 {
			return all[i].path, nil
		}
	}
	return all[0].path, nil
}

// TargetFiles adds the files from which something has to go: further stanzas of
// an absent record, and the auto lines of an interface that is not to start.
func (m interfacesMapper) TargetFiles(wish Wish, files Files) (paths []string, err error) {
	all, err := m.sources(wish, files)
	if err != nil {
		return nil, err
	}
	var w networkWish
	if wish.ID != "" {
		if w, err = readInterfacesWish(wish); err != nil {
			return nil, err
		}
	}
	hasOtherFamily := slices.ContainsFunc(all, func(s interfacesSource) bool { return len(s.stanzas[w.name]) > len(s.find(w)) })
	stops := w.given.Get("onboot") == "false" || wish.Absent && !hasOtherFamily
	for _, s := range all {
		if wish.ID == "" || wish.Absent && len(s.find(w)) > 0 || stops && len(s.autos[w.name]) > 0 {
			paths = append(paths, s.path)
		}
	}
	return paths, nil
}
