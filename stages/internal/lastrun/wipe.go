package lastrun

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
)

// hidesValues also sees a sensitive declaration that came after the object's turn.
func hidesValues(o *catalog.Object, secrets *host.Secrets) bool {
	return o.View.Sensitive || slices.ContainsFunc(o.Declarations, func(d *cconfig.Declaration) bool { return d.Meta.Sensitive }) || secrets.In(o.Values)
}

// wipe leaves of a sensitive object only what says where it came from.
func wipe(o *catalog.Object, allValues bool) {
	kept := []string{"parameter", "meta", "source", "require", "parents", "children", "autorequire", "typeorder", "state"}
	o.Dir.Delete(func(name string) bool { return !slices.Contains(kept, name) })
	for name := range o.Parameters {
		if allValues || o.Schema.Sensitive(name) {
			o.Dir.Write("parameter/"+name, []byte(host.Hidden+"\n"))
		}
	}
}

// maskTree masks the files in which the objects that were not wiped may have repeated
// a secret. One from data may be in any file that a script has written.
func maskTree(h *host.Host, objects []*catalog.Object) (err error) {
	if h.Secrets.Any() {
		err = maskBelow(h, h.Dir.Global)
	}
	for _, o := range objects {
		if h.Secrets.Any() {
			err = cmp.Or(err, maskBelow(h, o.Dir.String()))
		} else if h.Secrets.Masks() && len(o.Steps) > 0 {
			err = cmp.Or(err, rewrite(o.Dir.Path("code-remote"), h.Secrets.Mask), rewrite(o.Dir.Path("code-local"), h.Secrets.Mask))
		}
	}
	return err
}

func maskBelow(h *host.Host, root string) (failure error) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			// A script has closed the directory even to its owner, or removed it.
		case path == h.Dir.Scratch:
			return fs.SkipDir
		case entry.Type().IsRegular() && path != h.Global.Path(indexFile):
			failure = cmp.Or(failure, rewrite(path, func(text string) string {
				if name := entry.Name(); h.Secrets.Holds(text) || name == "code-remote" || name == "code-local" {
					return h.Secrets.Mask(text)
				}
				return text
			}))
		}
		return nil
	})
	return failure
}

// maskMessages leaves of a hidden object's message only the first word, since the
// rest may be an old value.
func maskMessages(h *host.Host, hidden map[string]bool) error {
	if len(hidden) == 0 && !h.Secrets.Masks() {
		return nil
	}
	return rewrite(h.Global.Path("messages"), func(text string) string {
		var masked strings.Builder
		for line := range strings.Lines(text) {
			// A name may hold colons, so any of them may be its end.
			for i := range len(line) {
				if line[i] == ':' && hidden[line[:i]] {
					word, _, hasMore := strings.Cut(line[i+1:], " ")
					if line = line[:i+1] + h.Secrets.MaskOutput(line[:i], word); hasMore {
						line += " " + host.Hidden + "\n"
					}
					break
				}
			}
			masked.WriteString(line)
		}
		return h.Secrets.Mask(masked.String())
	})
}

// rewrite replaces a file if change alters its text. A hard link to it, which a script
// may have made from the site, keeps the old text.
func rewrite(path string, change func(string) string) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 || info.Size() > host.LargestSearched {
		return nil //nolint:nilerr // A file that is not there holds nothing.
	}
	content, err := os.ReadFile(path)
	if text := change(string(content)); err == nil && text != string(content) {
		return cmp.Or(os.Remove(path), os.WriteFile(path, []byte(text), 0o600))
	}
	return nil
}
