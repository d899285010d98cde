package compat

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"cdist/internal/e2e"
)

// facts is what a run left behind, by names such as "status", "messages/__file/etc/motd",
// "object/__file/etc/motd:parameter/mode" and "t/file".
type facts map[string]string

const missing = "(missing)"

func (f facts) get(name string) string {
	if value, ok := f[name]; ok {
		return value
	}
	return missing
}

// differing lists the names of the facts on which the two disagree.
func differing(a, b facts) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return a.get(name) == b.get(name) })
}

func describeDifference(name string, oracle, ours facts) string {
	return name + " differs:\n" + udiff.Unified("cdist 7", "ours", oracle.get(name)+"\n", ours.get(name)+"\n")
}

// matches reports whether a name fits a pattern, in which * is any text.
func matches(pattern, name string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
}

var (
	// The oracle's __file puts a process id after the marker.
	markerPattern = regexp.MustCompile(`\.cdist-(object|[a-z0-9_]{8})\b(\.[0-9]+)?`)
	// The oracle works in OUT/HASH/data, and we in OUT/run/HOST.
	globalPattern   = regexp.MustCompile(`[^\s'"=:]*/out/([0-9a-f]{32}/data|run/` + targetName + `)`)
	dryRunPattern   = regexp.MustCompile(`/dry-run\.[0-9]+`)
	diffTimePattern = regexp.MustCompile(`(?m)\t[0-9-]{10} [0-9:.]{18} [+-][0-9]{4}$`)
	execPattern     = regexp.MustCompile(remoteExecPath + `|ssh -o User=.*?ControlPersist=\w+|[^\s'"=]*/cdist-remote-exec\b`)
	copyPattern     = regexp.MustCompile(remoteCopyPath + `|scp -o User=.*?ControlPersist=\w+|[^\s'"=]*/cdist-remote-copy\b`)
)

// normalise replaces what is each program's own choice with the variable that holds it.
func normalise(text string) string {
	text = markerPattern.ReplaceAllLiteralString(text, "$marker")
	text = globalPattern.ReplaceAllLiteralString(text, "$__global")
	text = dryRunPattern.ReplaceAllLiteralString(text, "")
	text = diffTimePattern.ReplaceAllLiteralString(text, "")
	text = execPattern.ReplaceAllLiteralString(text, "$__remote_exec")
	return copyPattern.ReplaceAllLiteralString(text, "$__remote_copy")
}

// readRun reads the tree of a run that had dir/out as its -o and dir/home as its
// home, and then removes it.
func (s site) readRun(t *testing.T, dir string) facts {
	t.Helper()
	dir = s.ControllerRoot + dir
	global, objects := dir+"/out/run/"+targetName, dir+"/out/cconfig/"+targetName
	// The oracle moves its tree to the cache if it succeeds.
	for _, pattern := range []string{"/out/*/data", "/home/.cdist/cache/*"} {
		if found, _ := filepath.Glob(dir + pattern + "/object_marker"); len(found) > 0 {
			global = filepath.Dir(found[0])
			objects = global + "/object"
		}
	}
	found := readObjects(t, objects)
	// Messages are grouped by sender, since the order of unrelated objects is,
	// for the oracle, that of a directory listing.
	messages, _ := os.ReadFile(global + "/messages") // a run may end before it makes the file
	for line := range strings.Lines(normalise(string(messages))) {
		sender, text, _ := strings.Cut(line, ":")
		found["messages/"+sender] += text
	}
	e2e.Must(t, os.RemoveAll(dir+"/out"))
	e2e.Must(t, os.RemoveAll(dir+"/home/.cdist/cache"))
	return found
}

func readObjects(t *testing.T, root string) facts {
	t.Helper()
	found := facts{}
	if _, err := os.Stat(root); err != nil {
		return found
	}
	e2e.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		object, file, inObject := strings.Cut(normalise(strings.TrimPrefix(path, root)), "/$marker/")
		content, err := os.ReadFile(path)
		isStream := strings.HasPrefix(file, "stdout/") || strings.HasPrefix(file, "stderr/")
		if inObject && !strings.HasPrefix(file, "meta/") && (len(content) > 0 || !isStream) {
			found["object"+object+":"+file] = normalise(string(content))
		}
		// Several declarers add to these in the order of unrelated objects.
		if name := "object" + object + ":" + file; file == "parents" || file == "source" {
			found[name] = strings.Join(slices.Sorted(strings.Lines(found[name])), "")
		}
		return err
	}))
	return found
}
