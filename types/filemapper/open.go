package filemapper

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/types/filemapper/internal/lines"
)

// Runner runs a mapper script on the controller and returns its output. The wish
// is nil unless the script is about one object.
type Runner func(path string, args, env []string, stdin []byte, wish *Wish) ([]byte, error)

// Setup describes one type's mapper for one host.
type Setup struct {
	// Dir is the type's mapper directory.
	Dir string
	// StateDir is private scratch space, made when it is first needed.
	StateDir string
	Run      Runner
	// Fact looks up a dotted fact of the host.
	Fact func(string) (string, bool)
	// Properties and Multiple name the attributes that are marked so.
	Properties []string
	Multiple   []string
}

// format is a built-in format that mapper/use can name.
type format struct {
	open func(base) (Mapper, error)
	// options are the keys that it takes in mapper/use, beside the common ones.
	options []string
}

func formats() map[string]format {
	return map[string]format{
		"authorized_keys": {open: openAuthorizedKeys},
		"block":           {open: openBlock},
		"cron":            {open: openCron},
		"fstab":           {open: openFstab},
		"hosts":           {open: openHosts},
		"ifcfg":           {open: openIfcfg},
		"ini":             {open: openINI},
		"interfaces":      {open: openInterfaces},
		"key_value":       {open: openKeyValue, options: []string{"delimiter"}},
		"line":            {open: openLine},
		"mount":           {open: openMount},
		"network":         {open: openNetwork},
		"shellvar":        {open: openShellvar},
		"sshd_config":     {open: openSSHD},
		"sysctl":          {open: openSysctl},
		"table":           {open: openTable, options: []string{"columns", "key", "delimiter", "comment", "list", "minimum", "rest"}},
	}
}

// Open gives the mapper that a type's mapper directory describes: the built-in
// format named in its file "use", or else its scripts. A mapper is not safe for
// concurrent use.
func Open(setup Setup) (Mapper, error) {
	text, named, err := readEntry(setup.Dir, "use")
	if err != nil {
		return nil, err
	}
	var mapper Mapper
	if named {
		mapper, err = openFormat(setup, text)
	} else {
		mapper, err = openScripts(base{Setup: setup})
	}
	if err != nil {
		return nil, err
	}
	return withScripts(mapper, setup)
}

func openFormat(setup Setup, text string) (Mapper, error) {
	use, err := parseUse(filepath.Join(setup.Dir, "use"), text)
	if err != nil {
		return nil, err
	}
	chosen, known := formats()[use.format]
	if !known {
		return nil, use.errorf("", "there is no built-in format %q; choose one of %s",
			use.format, strings.Join(slices.Sorted(maps.Keys(formats())), ", "))
	}
	if err := use.allow(chosen.options); err != nil {
		return nil, err
	}
	for _, script := range []string{"parse", "format"} {
		if hasEntry(setup.Dir, script) {
			return nil, use.errorf("", "a built-in format would ignore the script %s beside this file; remove one of the two", script)
		}
	}
	b, err := newBase(setup, use)
	if err != nil {
		return nil, err
	}
	return chosen.open(b)
}

// readEntry reads an optional text file of the mapper directory.
func readEntry(dir, name string) (text string, found bool, err error) {
	content, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	} else if err != nil {
		return "", false, fmt.Errorf("cannot read the mapper: %w", err)
	}
	file, err := lines.Parse(filepath.Join(dir, name), content)
	if err != nil {
		return "", false, err
	}
	var plain strings.Builder
	for line := range file.All() {
		plain.WriteString(line.Text() + "\n")
	}
	return plain.String(), true, nil
}

func hasEntry(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
