package catalog

import (
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
)

// rewrite makes the directory anew, without anything that scripts put there.
func (o *Object) rewrite() {
	o.Dir.Clear()
	for _, sub := range []string{"parameter", "stdout", "stderr"} {
		o.Dir.Mkdir(sub)
	}
	for name, values := range o.Parameters {
		o.Dir.Write("parameter/"+name, cconfig.EncodeParameter(values, o.Schema.Multiple(name)))
	}
	if o.Stdin != nil && o.Stdin.File() != "" {
		o.Dir.Link("stdin", o.Stdin.File())
	} else if o.Stdin != nil {
		content, _ := o.Stdin.Bytes() // only a file can fail
		o.Dir.Write("stdin", content)
	}
	o.StoreFindings()
	o.storeDeclarations()
}

// storeDeclarations writes anew the files that say who has declared the object, and how.
func (o *Object) storeDeclarations() {
	o.context = ""
	o.Dir.Delete(func(name string) bool {
		return name == "source" || name == "require" || name == "parents" || name == "meta"
	})
	parents := map[*cconfig.Object]bool{}
	for _, d := range o.Declarations {
		o.storeDeclaration(d, !parents[d.Declarer])
		parents[d.Declarer] = true
	}
}

func (o *Object) storeDeclaration(d *cconfig.Declaration, newParent bool) {
	for file, lines := range d.Lists(newParent) {
		o.Dir.Append(file, lines...)
	}
}

// StoreFindings writes them to $__object/explorer.
func (o *Object) StoreFindings() {
	if o.Findings != nil {
		for name, answer := range o.Findings.Answers {
			o.Dir.Write("explorer/"+name, answer)
		}
	}
}

// StoreContext writes the object's path and tags, if they have changed.
func (o *Object) StoreContext() {
	var path strings.Builder
	for _, link := range o.Declarations[0].Path() {
		fmt.Fprintf(&path, "%s %s\n", link.Position, link.Object)
	}
	tags := strings.Join(o.Tags(), "\n") + "\n"
	if o.context != path.String()+tags {
		o.context = path.String() + tags
		o.Dir.Write("meta/path", []byte(path.String()))
		o.Dir.Write("meta/tags", []byte(tags))
	}
}

// StoreChildren writes the lists of what its manifest has declared.
func (o *Object) StoreChildren() {
	for _, child := range o.children {
		o.Dir.Append("children", child.Name.String())
	}
	for _, c := range o.calls {
		if o.Dir.Append("typeorder", c.object.Name.String()); !slices.Contains(c.declaration.Require, o.Name) {
			o.Dir.Append("autorequire", c.object.Name.String())
		}
	}
}

// StoreState says how far the object is: "prepared" or "done".
func (o *Object) StoreState(state string) { o.Dir.Write("state", []byte(state+"\n")) }

// FlushNamed comes before a driver or handler reads the files that the object's values
// name, since those may be another object's. Its declarer's are on the disk already.
func (c *Catalog) FlushNamed(o *Object) error {
	for _, d := range o.Declarations {
		for _, values := range d.Given {
			for _, value := range values {
				if strings.Contains(value, cconfig.Marker) && (d.Declarer == nil || !strings.HasPrefix(value, c.Of(d.Declarer).Dir.Path("files/"))) {
					return c.config.Tree.Flush()
				}
			}
		}
	}
	return nil
}
