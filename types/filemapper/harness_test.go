package filemapper

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/cconfig"
)

const testPath = "/etc/f"

// mapperDir writes a mapper directory from pairs of name and content.
func mapperDir(t testing.TB, entries ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(entries, 2) {
		if err := os.WriteFile(filepath.Join(dir, pair[0]), []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// openUse opens the mapper that a mapper/use with this text describes.
func openUse(t testing.TB, use string) Mapper {
	t.Helper()
	mapper, err := Open(Setup{Dir: mapperDir(t, "use", use), Fact: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatal(err)
	}
	return mapper
}

// wish builds a wish from an id and parameters written as name=value, or as a
// bare name for a flag.
func wish(id string, parameters ...string) Wish {
	p := cconfig.Parameters{}
	for _, parameter := range parameters {
		if name, value, found := strings.Cut(parameter, "="); found {
			p[name] = append(p[name], value)
		} else {
			p[name] = nil
		}
	}
	return wishOf(id, p)
}

func wishOf(id string, p cconfig.Parameters) Wish {
	properties := cconfig.Parameters{}
	for name, values := range p {
		if name != "state" && name != "file" {
			properties[name] = values
		}
	}
	return Wish{ID: id, Name: cconfig.Name{Type: "__test", ID: id}, Absent: p.Get("state") == "absent", Parameters: p, Properties: properties}
}

func absent(w Wish) Wish {
	w.Absent = true
	return w
}

// applyAll does what the engine does with one file.
func applyAll(mapper Mapper, content string, wishes ...Wish) (after string, messages []string, err error) {
	for _, w := range wishes {
		if _, err := mapper.Claim(w); err != nil {
			return "", nil, err
		}
	}
	doc, err := mapper.ParseFile(testPath, []byte(content))
	if err != nil {
		return "", nil, err
	}
	for _, w := range wishes {
		change, err := doc.Apply(w)
		if err != nil {
			return "", nil, err
		}
		messages = append(messages, change.Messages...)
	}
	formatted, err := mapper.FormatFile(doc)
	return string(formatted), messages, err
}

// example is one edit with its expected result.
type example struct {
	name   string
	before string
	wish   Wish
	// then holds further wishes for the same document.
	then []Wish
	// after is the new content, or unchanged.
	after string
	// says holds the expected messages, separated by spaces, if they matter.
	says string
	// refused is a part of the expected error.
	refused string
}

// unchanged stands for an example's content before the edit.
const unchanged = "\x00unchanged"

// runExamples checks each example, and that a second run finds nothing to do.
func runExamples(t *testing.T, use string, examples []example) {
	t.Helper()
	mapper := openUse(t, use)
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			wishes := append([]Wish{e.wish}, e.then...)
			after, messages, err := applyAll(mapper, e.before, wishes...)
			if e.refused != "" {
				wantError(t, err, e.refused)
				return
			}
			if e.after == unchanged {
				e.after = e.before
			}
			if err != nil || after != e.after {
				t.Fatalf("got %q, %v\nwant %q", after, err, e.after)
			}
			if says := strings.Join(messages, " "); says != e.says && (e.says != "" || after == e.before) {
				t.Errorf("messages %q, want %q", says, e.says)
			}
			if again, messages, err := applyAll(mapper, after, wishes...); err != nil || again != after || len(messages) > 0 {
				t.Errorf("a second run gives %q, %q, %v", again, messages, err)
			}
		})
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}
