package typetest

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"cdist/conf"
	"cdist/internal/plan"
)

// fence keeps the types that the author has not written from changing this machine.
// It guards against a slip, and is no sandbox: the author's own code is free.
type fence struct {
	site          *conf.Site
	caseDir, root string
	// refusal is the first one. It is kept since a dry run may excuse an error.
	refusal error
}

func (f *fence) permit(object *plan.Object, paths []string) error {
	var deed string
	if i := slices.IndexFunc(paths, f.isOutside); i >= 0 {
		deed = "change " + paths[i] + ", which is outside " + rootWord
	} else if paths == nil && !f.trustsCode(object) {
		deed = "run code that may change this machine outside " + rootWord
	} else {
		return nil
	}
	if f.refusal == nil {
		f.refusal = fmt.Errorf("refused: %s would %s\nput %s before the path, or give the case an empty file needs-host and run it with --host", object.Name, deed, rootWord)
	}
	return f.refusal
}

func (f *fence) isOutside(name string) bool {
	return !strings.HasPrefix(path.Clean(name)+"/", f.root+"/")
}

// trustsCode holds for the author's types, for those that only run the caller's
// command, and for a type of scripts that is given paths under the root alone.
func (f *fence) trustsCode(object *plan.Object) bool {
	kind := object.Type
	if isOwn(f.site, kind.Dir) || strings.HasPrefix(kind.Dir, f.caseDir+"/") || kind.Name == "__exec" || kind.Name == "__check_messages" {
		return true
	}
	values := slices.Concat(slices.Collect(maps.Values(object.Parameters))...)
	return !kind.HasRecords() && !f.isOutside("/"+object.Name.ID) &&
		!slices.ContainsFunc(values, func(value string) bool { return path.IsAbs(value) && f.isOutside(value) })
}
