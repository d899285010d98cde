package conf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/report"
	"cdist/internal/suggest"
)

// setting is one assignment in some layer.
type setting struct {
	// origin is file:line or a variable.
	origin     string
	key, value string
}

func (s *Settings) apply(given setting, home string) error {
	setters := s.setters(home)
	set, known := setters[given.key]
	if !known {
		keys := slices.Sorted(maps.Keys(setters))
		if closest, found := suggest.Closest(given.key, keys); found {
			return fmt.Errorf("%s: unknown setting %q; did you mean %s?", given.origin, given.key, closest)
		}
		return fmt.Errorf("%s: unknown setting %q; the settings are %s", given.origin, given.key, strings.Join(keys, ", "))
	}
	if err := set(given.value); err != nil {
		return fmt.Errorf("%s: %s is %q, but %w", given.origin, given.key, given.value, err)
	}
	return nil
}

// setters returns a function per key. An empty value restores the default.
func (s *Settings) setters(home string) map[string]func(string) error {
	expand := func(path string) string {
		if home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
			return home + path[1:]
		}
		return path
	}
	// cdist 7 skips a conf_dir that starts with "~"; expanding it would change a working site.
	literal := func(text string) string { return text }
	text := func(field *string, convert func(string) string) func(string) error {
		return func(value string) error { *field = convert(value); return nil }
	}
	list := func(field *[]string, convert func(string) string) func(string) error {
		return func(value string) error {
			*field = nil
			for _, dir := range filepath.SplitList(value) {
				if dir = strings.TrimSpace(dir); dir != "" {
					*field = append(*field, convert(dir))
				}
			}
			return nil
		}
	}
	ignored := func(string) error { return nil }
	return map[string]func(string) error{
		"conf_dir":        list(&s.ConfDirs, literal),
		"fallback_dir":    list(&s.FallbackDirs, expand),
		"init_manifest":   text(&s.InitialManifest, expand),
		"out_path":        text(&s.OutDir, expand),
		"inventory_dir":   text(&s.InventoryDir, expand),
		"exports_dir":     text(&s.ExportsDir, expand),
		"remote_out_path": text(&s.RemoteOutDir, literal),
		"local_shell":     text(&s.LocalShell, literal),
		"remote_shell":    text(&s.RemoteShell, literal),
		"remote_exec":     text(&s.RemoteExec, literal),
		"remote_copy":     text(&s.RemoteCopy, literal),
		"jobs":            func(value string) (err error) { s.Jobs, err = settingCount(value); return err },
		"parallel":        func(value string) (err error) { s.Parallel, err = settingCount(value); return err },
		"verbosity":       func(value string) (err error) { s.Level, err = settingLevel(value); return err },
		"timestamp":       func(value string) (err error) { s.Timestamps, err = settingBoolean(cmp.Or(value, "no")); return err },
		"save_output_streams": func(value string) error {
			save, err := settingBoolean(cmp.Or(value, "yes"))
			s.ShowOutput = !save
			return err
		},
		"colored_output": func(value string) error {
			if s.Colors = cmp.Or(strings.ToLower(value), "auto"); !slices.Contains([]string{"always", "never", "auto"}, s.Colors) {
				return errors.New("must be always, never or auto")
			}
			return nil
		},
		"archiving":          ignored,
		"beta":               ignored,
		"cache_path_pattern": ignored,
	}
}

func settingCount(value string) (int, error) {
	count, err := strconv.Atoi(cmp.Or(value, "0"))
	if err != nil || count < -1 {
		return 0, errors.New("must be a count, or -1 to have one chosen")
	}
	return count, nil
}

func settingBoolean(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "1", "yes", "true", "on":
		return true, nil
	case "0", "no", "false", "off":
		return false, nil
	}
	return false, errors.New("must be yes or no")
}

func settingLevel(value string) (report.Level, error) {
	for _, level := range []report.Level{report.Off, report.Error, report.Warning, report.Info, report.Verbose, report.Debug, report.Trace} {
		if strings.EqualFold(cmp.Or(value, "WARNING"), level.Name()) {
			return level, nil
		}
	}
	return 0, errors.New("must be OFF, ERROR, WARNING, INFO, VERBOSE, DEBUG or TRACE")
}
