package expand

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/types"
)

// applyHandler gives an object the values that its conflict handler merges.
func (e *Expander) applyHandler(o *catalog.Object) error {
	contributions := o.Contributions()
	values, err := e.merge(o, contributions)
	if err != nil {
		return err
	}
	o.Merged = make([]cconfig.Declaration, len(contributions))
	for i, d := range contributions {
		o.Merged[i] = *d
	}
	if !e.catalog.SettledBut(o) {
		e.mergedEarly = append(e.mergedEarly, o)
	}
	// The values may name the object's own stdin by its path.
	return cmp.Or(e.catalog.SetValues(o, values, e.host.Secrets.Marked(o.Name) || e.host.Secrets.In(values)), o.Dir.Flush())
}

// ConfirmMerges ends a run. An object that had to be merged from what manifests
// declared ahead of their turn must still have the same contributions.
func (e *Expander) ConfirmMerges() error {
	for _, o := range e.mergedEarly {
		if o.State() != catalog.Generated || o.Pending {
			continue
		}
		same := len(o.Contributions()) == len(o.Merged)
		if same && o.Handler() == "concat" {
			values, err := e.merge(o, o.Contributions())
			same = err != nil || values.Stdin.Equal(o.Stdin)
		}
		if !same {
			return o.Errored("conflicthandler", catalog.TooLate(o))
		}
	}
	return nil
}

func (e *Expander) merge(o *catalog.Object, contributions []*cconfig.Declaration) (cconfig.Values, error) {
	switch script, err := e.host.Library.Handler(o.Type, o.Handler()); {
	case err != nil:
		return cconfig.Values{}, err
	case script != "":
		return e.runHandler(o, script, contributions)
	case o.Handler() == "concat":
		return e.concat(o, contributions)
	case o.Handler() == "merge":
		return o.Union(contributions, true)
	}
	return contributions[0].Values(), nil
}

// fragmentRoles leaves out a parameter that only its name makes content, if all
// declarations give it the same value: then it describes the object.
func fragmentRoles(kind *types.Type, contributions []*cconfig.Declaration) types.Roles {
	roles, marked := kind.FragmentRoles(), kind.Roles()
	for _, name := range []*string{&roles.Content, &roles.ContentFile, &roles.Template} {
		value := contributions[0].Given.Get(*name)
		if marked.Content+marked.ContentFile+marked.Template == "" && value != "" && value != "-" &&
			!slices.ContainsFunc(contributions, func(d *cconfig.Declaration) bool { return d.Given.Get(*name) != value }) {
			*name = ""
		}
	}
	return roles
}

// concat joins the declarations' contents.
func (e *Expander) concat(o *catalog.Object, contributions []*cconfig.Declaration) (cconfig.Values, error) {
	roles := fragmentRoles(o.Type, contributions)
	values, err := o.Union(contributions, false, roles.Content, roles.ContentFile, roles.Template, roles.Decrypt)
	if err != nil {
		return values, err
	}
	fragments := make([]cconfig.Fragment, len(contributions))
	for i, d := range contributions {
		own := d.Values()
		fragments[i].Declaration = d
		asker := e.catalog.Asker(d, &plan.Object{Name: d.Name, Type: o.Type, Parameters: own.Parameters})
		if fragments[i].Content, err = e.host.Data.Content(o.Name, own, roles, asker); err != nil {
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
	case uses(roles.ContentFile, "-"):
		values.Parameters[roles.ContentFile] = []string{"-"}
	case uses(roles.ContentFile, "") || uses(roles.Template, "") && roles.ContentFile != "":
		values.Parameters[roles.ContentFile] = []string{o.Dir.Path("stdin")}
	case uses(roles.Content, "-"):
		values.Parameters[roles.Content] = []string{"-"}
	case uses(roles.Content, ""):
		values.Parameters[roles.Content] = []string{strings.TrimSuffix(string(content), "\n")}
	}
	return values, nil
}

// runHandler calls a conflicthandler/NAME with OUT IN..., all of them
// object directories. OUT starts with an empty parameter/.
func (e *Expander) runHandler(o *catalog.Object, script string, contributions []*cconfig.Declaration) (cconfig.Values, error) {
	root, err := os.MkdirTemp(e.host.Dir.Scratch, "handler")
	if err != nil {
		return cconfig.Values{}, err
	}
	out := cconfig.Dir(root + "/out")
	args, errs := []string{string(out)}, []error{out.Create(o.Schema, cconfig.Values{})}
	for i, d := range contributions {
		in := cconfig.Dir(root + "/" + strconv.Itoa(i+1))
		args, errs = append(args, string(in)), append(errs, in.Create(o.Schema, d.Values()), in.Note(d, true))
	}
	if err := errors.Join(errs...); err != nil {
		return cconfig.Values{}, err
	}
	if _, err := e.host.Scripts.RunHook(o.View, script, args...); err != nil {
		return cconfig.Values{}, err
	}
	values, err := out.Read(o.Schema)
	if err != nil {
		return values, err
	}
	return values, e.checkHandled(o, script, values.Parameters, contributions)
}

// checkHandled treats the values that a handler has made up like a call's.
func (e *Expander) checkHandled(o *catalog.Object, script string, parameters cconfig.Parameters, contributions []*cconfig.Declaration) error {
	fresh := cconfig.Parameters{}
	for name, values := range parameters {
		attribute := o.Type.Attribute(name)
		switch {
		case attribute == nil:
			return &report.Failure{Position: script, Message: fmt.Sprintf("the handler wrote parameter/%s, which %s does not take", name, o.Type.Name)}
		case attribute.Kind == types.KindFlag:
			parameters[name] = []string{}
		case !slices.ContainsFunc(contributions, func(d *cconfig.Declaration) bool { return slices.Equal(d.Values().Parameters[name], values) }):
			fresh[name] = values
		}
	}
	fresh, err := o.Type.Normalize(fresh, e.host.Data.Evaluator(e.host.Ctx, o.View))
	maps.Copy(parameters, fresh)
	if err == nil {
		fresh, err = o.Type.Defaults(o.Name.ID, parameters, e.host.Data.Evaluator(e.host.Ctx, o.View))
		maps.Copy(parameters, fresh)
	}
	if err != nil {
		return &report.Failure{Position: script, Message: err.Error()}
	}
	return nil
}
