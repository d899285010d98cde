package query

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cdist/cconfig"
	"cdist/conf"
	"cdist/conf/secrets"
	"cdist/internal/prompt"
	"cdist/internal/value"
)

// open serves the conf dirs home/, low/ and high/ of a temporary directory, which is the scope's Dir.
func open(t testing.TB, files map[string]string) (*Service, Scope) {
	t.Helper()
	root := t.TempDir() + "/"
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(root+name), 0o700), os.WriteFile(root+name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	site, err := conf.Open(conf.Search{Home: root + "home", Dirs: []string{root + "low", root + "high"}})
	if err != nil {
		t.Fatal(err)
	}
	family := value.Map(value.Pair{Key: "family", Value: value.String("Debian")})
	return NewService(site, secrets.NewKeyring(prompt.New())), Scope{
		Host: "web1", Tags: []string{"eu"}, Facts: value.Map(value.Pair{Key: "os", Value: family}), Dir: root,
		Exec: func(ctx context.Context, path string, args []string, stdin []byte, _ int) ([]byte, error) {
			cmd := exec.CommandContext(ctx, "sh", append([]string{"-e", path}, args...)...)
			cmd.Stdin = bytes.NewReader(stdin)
			return cmd.Output()
		},
	}
}

func layeredSite() map[string]string {
	return map[string]string{
		"home/hiera.yaml": "", "home/data/common.yaml": "order: home",
		"low/hiera.yaml": "", "low/data/common.yaml": "order: low\napp::port: 80\napp::reset: 1\nusers: {al: [a, b]}",
		"high/hiera.yaml":       "version: 5\nhierarchy: [{name: tags, mapped_paths: [tags, t, '%{t}.yaml']}, {name: f, lookup_key: secret}]",
		"high/data/eu.yaml":     "order: high\napp::port: 81\napp::reset: ~\nusers: {al: [-a]}",
		"high/functions/secret": `[ "$1" != password ] || echo hunter2`,

		"low/types/__app/hiera.yaml": "", "low/types/__app/data/common.yaml": "app::port: 1\napp::mode: 0644",
		"low/types/__app/functions/say": `printf '<%s>' "$@"`, "low/functions/broken": "echo half; exit 3",

		"t":   `{{ fact "os.family" }} {{ lookup "order" "unique" | join "," }} {{ call "app::say" 1 }}`,
		"bad": "text\n{{ lookup \"absent\" }}",
	}
}

func TestCommands(t *testing.T) {
	service, scope := open(t, layeredSite())
	for _, c := range []struct {
		line           string
		status         int
		stdout, stderr string
	}{
		{"fact os.family", 0, "Debian\n", ""},
		{"fact --json OS.family", 0, "\"Debian\"\n", ""},
		{"fact nope --default -x", 0, "-x\n", ""},
		{"fact os.famly", 1, "", `did you mean "os.family"`},
		{"fact", 2, "", "usage: cdist fact NAME"},
		{"fact -h", 0, "usage: cdist fact NAME [--default VALUE] [--json]\n", ""},
		{"lookup order --merge unique", 0, "home\nhigh\nlow\n", ""},
		{"lookup --merge=unique order --json", 0, `["home","high","low"]` + "\n", ""},
		{"lookup users.al --merge deep --knock-out-prefix -", 0, "b\n", ""},
		{"lookup password", 0, "hunter2\n", ""},
		{"lookup nope --default=", 0, "\n", ""},
		{"lookup nope", 1, "", `no value for the key "nope" on web1`},
		{"lookup a..b", 1, "", "malformed key"},
		{"lookup a b", 2, "", "needs one KEY"},
		{"lookup a --merge wide", 2, "", "unknown merge strategy"},
		{"lookup a --sort-merged-arrays", 2, "", "need --merge deep"},
		{"lookup order --explain", 0, "Searching for \"order\", merge first\n  global layer, home/hiera.yaml\n    level \"Common\"\n" +
			"      home/data/common.yaml:1: found \"home\"\nResult, from home/data/common.yaml:1:\nhome\n", ""},
		{"call app::say --json -h", 0, "<--json><-h>", ""},
		{"call broken", 1, "", "function broken (low/functions/broken) failed: exit status 3"},
		{"call", 2, "", "usage: cdist call"},
		{"render t", 0, "Debian home,high,low <1>", ""},
		{"render bad", 1, "", `bad:2: no value for the key "absent"`},
		{"render gone", 1, "", "cannot read the template"},
	} {
		var stdout, stderr strings.Builder
		status := service.Command(t.Context(), scope, strings.Fields(c.line), &stdout, &stderr)
		out, message := strings.ReplaceAll(stdout.String(), scope.Dir, ""), strings.ReplaceAll(stderr.String(), scope.Dir, "")
		if status != c.status || out != c.stdout || !strings.Contains(message, c.stderr) || (message == "") != (status == 0) {
			t.Errorf("%s: got %d, %q, %q; want %+v", c.line, status, out, message, c)
		}
	}
}

func TestParameter(t *testing.T) {
	service, scope := open(t, layeredSite())
	for name, want := range map[string]string{
		"port": "81 high/data/eu.yaml:2", "mode": "0644 low/types/__app/data/common.yaml:2", "reset": "", "nope": "",
	} {
		v, origin, found, err := service.Parameter(t.Context(), scope, "__app", name)
		if got := v.Text() + " " + strings.TrimPrefix(origin, scope.Dir); err != nil || found != (want != "") || found && got != want {
			t.Errorf("%s: got %q, %v, %v; want %q", name, got, found, err, want)
		}
	}
}

func TestTemplateSeesParametersAndItsNewContent(t *testing.T) {
	service, scope := open(t, nil)
	scope.Type, scope.Parameters = "__app", cconfig.Parameters{"flag": {}, "one": {"a"}, "many": {"b", "c"}}
	for text, want := range map[string]string{
		`{{ param "flag" }}{{ if param "other" }}!{{ end }}`:                              "true",
		`{{ range param "one" }}{{ . }}{{ end }}{{ range param "many" }}{{ . }}{{ end }}`: "abc",
	} {
		if err := os.WriteFile(scope.Dir+"t", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := service.Render(t.Context(), scope, "t"); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestBackendThatLooksItselfUpEnds(t *testing.T) {
	service, scope := open(t, map[string]string{
		"low/hiera.yaml": "version: 5\nhierarchy: [{name: f, data_hash: f}]", "low/functions/f": "",
	})
	scope.Exec = func(ctx context.Context, _ string, _ []string, _ []byte, depth int) ([]byte, error) {
		inner := scope
		inner.Depth = depth
		service.Command(ctx, inner, []string{"lookup", "k"}, io.Discard, io.Discard)
		return nil, nil
	}
	if _, _, err := service.Lookup(t.Context(), scope, "k"); err == nil || !strings.Contains(err.Error(), "runaway recursion") {
		t.Errorf("got %v", err)
	}
}

const benchmarkKeys = 1000

func benchmarkSite() map[string]string {
	var common strings.Builder
	for i := range benchmarkKeys {
		fmt.Fprintf(&common, "app::key%d: \"value for %%{facts.os.family}\"\n", i)
	}
	return map[string]string{
		"low/hiera.yaml":       "version: 5\nhierarchy: [{name: all, paths: ['%{trusted.certname}.yaml', '%{os.family}.yaml', common.yaml]}]",
		"low/data/Debian.yaml": "lookup_options: {'^other': {merge: deep}}", "low/data/common.yaml": common.String(),
	}
}

// Each round is a new host, so that no result is remembered.
func Benchmark1000Lookups(b *testing.B) {
	service, scope := open(b, benchmarkSite())
	for round := 0; b.Loop(); round++ {
		scope.Host = fmt.Sprint("host", round)
		for i := range benchmarkKeys {
			if status := service.Command(b.Context(), scope, []string{"lookup", fmt.Sprint("app::key", i)}, io.Discard, os.Stderr); status != 0 {
				b.Fatal(status)
			}
		}
	}
}

func BenchmarkOmittedParameter(b *testing.B) {
	for name, files := range map[string]map[string]string{"without data": nil, "with data": benchmarkSite()} {
		b.Run(name, func(b *testing.B) {
			service, scope := open(b, files)
			b.ReportAllocs()
			for b.Loop() {
				if _, _, found, err := service.Parameter(b.Context(), scope, "__file", "owner"); found || err != nil {
					b.Fatal(found, err)
				}
			}
		})
	}
}
