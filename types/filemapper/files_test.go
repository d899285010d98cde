package filemapper

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/types/filemapper/internal/format"
)

// memoryFiles is a target that consists of the given contents by path.
type memoryFiles struct {
	mapper   Mapper
	contents map[string]string
}

func (m memoryFiles) Glob(pattern string) ([]string, error) {
	return format.Filter(slices.Sorted(maps.Keys(m.contents)), func(name string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	}), nil
}

func (m memoryFiles) Open(name string) (Document, error) {
	return m.mapper.ParseFile(name, []byte(m.contents[name]))
}

func (m memoryFiles) Exists(name string) (bool, error) {
	return slices.ContainsFunc(slices.Collect(maps.Keys(m.contents)), func(file string) bool { return strings.HasPrefix(file+"/", name+"/") }), nil
}

// apply does what the engine does with one wish, and gives the files that changed.
func (m memoryFiles) apply(w Wish) (map[string]string, error) {
	home, err := m.mapper.SelectFile(w, m)
	if err != nil {
		return nil, err
	}
	others, err := m.mapper.TargetFiles(w, m)
	if err != nil {
		return nil, err
	}
	changed := map[string]string{}
	for _, name := range append([]string{home}, format.Filter(others, func(name string) bool { return name != home })...) {
		doc, err := m.Open(name)
		if err != nil {
			return nil, err
		}
		change, err := doc.Apply(w)
		if err != nil {
			return nil, err
		}
		if content, _ := m.mapper.FormatFile(doc); change.Action != None {
			changed[name], m.contents[name] = string(content), string(content)
		}
		w.Absent = true
	}
	return changed, nil
}

// treeExample is one wish on several files, given as pairs of path and content.
type treeExample struct {
	name            string
	before, changed []string
	wish            Wish
	refused         string
}

func pairs(list []string) map[string]string {
	byName := map[string]string{}
	for pair := range slices.Chunk(list, 2) {
		byName[pair[0]] = pair[1]
	}
	return byName
}

func runTreeExamples(t *testing.T, use string, examples []treeExample) {
	t.Helper()
	mapper := openUse(t, use)
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			files := memoryFiles{mapper, pairs(e.before)}
			changed, err := files.apply(e.wish)
			if e.refused != "" {
				wantError(t, err, e.refused)
				return
			}
			if err != nil || !maps.Equal(changed, pairs(e.changed)) {
				t.Fatalf("got %q, %v\nwant %q", changed, err, pairs(e.changed))
			}
			if again, err := files.apply(e.wish); err != nil || len(again) > 0 {
				t.Errorf("a second run gives %q, %v", again, err)
			}
		})
	}
}

// programReads applies wishes, and gives what a shell command says of the result, which is $1.
func programReads(t *testing.T, use, before, command string, wishes ...Wish) string {
	t.Helper()
	after, _, err := applyAll(openUse(t, use), before, wishes...)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(file, []byte(after), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := exec.CommandContext(t.Context(), "sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin\n"+command, "sh", file).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s\non %q", err, output, after)
	}
	return string(output)
}

func wantLines(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, line := range wanted {
		if !strings.Contains("\n"+output, "\n"+line+"\n") {
			t.Errorf("no line %q in\n%s", line, output)
		}
	}
}
