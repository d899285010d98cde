package conf

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"cdist/internal/report"
)

// settingsFrom loads settings in a scratch directory that holds the files, with
// HOME=home and etc as the system directory.
func settingsFrom(t *testing.T, files, env map[string]string) (Settings, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	getenv := func(name string) string {
		if name == "HOME" {
			return "home"
		}
		return env[name]
	}
	return LoadSettings(SettingsSources{Getenv: getenv, SystemDir: "etc", File: "flag.cfg"})
}

func TestSettingsLayers(t *testing.T) {
	files, env := map[string]string{}, map[string]string{"CDIST_CONFIG_FILE": "named.cfg"}
	for _, layer := range []string{"etc/skonfig/config", "home/.skonfig/config", "etc/cdist.cfg", "home/.config/cdist/cdist.cfg", "home/.cdist.cfg", "$", "named.cfg", "flag.cfg"} {
		switch {
		case layer == "$":
			env["CDIST_LOCAL_SHELL"] = layer
		case strings.Contains(layer, "skonfig"):
			files[layer] = "[skonfig]\nlocal_shell = " + layer
		default:
			files[layer] = "[GLOBAL]\nlocal_shell = " + layer
		}
		if got, err := settingsFrom(t, files, env); err != nil || got.LocalShell != layer {
			t.Errorf("%s should win; got %q, %v", layer, got.LocalShell, err)
		}
	}
}

func TestSettingsKeys(t *testing.T) {
	clean := "[GLOBAL]\n# note\n; note\nbeta = on\narchiving = tgz\ncache_path_pattern = %h\nconf_dir = ~/a:b\nfallback_dir = ~/f\n" +
		"exports_dir = e\ninit_manifest = i\nout_path = ~\nremote_out_path = ~/r\nremote_exec = ssh -o User=x\n  -q\nremote_copy: scp\n" +
		"remote_shell =\njobs = -1\nparallel = 010\ncolored_output = never\nverbosity = DEBUG\ntimestamp = 1\nsave_output_streams = off\n"
	want := Settings{
		Home: "home/.cdist", ConfDirs: []string{"~/a", "b"}, FallbackDirs: []string{"home/f"}, ExportsDir: "e", InitialManifest: "i",
		OutDir: "home", RemoteOutDir: "~/r", RemoteExec: "ssh -o User=x\n-q", RemoteCopy: "scp", InventoryDir: "home/.cdist/inventory",
		Jobs: -1, Parallel: 10, Colors: "never", Level: report.Debug, Timestamps: true, ShowOutput: true,
	}
	for name, content := range map[string]string{
		"clean":    clean,
		"windows":  "\ufeff" + strings.ReplaceAll(strings.TrimSpace(clean), "\n", " \r\n"),
		"case":     strings.NewReplacer("GLOBAL", "global", "jobs", "JOBS", "DEBUG", "debug", "off", "No").Replace(clean),
		"indented": strings.ReplaceAll(clean, "\n", "\n\t"),
	} {
		files := map[string]string{"flag.cfg": content, "etc/cdist.cfg": "[GLOBAL]\nconf_dir = replaced\nremote_shell = reset"}
		if got, err := settingsFrom(t, files, nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestSettingsMistakes(t *testing.T) {
	for content, want := range map[string]string{
		"[GLOBAL]\nconf_dir = \"a\"":        "flag.cfg:2: the quotes would be part",
		"[GLOBAL]\nconf_dir = a # b":        "flag.cfg:2: the comment would be part",
		"jobs = 1":                          "flag.cfg:1: a setting before any section",
		"[other]":                           "flag.cfg:1: unknown section [other]",
		"[GLOBAL]\njbos = 1":                `flag.cfg:2: unknown setting "jbos"; did you mean jobs?`,
		"[GLOBAL]\njobs = many":             `flag.cfg:2: jobs is "many", but must be a count`,
		"[GLOBAL]\ntimestamp = maybe":       "must be yes or no",
		"[GLOBAL]\nverbosity = loud":        "must be OFF, ERROR",
		"[GLOBAL]\ncolored_output = red":    "must be always",
		"[GLOBAL]\njobs":                    `flag.cfg:2: expected "key = value"`,
		"[GLOBAL]\njobs=1\njobs=2":          "flag.cfg:3: jobs is set already, at flag.cfg:2",
		"[GLOBAL]\nconf_dir = a\n jobs = 2": "flag.cfg:3: this line is indented",
		"\xff\xfe[\x00G\x00]\x00":           "flag.cfg:1: unknown section [G];",
		"[\x00G\x00":                        "save it as UTF-8",
	} {
		if _, err := settingsFrom(t, map[string]string{"flag.cfg": content}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestSettingsSearch(t *testing.T) {
	for _, c := range []struct {
		extra string
		env   map[string]string
		want  string
	}{
		{"other", nil, "etc/skonfig home/.skonfig"},
		{"home/.cdist/manifest/init", nil, ""},
		{"other", map[string]string{"CDIST_PATH": "a:b"}, "a b"},
		{"other", map[string]string{"SKONFIG_PATH": "first:missing:second", "CDIST_PATH": "a"}, "second first a"},
	} {
		files := map[string]string{"etc/skonfig/x": "", "home/.skonfig/x": "", "first/x": "", "second/x": "", c.extra: ""}
		if got, err := settingsFrom(t, files, c.env); err != nil || strings.Join(got.ConfDirs, " ") != c.want {
			t.Errorf("%+v: got %q, %v", c, got.ConfDirs, err)
		}
	}
}

func TestNestedRunInheritsTheLevel(t *testing.T) {
	if got, err := settingsFrom(t, nil, map[string]string{"__cdist_log_level": "15"}); err != nil || got.Level != report.Verbose {
		t.Errorf("got %v, %v", got.Level, err)
	}
}

// checkSettingsText holds for any text: line endings change nothing,
// and an error says where.
func checkSettingsText(t *testing.T, text string) {
	t.Helper()
	text = strings.ReplaceAll(text, "\r", "")
	plain, err := parseSettings("file", text, "GLOBAL")
	saved, savedErr := parseSettings("file", strings.ReplaceAll(text, "\n", "\r\n"), "GLOBAL")
	if !reflect.DeepEqual(plain, saved) || !reflect.DeepEqual(err, savedErr) || err != nil && !strings.HasPrefix(err.Error(), "file") {
		t.Fatalf("%q: %v, %v against %v, %v", text, plain, err, saved, savedErr)
	}
}

func TestRandomSettingsFiles(t *testing.T) {
	pieces := []string{"[GLOBAL]", "\n", "\n", " ", "\t", "jobs", "a", "=", ":", "#", "[", "]"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := "[GLOBAL]\n"
		for range random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		checkSettingsText(t, text)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("[GLOBAL]\njobs = 1\n  more\n")
	f.Fuzz(checkSettingsText)
}
