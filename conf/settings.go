package conf

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"cdist/internal/report"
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

func (s SettingsSources) environment() []setting {
	var layer []setting
	for _, variable := range [][2]string{
		{"CDIST_PATH", "conf_dir"},
		{"CDIST_FALLBACK_DIR", "fallback_dir"},
		{"CDIST_INVENTORY_DIR", "inventory_dir"},
		{"CDIST_EXPORTS_DIR", "exports_dir"},
		{"CDIST_LOCAL_SHELL", "local_shell"},
		{"CDIST_REMOTE_SHELL", "remote_shell"},
		{"CDIST_REMOTE_EXEC", "remote_exec"},
		{"CDIST_REMOTE_COPY", "remote_copy"},
		{"CDIST_COLORED_OUTPUT", "colored_output"},
	} {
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
	return slices.DeleteFunc(dirs, func(dir string) bool {
		info, err := os.Stat(dir)
		return err != nil || !info.IsDir()
	})
}
