package stages

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/types"
)

// applyHandler gives an object the values that its conflict handler merges.
func (r *run) applyHandler(n *node) (err error) {
	if err := r.checkWholeTree(n); err != nil {
		return err
	}
	contributions := n.Contributions()
	var values cconfig.Values
	script, custom := r.conf.Entries("conflicthandler")[n.Handler()]
	switch {
	case custom:
		values, err = r.runHandler(n, script, contributions)
	case n.Handler() == "concat":
		values, err = r.concat(n, contributions)
	case n.Handler() == "merge":
		values, err = n.Union(contributions, true)
	default:
		values = contributions[0].Values()
	}
	if err != nil {
		return err
	}
	n.merged = make([]cconfig.Declaration, len(contributions))
	for i, d := range contributions {
		n.merged[i] = *d
	}
	return r.setValues(n, values, false)
}

func (r *run) checkHandler(name string) error {
	if name == "" {
		return nil
	}
	known := append(slices.Sorted(maps.Keys(r.conf.Entries("conflicthandler"))), "concat", "merge", "ignore")
	if !slices.Contains(known, name) {
		return &report.Failure{
			Message: fmt.Sprintf("there is no conflict handler %q", name),
			Hint:    "use one of " + strings.Join(known, ", ") + ", or add conflicthandler/" + name + " to the site",
		}
	}
	return nil
}

// redeclareMerged takes a declaration that comes after the handler has run.
func (r *run) redeclareMerged(n *node, d *cconfig.Declaration) error {
	repeated := slices.ContainsFunc(n.merged, func(merged cconfig.Declaration) bool { return d.Same(&merged) })
	switch {
	case repeated:
		n.Declarations = append(n.Declarations, d)
		return nil
	case n.begun():
		return &report.Failure{
			Message: fmt.Sprintf("this declaration comes too late for --conflicthandler %s: the object had to be generated first, "+
				"and merged content is never written in part", n.merged[0].Meta.ConflictHandler),
			Hint: "the object that declares this one must not require it, directly or not",
		}
	}
	n.merged = nil
	r.retract(n)
	if err := r.revoke(n); err != nil {
		return err
	}
	return r.redeclare(n, d)
}

// concat joins what the declarations give as --source, --template, --text or stdin.
func (r *run) concat(n *node, contributions []*cconfig.Declaration) (cconfig.Values, error) {
	values, err := n.Union(contributions, false, "source", "template", "text")
	if err != nil {
		return values, err
	}
	fragments := make([]cconfig.Fragment, len(contributions))
	for i, d := range contributions {
		fragments[i].Declaration = d
		if fragments[i].Content, err = r.contentOf(d, n.kind); err != nil {
			return values, &report.Failure{Position: d.Position.String(), Message: err.Error()}
		}
	}
	content := cconfig.Concat(fragments)
	values.Stdin = cconfig.NewContent(content)
	uses := func(name, value string) bool {
		return slices.ContainsFunc(contributions, func(d *cconfig.Declaration) bool {
			return d.Given.Has(name) && (value == "" || d.Given.Get(name) == value)
		})
	}
	// The type is handed the content in a form that one of its callers has used.
	switch {
	case uses("source", "-"):
		values.Parameters["source"] = []string{"-"}
	case uses("source", "") || uses("template", ""):
		values.Parameters["source"] = []string{n.dir.Path("stdin")}
	case uses("text", "-"):
		values.Parameters["text"] = []string{"-"}
	case uses("text", ""):
		values.Parameters["text"] = []string{strings.TrimSuffix(string(content), "\n")}
	}
	return values, nil
}

func (r *run) contentOf(d *cconfig.Declaration, kind *types.Type) ([]byte, error) {
	parameters := d.Values().Parameters
	source, text := parameters.Get("source"), parameters.Get("text")
	switch object := (&plan.Object{Name: d.Name, Type: kind, Parameters: parameters}); {
	case hasTemplate(object):
		return r.renderDeclared(d, object)
	case source != "" && source != "-":
		return os.ReadFile(source)
	case text != "" && text != "-":
		return []byte(text), nil
	}
	return d.Stdin.Bytes()
}

// runHandler calls a site's conflicthandler/NAME with OUT IN..., all of them
// object directories. OUT starts with an empty parameter/.
func (r *run) runHandler(n *node, script string, contributions []*cconfig.Declaration) (cconfig.Values, error) {
	root, err := os.MkdirTemp(r.dir.Scratch, "handler")
	if err != nil {
		return cconfig.Values{}, err
	}
	out := cconfig.Dir(root + "/out")
	args, errs := []string{string(out)}, []error{out.Create(n.Schema, cconfig.Values{})}
	for i, d := range contributions {
		in := cconfig.Dir(root + "/" + strconv.Itoa(i+1))
		args, errs = append(args, string(in)), append(errs, in.Create(n.Schema, d.Values()), in.Note(d, true))
	}
	if err := errors.Join(errs...); err != nil {
		return cconfig.Values{}, err
	}
	if _, err := r.runLocal(r.ctx, localScript{Script: localrun.Script{Path: script, Args: args, Env: r.objectEnv(n.view)}, object: n.view}); err != nil {
		return cconfig.Values{}, err
	}
	values, err := out.Read(n.Schema)
	if err != nil {
		return values, err
	}
	return values, r.checkHandled(n, script, values.Parameters, contributions)
}

// checkHandled treats the values that a handler has made up like a call's.
func (r *run) checkHandled(n *node, script string, parameters cconfig.Parameters, contributions []*cconfig.Declaration) error {
	fresh := cconfig.Parameters{}
	for name, values := range parameters {
		attribute := n.kind.Attribute(name)
		switch {
		case attribute == nil:
			return &report.Failure{Position: script, Message: fmt.Sprintf("the handler wrote parameter/%s, which %s does not take", name, n.kind.Name)}
		case attribute.Kind == types.KindFlag:
			parameters[name] = []string{}
		case !slices.ContainsFunc(contributions, func(d *cconfig.Declaration) bool { return slices.Equal(d.Values().Parameters[name], values) }):
			fresh[name] = values
		}
	}
	fresh, err := n.kind.Normalize(fresh, r.evaluator(n.view))
	maps.Copy(parameters, fresh)
	if err == nil {
		fresh, err = n.kind.Defaults(n.Name.ID, parameters, r.evaluator(n.view))
		maps.Copy(parameters, fresh)
	}
	if err != nil {
		return &report.Failure{Position: script, Message: err.Error()}
	}
	return nil
}
