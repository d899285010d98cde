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

	"cdist/types/filemapper/internal/authorizedkeys"
	"cdist/types/filemapper/internal/block"
	"cdist/types/filemapper/internal/cron"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/fstab"
	"cdist/types/filemapper/internal/hosts"
	"cdist/types/filemapper/internal/ifcfg"
	"cdist/types/filemapper/internal/ini"
	"cdist/types/filemapper/internal/interfaces"
	"cdist/types/filemapper/internal/keyvalue"
	"cdist/types/filemapper/internal/line"
	"cdist/types/filemapper/internal/lines"
	"cdist/types/filemapper/internal/network"
	"cdist/types/filemapper/internal/shellvar"
	"cdist/types/filemapper/internal/sshd"
	"cdist/types/filemapper/internal/structured"
	"cdist/types/filemapper/internal/sysctl"
	"cdist/types/filemapper/internal/table"
)

// builtIn is a built-in format that mapper/use can name.
type builtIn struct {
	open func(format.Base) (format.Mapper, error)
	// options are the keys that it takes in mapper/use, beside the common ones.
	options []string
}

func builtIns() map[string]builtIn {
	return map[string]builtIn{
		"authorized_keys": {open: authorizedkeys.Open},
		"block":           {open: block.Open},
		"cron":            {open: cron.Open},
		"fstab":           {open: fstab.Open},
		"hosts":           {open: hosts.Open},
		"ifcfg":           {open: ifcfg.Open},
		"ini":             {open: ini.Open},
		"interfaces":      {open: interfaces.Open},
		"json":            {open: structured.OpenJSON},
		"key_value":       {open: keyvalue.Open, options: []string{"delimiter"}},
		"line":            {open: line.Open},
		"mount":           {open: fstab.OpenMount},
		"network":         {open: network.Open},
		"shellvar":        {open: shellvar.Open},
		"sshd_config":     {open: sshd.Open},
		"sysctl":          {open: sysctl.Open},
		"table":           {open: table.Open, options: []string{"columns", "key", "delimiter", "comment", "list", "minimum", "rest"}},
		"toml":            {open: structured.OpenTOML},
		"yaml":            {open: structured.OpenYAML},
	}
}

// Open gives the mapper that a type's mapper directory describes: the built-in
// format named in its file "use", or else its scripts. A mapper is not safe for
// concurrent use.
func Open(setup Setup) (Mapper, error) {
	mapper, err := openFormat(setup)
	if err != nil {
		return nil, err
	}
	return adapt(mapper, setup)
}

func openFormat(setup Setup) (format.Mapper, error) {
	text, named, err := readEntry(setup.Dir, "use")
	if err != nil {
		return nil, err
	} else if !named {
		return openScripts(setup)
	}
	use, err := format.ParseUse(filepath.Join(setup.Dir, "use"), text)
	if err != nil {
		return nil, err
	}
	chosen, known := builtIns()[use.Format]
	if !known {
		return nil, use.Errorf("", "there is no built-in format %q; choose one of %s",
			use.Format, strings.Join(slices.Sorted(maps.Keys(builtIns())), ", "))
	}
	if err := use.Allow(chosen.options); err != nil {
		return nil, err
	}
	for _, script := range []string{"parse", "format"} {
		if hasEntry(setup.Dir, script) {
			return nil, use.Errorf("", "a built-in format would ignore the script %s beside this file; remove one of the two", script)
		}
	}
	b, err := format.NewBase(use)
	if err != nil {
		return nil, err
	}
	b.Fact, b.Properties, b.Multiple = setup.Fact, setup.Properties, setup.Multiple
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
