package expand

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
	"cdist/types"
)

// incomplete reports whether the object's values need declarations that may still
// come: those for its conflict handler, or the one that an heir overrides.
func (e *Expander) incomplete(o *catalog.Object) bool {
	if o.Handler() != "" {
		return o.Merged == nil
	} else if d := amendsNothing(o); d != nil {
		return e.parentMayDeclare(d)
	}
	declarer := o.Declarations[0].Declarer
	return declarer != nil && declarer.Inherited != nil && o.Type.CheckRequired(o.Parameters) != nil
}

// amendsNothing finds an heir's call with --unset or --append that overrides no other.
func amendsNothing(o *catalog.Object) *cconfig.Declaration {
	for _, d := range o.Declarations {
		// Unset also holds what the given parameters displace by themselves.
		amends := len(d.Meta.Append) > 0 || len(d.Meta.Unset) > 0 && len(d.Meta.Unset) > len(o.Type.Displaced(d.Given))
		if amends && !slices.ContainsFunc(o.Declarations, d.Overrides) {
			return d
		}
	}
	return nil
}

// parentMayDeclare reports whether a manifest whose calls d would override has yet to run.
func (e *Expander) parentMayDeclare(d *cconfig.Declaration) bool {
	return slices.ContainsFunc(e.catalog.Unsettled(), func(o *catalog.Object) bool {
		return o.Name != d.Name && d.Overrides(&cconfig.Declaration{Declarer: o.Object})
	})
}

func (e *Expander) admitAll() error {
	for o := e.catalog.NextUnadmitted(); o != nil; o = e.catalog.NextUnadmitted() {
		if e.incomplete(o) {
			continue
		}
		err := e.admit(o)
		if err == nil {
			continue
		}
		// What is wrong may come from an expansion that will not stand, and a hook may
		// lack a file that earlier code is yet to write.
		if declarer := e.catalog.Of(o.Declarations[0].Declarer); declarer != nil && !declarer.Begun() && e.siteMayChange && hasHooks(o.Type) {
			declarer.Certain = false
		}
		withdrawn, withdrawErr := e.catalog.WithdrawProvisional(o)
		if withdrawErr != nil {
			return withdrawErr
		} else if !withdrawn {
			return &catalog.Rejection{Failure: o.Blame(host.InStage("declare", err))}
		}
		e.catalog.Readmit(o)
	}
	return nil
}

func hasHooks(kind *types.Type) bool {
	return cmp.Or(kind.Validate, kind.AutoRequire, kind.AutoBefore, kind.AutoNotify, kind.AutoSubscribe) != ""
}

// Complete admits, in its turn, an object that waited for more declarations.
func (e *Expander) Complete(o *catalog.Object) error {
	if e.incomplete(o) {
		if err := e.catalog.Schedule.AwaitTree(o); err != nil {
			return o.Errored("conflicthandler", err)
		}
	}
	if o.Handler() != "" {
		if err := e.applyHandler(o); err != nil {
			return o.Errored("conflicthandler", err)
		}
	}
	if err := e.admit(o); err != nil {
		return &catalog.Rejection{Failure: o.Blame(host.InStage("declare", err))}
	}
	return nil
}

// admit checks an object as a whole, and learns its claims and automatic edges.
func (e *Expander) admit(o *catalog.Object) error {
	kind := o.Type
	o.StoreContext()
	if d := amendsNothing(o); d != nil && !e.parentMayDeclare(d) {
		return &report.Failure{
			Position: d.Position.String(), Message: "--unset and --append change what a parent type has declared, but none has declared this object",
			Hint: "check the id; to declare a new object, leave them out",
		}
	}
	if err := cmp.Or(kind.CheckRequired(o.Parameters), e.catalog.FlushNamed(o)); err != nil {
		return err
	}
	if kind.Validate != "" {
		if _, err := e.host.Scripts.RunHook(o.View, kind.Validate); err != nil {
			failure := host.AsFailure(err)
			failure.Position, failure.Message = "", "the object was rejected by "+kind.Validate
			return failure
		}
	}
	var listed [4][]string
	for i, hook := range []string{kind.AutoRequire, kind.AutoBefore, kind.AutoNotify, kind.AutoSubscribe} {
		var err error
		if listed[i], err = e.listNames(o, hook); err != nil {
			return err
		}
	}
	relations, err := e.relate(o)
	if err != nil {
		return err
	}
	relations.After, relations.Before = append(relations.After, listed[0]...), append(relations.Before, listed[1]...)
	e.catalog.Admit(o, relations, listed[2], listed[3])
	if kind.Parent != nil && o.Expands() {
		if err := e.manifests.Parent(o); err != nil {
			return err
		}
	}
	if reason := kind.Purity(slices.Concat(kind.Manifest, kind.GencodeLocal, kind.GencodeRemote, kind.GencodeRefresh, kind.GencodeUndo)...).Reason; reason != "" {
		e.host.Log(report.Debug, o.Name.String()+" has a script that is not proved pure: "+reason)
	}
	if e.mayRunAhead(o) {
		e.candidates = append(e.candidates, o)
	}
	reboots := kind.Roles().Reboot != ""
	if kind.PreRunCheck != "" || relations.Template != "" || relations.Encrypted != "" || reboots {
		e.unchecked = append(e.unchecked, o)
	}
	e.siteMayChange = e.siteMayChange || o.MayWriteLocally()
	e.factsMayChange = e.factsMayChange || reboots
	return nil
}

// relate asks the object's driver and rules what it owns, and refuses a second owner.
func (e *Expander) relate(o *catalog.Object) (relations plan.Relations, err error) {
	if o.Type.Install {
		return relations, nil
	}
	driver := e.host.Drivers.Of(o.Type)
	if driver != nil {
		relations, err = driver.Declare(o.View)
	}
	wants := o.Type.Claims(o.View.Identity, o.Parameters)
	for _, key := range slices.Sorted(maps.Keys(wants)) {
		relations.Claims = append(slices.Clip(relations.Claims), plan.Claim{Key: key, Want: wants[key]})
	}
	err = cmp.Or(err, checkExclusive(o))
	for err == nil {
		rival, conflict := e.catalog.Edges.Rival(o, relations.Claims, host.Hidden)
		if rival == nil {
			return relations, nil
		}
		withdrawn := false
		if !e.catalog.Provisional(o) {
			withdrawn, err = e.catalog.WithdrawProvisional(rival)
		}
		if !withdrawn {
			err = &report.Failure{Message: conflict.Error(), Hint: "one thing has one owner: make the two agree, or remove one"}
		}
	}
	if driver != nil {
		driver.Retract(o.View)
	}
	return relations, err
}

// checkExclusive blames the call that gives both parameters, which may be an heir's.
func checkExclusive(o *catalog.Object) error {
	err := o.Type.CheckExclusive(o.Parameters)
	for _, d := range slices.Backward(o.Declarations) {
		if err != nil && o.Type.CheckExclusive(d.Given) != nil {
			return &report.Failure{Position: d.Position.String(), Message: err.Error()}
		}
	}
	return err
}

// listNames runs a hook that prints the names of objects, if the type has it.
func (e *Expander) listNames(o *catalog.Object, hook string) (names []string, err error) {
	if hook == "" {
		return nil, nil
	}
	printed, err := e.host.Scripts.RunHook(o.View, hook)
	for line := range strings.Lines(string(printed)) {
		// A line may hold several names, or one with spaces in its id.
		texts := strings.Fields(line)
		if slices.ContainsFunc(texts, func(text string) bool { return !strings.HasPrefix(text, "__") }) {
			texts = []string{strings.TrimSpace(line)}
		}
		for _, text := range texts {
			if name, parseErr := cconfig.ParseName(text); parseErr == nil {
				names = append(names, name.String())
			} else if err == nil && !strings.HasPrefix(text, "__") {
				err = &report.Failure{Position: hook, Message: parseErr.Error()}
			}
		}
	}
	return names, err
}

// PreRunChecks comes before each script. It checks the objects that are new since
// the last one, and returns all their failures.
func (e *Expander) PreRunChecks() (failures []*catalog.Error) {
	checked := map[*catalog.Object]bool{}
	e.unchecked = slices.DeleteFunc(e.unchecked, func(o *catalog.Object) bool {
		if o.State() == catalog.Declared || o.State() > catalog.LeftOut || o.Type.Install || checked[o] {
			return true
		} else if !o.Selected || e.catalog.Provisional(o) {
			return false
		}
		checked[o] = true
		if err := e.check(o); err != nil {
			failures = append(failures, &catalog.Error{Object: o, Stage: "pre-run-check", Err: err})
		}
		return true
	})
	return failures
}

// check also finds a mistake in the template, or a missing key, of an object whose turn
// is yet to come. It skips a file outside the site, which pending code may make.
func (e *Expander) check(o *catalog.Object) error {
	if o.Type.Roles().Reboot != "" && e.host.IsLocal() {
		return &report.Failure{
			Message: "a reboot is refused on @local, since it would end this run",
			Hint:    "configure this host from another one, or leave the object out with --skip " + o.Name.Type,
		}
	}
	if o.Type.PreRunCheck != "" {
		_, err := e.host.Scripts.RunHook(o.View, o.Type.PreRunCheck)
		return err
	}
	path := cmp.Or(o.Relations.Template, o.Relations.Encrypted)
	if path == o.Dir.Path("stdin") {
		if err := o.Dir.Flush(); err != nil {
			return err
		}
	}
	if _, err := os.Stat(path); err != nil || o.Over() || path != o.Dir.Path("stdin") && !strings.HasPrefix(path, e.host.Dir.Global+"/conf/") {
		return nil //nolint:nilerr // See above.
	}
	if o.Relations.Encrypted != "" {
		_, err := e.host.Data.Content(o.Name, o.Values, o.Type.Roles(), o.View)
		return err
	}
	return e.host.Data.CheckTemplate(o.Name, e.catalog.TemplateAskers(o.View)[0], path)
}
