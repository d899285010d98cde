package conf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/report"
	"cdist/internal/stat"
	"cdist/internal/suggest"
	"cdist/internal/textfile"
)

// Settings are what the settings files and the environment say. Flags rank
// above them and are the command's to apply. An empty string means the default.
type Settings struct {
	// Home is ~/.cdist, or empty if $HOME is not set.
	Home string
	// ConfDirs and FallbackDirs are ranked lowest first.
	ConfDirs, FallbackDirs []string

	InitialManifest          string
	OutDir, RemoteOutDir     string
	InventoryDir, ExportsDir string
	LocalShell, RemoteShell  string
	RemoteExec, RemoteCopy   string
	// Jobs and Parallel are 0 where unset, and -1 where the count is ours to choose.
	Jobs, Parallel int
	// Colors is "always", "never" or "auto".
	Colors                 string
	Level                  report.Level
	Timestamps, ShowOutput bool
}

// SettingsSources says where LoadSettings looks.
type SettingsSources struct {
	Getenv func(name string) string
	// SystemDir is /etc.
	SystemDir string
	// File is the one named by -g, if any.
	File string
}

// LoadSettings applies all layers: skonfig's files, then cdist 7's layers in
// cdist 7's order. A missing file is an empty layer.
func LoadSettings(sources SettingsSources) (Settings, error) {
	low, errLow := readSettingsFiles("GLOBAL", filepath.Join(sources.SystemDir, "cdist.cfg"), sources.userFile())
	high, errHigh := readSettingsFiles("GLOBAL", sources.Getenv("CDIST_CONFIG_FILE"), sources.File)
	if err := cmp.Or(errLow, errHigh); err != nil {
		return Settings{}, err
	}
	layers := slices.Concat(low, sources.environment(), high)

	settings := Settings{Home: sources.inHome(".cdist"), Colors: "auto", Level: report.Warning}
	skonfigDirs := sources.skonfigDirs(layers)
	var skonfigLayers []setting
	for _, dir := range skonfigDirs {
		layer, err := readSettingsFiles("skonfig", filepath.Join(dir, "config"))
		if err != nil {
			return Settings{}, err
		}
		skonfigLayers = append(skonfigLayers, layer...)
	}
	for _, s := range append(skonfigLayers, layers...) {
		if err := settings.apply(s, sources.Getenv("HOME")); err != nil {
			return Settings{}, err
		}
	}
	settings.ConfDirs = append(skonfigDirs, settings.ConfDirs...)
	settings.InventoryDir = cmp.Or(settings.InventoryDir, sources.inHome(".cdist/inventory"))
	return settings, nil
}

// inHome returns a path under $HOME, or "" without one.
func (s SettingsSources) inHome(name string) string {
	if s.Getenv("HOME") == "" {
		return ""
	}
	return filepath.Join(s.Getenv("HOME"), name)
}

func (s SettingsSources) userFile() string {
	file := s.inHome(".cdist.cfg")
	base := cmp.Or(s.Getenv("XDG_CONFIG_HOME"), s.inHome(".config"))
	if _, err := os.Stat(file); err == nil || base == "" {
		return file
	}
	return filepath.Join(base, "cdist", "cdist.cfg")
}

// skonfigVariables pairs skonfig's variables, but for its search path, with their keys.
func skonfigVariables() [][2]string {
	return [][2]string{
		{"SKONFIG_LOCAL_SHELL", "local_shell"},
		{"SKONFIG_REMOTE_SHELL", "remote_shell"},
		{"SKONFIG_REMOTE_EXEC", "remote_exec"},
		{"SKONFIG_COLORED_OUTPUT", "colored_output"},
	}
}

// IgnoredVariables names those in the environment that are meant for skonfig and have no effect here.
func IgnoredVariables(environ []string) (names []string) {
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "SKONFIG_") && value != "" && name != "SKONFIG_PATH" &&
			!slices.ContainsFunc(skonfigVariables(), func(known [2]string) bool { return known[0] == name }) {
			names = append(names, name)
		}
	}
	return names
}

func (s SettingsSources) environment() []setting {
	var layer []setting
	for _, variable := range slices.Concat(skonfigVariables(), [][2]string{
		{"CDIST_PATH", "conf_dir"},
		{"CDIST_FALLBACK_DIR", "fallback_dir"},
		{"CDIST_INVENTORY_DIR", "inventory_dir"},
		{"CDIST_EXPORTS_DIR", "exports_dir"},
		{"CDIST_LOCAL_SHELL", "local_shell"},
		{"CDIST_REMOTE_SHELL", "remote_shell"},
		{"CDIST_REMOTE_EXEC", "remote_exec"},
		{"CDIST_REMOTE_COPY", "remote_copy"},
		{"CDIST_COLORED_OUTPUT", "colored_output"},
	}) {
		if value := s.Getenv(variable[0]); value != "" {
			layer = append(layer, setting{origin: "$" + variable[0], key: variable[1], value: value})
		}
	}
	// A run hands its level to nested runs as a number.
	if level := s.Getenv("__cdist_log_level"); level != "" {
		if number, err := strconv.Atoi(level); err == nil {
			level = report.Level(number).Name()
		}
		layer = append(layer, setting{origin: "$__cdist_log_level", key: "verbosity", value: level})
	}
	return layer
}

// skonfigDirs returns skonfig's search path, lowest rank first. Its default
// directories count only for a user who has no cdist site, which they would
// otherwise outrank.
func (s SettingsSources) skonfigDirs(cdistLayers []setting) []string {
	dirs := filepath.SplitList(s.Getenv("SKONFIG_PATH"))
	if len(dirs) == 0 {
		_, err := os.Stat(s.inHome(".cdist/manifest"))
		if err == nil || slices.ContainsFunc(cdistLayers, func(s setting) bool { return s.key == "conf_dir" && s.value != "" }) {
			return nil
		}
		dirs = []string{s.inHome(".skonfig"), filepath.Join(s.SystemDir, "skonfig")}
	}
	slices.Reverse(dirs)
	return slices.DeleteFunc(dirs, func(dir string) bool { return !stat.IsDir(dir) })
}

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

// readSettingsFiles reads INI files that may have one section. A missing file
// holds no settings.
func readSettingsFiles(section string, paths ...string) (settings []setting, err error) {
	for _, path := range paths {
		content, err := textfile.Read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot read settings: %w", err)
		}
		layer, err := parseSettings(path, string(content), section)
		if err != nil {
			return nil, err
		}
		settings = append(settings, layer...)
	}
	return settings, nil
}

// parseSettings follows Python's configparser, for which these files were
// written: "=" or ":", keys in any case, comments on lines of their own, and a
// line indented deeper than its key continuing the value.
func parseSettings(path, content, section string) ([]setting, error) {
	if strings.Contains(content, "\x00") {
		return nil, fmt.Errorf("%s holds NUL bytes, so it is not text; save it as UTF-8", path)
	}
	var settings []setting
	inSection, keyIndent := false, -1
	content = textfile.UnixLines(content)
	for i, raw := range strings.Split(content, "\n") {
		origin := fmt.Sprintf("%s:%d", path, i+1)
		line := strings.TrimSpace(raw)
		indent := strings.Index(raw, line)
		separator := strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case keyIndent >= 0 && indent > keyIndent:
			last := &settings[len(settings)-1]
			// Taken as part of a path or a command, a stray setting would be lost in silence.
			if key, _, found := strings.Cut(line, "="); found && new(Settings).setters("")[strings.ToLower(strings.TrimSpace(key))] != nil {
				return nil, fmt.Errorf("%s: this line is indented, so it would continue %s; remove the indentation", origin, last.key)
			}
			last.value = strings.TrimSpace(last.value + "\n" + line)
		case line[0] == '[':
			if name, _, closed := strings.Cut(line[1:], "]"); !closed || !strings.EqualFold(strings.TrimSpace(name), section) {
				return nil, fmt.Errorf("%s: unknown section %s; the only one is [%s]", origin, line, section)
			}
			inSection, keyIndent = true, -1
		case separator <= 0:
			return nil, fmt.Errorf("%s: expected \"key = value\", found %q", origin, line)
		case !inSection:
			return nil, fmt.Errorf("%s: a setting before any section; put a line [%s] above it", origin, section)
		default:
			key := strings.ToLower(strings.TrimSpace(line[:separator]))
			if first := slices.IndexFunc(settings, func(s setting) bool { return s.key == key }); first >= 0 {
				return nil, fmt.Errorf("%s: %s is set already, at %s; keep one of them", origin, key, settings[first].origin)
			}
			value := strings.TrimSpace(line[separator+1:])
			if mistake := settingDecoration(value); mistake != "" {
				return nil, fmt.Errorf("%s: %s", origin, mistake)
			}
			settings = append(settings, setting{origin, key, value})
			keyIndent = indent
		}
	}
	return settings, nil
}

// settingDecoration names what other INI dialects strip from a value. Here it
// would become part of a path, which would then be skipped as missing.
func settingDecoration(value string) string {
	for _, quote := range []string{`"`, "'"} {
		if strings.Count(value, quote) == 2 && strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) {
			return "the quotes would be part of the value; remove them"
		}
	}
	if slices.ContainsFunc(strings.Fields(value), func(word string) bool { return word[0] == '#' || word[0] == ';' }) {
		return "the comment would be part of the value; give it a line of its own"
	}
	return ""
}
