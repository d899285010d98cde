package model

import (
	"fmt"
	"slices"
	"strings"
)

func (o *object) typeName() string {
	if o.file {
		return "__file"
	}
	name := "__t"
	for i, has := range []bool{o.explores, o.composite, o.local, o.refreshes} {
		if has {
			name += []string{"_explorer", "_manifest", "_local", "_refresh"}[i]
		}
	}
	return name
}

func (o *object) name() string {
	if o.file {
		return "__file$WORK/marks/" + o.id
	}
	return o.typeName() + "/" + o.id
}

// calls is the manifest of a declarer. All calls for one object are alike.
func (g *graph) calls(declarer *object) string {
	var text strings.Builder
	for _, o := range g.objects {
		if !slices.Contains(o.declarers, declarer) {
			continue
		}
		var required []string
		call := o.typeName() + " " + strings.TrimPrefix(o.name(), o.typeName())
		for _, e := range g.edges {
			switch {
			case e.to == o && e.kind == require:
				required = append(required, e.from.name())
			case e.to == o && e.kind == subscribe:
				call += " --subscribe " + e.from.name()
			case e.from == o && e.kind == notify:
				call += " --notify " + e.to.name()
			case e.from == o && e.kind == requiredBy:
				call += " --required-by " + e.to.name()
			}
		}
		if o.tagged {
			call += " --tag some"
		}
		if required != nil {
			call = fmt.Sprintf("require=%q %s", strings.Join(required, " "), call)
		}
		fmt.Fprintf(&text, "\t%s\n", call)
	}
	return text.String()
}

// logged prints code that logs an event with the marks that exist by then. The
// code fails instead while the object is broken.
func logged(event, then string) string {
	return `cat <<END
[ ! -e $WORK/broken/$__object_id ] || exit 1
cd $WORK/marks
echo ` + event + ` $__object_id * >>../log
` + then + "\nEND\n"
}

// files gives the site's files by path.
func (g *graph) files() map[string]string {
	files := map[string]string{
		"manifest/init":                g.calls(nil),
		"type/__unripe/gencode-remote": logged("unripe", ""),
	}
	for _, o := range g.objects {
		if o.file {
			continue
		}
		dir := "type/" + o.typeName() + "/"
		gencode := "[ ! -e $WORK/marks/$__object_id ] || exit 0\n"
		if o.explores {
			gencode += `[ ! -s $__object/explorer/lacking ] || echo "echo unripe $__object_id >>$WORK/log"` + "\n"
			files[dir+"explorer/lacking"] += g.explorerCase(o)
		}
		gencode += logged("code", ": >$__object_id")
		if o.local {
			files[dir+"gencode-local"] = gencode
		} else {
			files[dir+"gencode-remote"] = gencode
		}
		if o.refreshes {
			files[dir+"gencode-refresh"] = logged("refresh", "")
		}
		if o.composite {
			files[dir+"manifest"] += fmt.Sprintf("if [ $__object_id = %s ]; then\n"+
				"\t[ ! -s $__object/explorer/lacking ] || __unripe $__object_id\n%sfi\n", o.id, g.calls(o))
		}
	}
	return files
}

// explorerCase prints the marks that are promised to the object and missing.
func (g *graph) explorerCase(o *object) string {
	var ids []string
	for before := range g.beforeStart(o) {
		ids = append(ids, before.id)
	}
	slices.Sort(ids)
	complaint := "echo $id"
	if o.fragile && !g.selective {
		complaint = "exit 1"
	}
	return fmt.Sprintf("[ $__object_id != %s ] || for id in %s; do [ -e $WORK/marks/$id ] || %s; done\n", o.id, strings.Join(ids, " "), complaint)
}
