package filemapper

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	petParse  = `awk -F: -v kept="$__mapper_state/comments" 'BEGIN {printf "" >kept} /^#/ {print >kept; next} {print "id=" $1 "\ncolor=" $2 "\n"}'`
	petFormat = `cat "$__mapper_state/comments"; awk -F= '$1=="id" {id=$2} $1=="color" {print id ":" $2}'`
)

// openDir opens a mapper directory with real scripts, and notes each one run.
func openDir(t *testing.T, entries ...string) (mapper Mapper, ran *[]string) {
	t.Helper()
	ran = new([]string)
	run := func(path string, args, env []string, stdin []byte, w *Wish) ([]byte, error) {
		*ran = append(*ran, filepath.Base(path))
		command := exec.Command("/bin/sh", append([]string{"-e", path}, args...)...)
		command.Stdin, command.Env = bytes.NewReader(stdin), append(os.Environ(), env...)
		if w != nil {
			command.Env = append(command.Env, "__object_id="+w.ID)
		}
		return command.Output()
	}
	mapper, err := Open(Setup{Dir: mapperDir(t, entries...), StateDir: filepath.Join(t.TempDir(), "state"), Run: run, Properties: []string{"color"}})
	if err != nil {
		t.Fatal(err)
	}
	return mapper, ran
}

func TestScriptsEditAFile(t *testing.T) {
	mapper, ran := openDir(t, "parse", petParse, "format", petFormat)
	const before = "# zoo\ndumbo:grey\nhathi:grey\n"
	after, messages, err := applyAll(mapper, before, wish("dumbo", "color=red"), wish("babar", "color=white"), absent(wish("hathi")))
	if after != "# zoo\ndumbo:red\nbabar:white\n" || fmt.Sprint(messages) != "[updated added removed]" {
		t.Fatalf("got %q, %q, %v", after, messages, err)
	}
	doc, _ := mapper.ParseFile(testPath, []byte(before))
	entries, _ := doc.Entries(nil)
	if len(entries) != 2 || entries[0].Properties.Get("color") != "grey" {
		t.Errorf("an edit leaked into the next document: %q", entries)
	}
	if change, _ := doc.Check(wishOf(entries[0].ID, entries[0].Properties)); change.Action != None {
		t.Errorf("an entry would change %v", change)
	}
	if !slices.Equal(*ran, []string{"parse", "format"}) {
		t.Errorf("ran %q", *ran)
	}
}

func TestEachContentHasItsOwnState(t *testing.T) {
	mapper, _ := openDir(t, "parse", petParse, "format", petFormat)
	first, _ := mapper.ParseFile(testPath, []byte("# one\n"))
	if _, err := mapper.ParseFile(testPath, []byte("# two\n")); err != nil {
		t.Fatal(err)
	}
	if content, err := mapper.FormatFile(first); string(content) != "# one\n" {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestMalformedRecordsNameTheScript(t *testing.T) {
	mapper, _ := openDir(t, "parse", "echo color=red", "format", "")
	_, err := mapper.ParseFile(testPath, nil)
	wantError(t, err, "/parse printed a malformed record: line 1")
}

func TestFilesOfAnObject(t *testing.T) {
	for _, c := range []struct {
		name    string
		entries []string
		file    string
		// want is the target files and the selected file, or a part of the error.
		want string
		runs int
	}{
		{"default", []string{"use", "hosts\nfile=/a\nalso=/d/*\n"}, "", "[/a /d/*] /a", 0},
		{"parameter", []string{"use", "hosts\nfile=/a\n"}, "/p", "[/p] /p", 0},
		{"id", []string{"use", "line"}, "", "[/two] /two", 0},
		{"none", []string{"use", "hosts"}, "", "name one with --file", 0},
		{"once per type", []string{"use", "hosts", "target-files", "echo /t"}, "", "[/t] /t", 1},
		{"parameter beats script", []string{"use", "hosts", "target-files", "echo /t"}, "/p", "[/p] /p", 0},
		{"once per object", []string{"use", "hosts", "target-files", "echo '/d/*'", "select-file", `echo "/d/$__object_id"`}, "", "[/d/*] /d/two", 3},
		{"selection alone", []string{"use", "hosts", "select-file", "echo /s"}, "", "[/s] /s", 1},
		{"no selection", []string{"use", "hosts", "target-files", "echo '/d/*'"}, "", "add a script select-file", 1},
		{"relative", []string{"use", "hosts", "target-files", "echo t"}, "", "must print absolute paths", 1},
		{"silent", []string{"use", "hosts", "target-files", ":"}, "", "printed no path", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			mapper, ran := openDir(t, c.entries...)
			var got string
			for _, id := range []string{"one", "two", "two"} {
				w := wish(id)
				if c.file != "" {
					w = wish(id, "file="+c.file)
				}
				targets, err := mapper.TargetFiles(w, nil)
				selected := ""
				if err == nil {
					selected, err = mapper.SelectFile(w, nil)
				}
				if got = fmt.Sprintf("%v %s", targets, selected); err != nil {
					got = err.Error()
					break
				}
			}
			if !strings.HasSuffix(got, c.want) && (got[0] == '[' || !strings.Contains(got, c.want)) || len(*ran) != c.runs {
				t.Errorf("got %q after %q, want %q after %d scripts", got, *ran, c.want, c.runs)
			}
		})
	}
}

func TestHandling(t *testing.T) {
	mapper, _ := openDir(t, "use", "line\nmode=0640\nvalidate=check %s", "pre-flush", "lock\r\n", "post-flush", "unlock", "unlink-empty", "")
	want := Handling{PreFlush: "lock\n", PostFlush: "unlock\n", Validate: "check %s", UnlinkEmpty: true, NewMode: 0o640}
	if got := mapper.Handling(testPath); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestBadMapperDirectories(t *testing.T) {
	for want, entries := range map[string][]string{
		"has no script format":            {"parse", ""},
		"use: the file is empty":          {"use", "# nothing\n"},
		"use:1: there is no built-in":     {"use", "tabel"},
		"would ignore the script parse":   {"use", "line", "parse", ""},
		"use:2: the format line has no":   {"use", "line\ncolumns=a"},
		`use:2: "file" is not an option`:  {"use", "line\nfile"},
		"use:3: the option file is given": {"use", "line\nfile=/a\nfile=/b"},
		"use:2: file=a must be":           {"use", "line\nfile=a"},
		"give a pattern as also=":         {"use", "line\nfile=/*"},
		"use:2: the mode":                 {"use", "line\nmode=rw"},
		"use:2: the command has no %s":    {"use", "line\nvalidate=true"},
		"use:1: a table needs":            {"use", "table"},
		"use:3: the key must be":          {"use", "table\ncolumns=a b\nkey=c"},
		"the name state is taken":         {"use", "table\ncolumns=a state"},
		"a number from 1 to 2":            {"use", "table\ncolumns=a b\nminimum=3"},
	} {
		_, err := Open(Setup{Dir: mapperDir(t, entries...)})
		wantError(t, err, want)
	}
}
