package declare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
	"cdist/types"
)

// serve is the body of every type's command, and of `cdist collect` and `each`.
func (r *run) serve(manifest string, call localrun.Call) int {
	if call.Position.File == r.stdinManifest() {
		call.Position.File = "stdin"
	}
	d := &cconfig.Declaration{Position: call.Position, Manifest: manifest}
	if r.object != nil {
		d.Declarer = r.object.Object
	}
	var err error
	switch {
	case call.Command != "cdist":
		err = r.typeCall(d, call)
	case call.Args[0] == "each":
		err = r.eachCall(d, call)
	default:
		err = r.collectCall(d, call)
	}
	if err == nil {
		return 0
	}
	failure := refusal(d, err)
	fmt.Fprintln(call.Stderr, r.host.Secrets.MaskFailure(host.AsFailure(failure)).Error())
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.refused, r.tooEarly = append(r.refused, failure), r.tooEarly || errors.Is(err, host.ErrTooEarly)
	if errors.As(err, new(*types.UsageError)) {
		return 2
	}
	return 1
}

func refusal(d *cconfig.Declaration, err error) *report.Failure {
	failure := host.AsFailure(err)
	failure.Stage, failure.Position = "declare", d.Position.String()
	if d.Name.Type != "" {
		failure.Object = d.Name.String()
	}
	return failure
}

func (r *run) typeCall(d *cconfig.Declaration, call localrun.Call) error {
	kind, err := r.host.Library.ForCall(call.Command, call.Args)
	if err != nil {
		return err
	}
	parsed, err := kind.ParseCall(call.Args)
	if err != nil {
		return err
	}
	if d.Stdin, err = r.readStdin(call, kind, parsed.Given); err != nil {
		return err
	}
	return r.declare(d, call, kind, parsed)
}

func (r *run) declare(d *cconfig.Declaration, call localrun.Call, kind *types.Type, parsed types.Call) error {
	d.Name, d.Meta = cconfig.Name{Type: kind.Name, ID: parsed.ID}, parsed.Meta
	if err := cmp.Or(r.readCallEnvironment(d, call), r.checkHandler(kind, d.Meta.ConflictHandler)); err != nil {
		return err
	}
	if err := r.takeValues(call.Context, d, kind, parsed.Given); err != nil {
		return err
	}

	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case d.Override && r.ahead && exploresLate(r.object):
		return host.ErrTooEarly
	case d.Meta.Export && r.ahead:
		r.exports = append(r.exports, typeCall{d, kind})
		return nil
	case d.Meta.Export:
		return r.Exports.export(typeCall{d, kind})
	}
	if r.chain(d, call); r.recording {
		r.recorded = append(r.recorded, typeCall{d, kind})
		return nil
	}
	return r.add(typeCall{d, kind})
}

// exploresLate reports whether the object's explorers are there to see what it requires.
// That is done by then, so an override must not reach back to it.
func exploresLate(o *catalog.Object) bool {
	return len(o.Type.Explorers) > 0 && slices.ContainsFunc(o.Declarations, func(d *cconfig.Declaration) bool { return len(d.Require) > 0 })
}

func (r *run) add(call typeCall) error {
	if r.object != nil && (r.object.View != r.view || r.object.State() == catalog.Withdrawn) {
		return errors.New("the object that is being expanded has been overridden")
	}
	_, err := r.catalog.Add(r.object, call.declaration, call.kind)
	return err
}

func (d *Declarer) checkHandler(kind *types.Type, name string) (err error) {
	if name != "" {
		_, err = d.host.Library.Handler(kind, name)
	}
	return err
}

// readStdin reads to the end, as cdist 7 does. But cdist's own stdin may never
// end, under ssh or in CI, so only a call that can have a use for it reads that.
func (r *run) readStdin(call localrun.Call, kind *types.Type, given cconfig.Parameters) (*cconfig.Content, error) {
	if call.Stdin == nil {
		return nil, nil
	}
	if own, ok := r.host.Stdin.(*os.File); ok && !kind.ReadsStdin && !given.ReadStdin() && kind.Parent == nil && call.StdinIs(own) {
		return cconfig.NewContent(nil), nil
	}
	return cconfig.ReadContent(call.Stdin, r.host.Dir.Scratch)
}

// readCallEnvironment takes require= and CDIST_OVERRIDE, and checks all names.
func (r *run) readCallEnvironment(d *cconfig.Declaration, call localrun.Call) error {
	_, d.Override = call.Getenv("CDIST_OVERRIDE")
	require, _ := call.Getenv("require")
	if err := addRequirements(d, require); err != nil {
		return err
	}
	for _, name := range slices.Concat(d.Require, d.Meta.Notify, d.Meta.Subscribe, d.Meta.RequiredBy) {
		kind, err := r.host.Library.Load(name.Type)
		switch {
		case err != nil:
			return fmt.Errorf("the call refers to %s: %w", name, err)
		case name.ID == "" && !kind.Singleton:
			return fmt.Errorf("the call refers to %s without an id; write %s/ID", name.Type, name.Type)
		case name.ID != "" && kind.Singleton:
			return fmt.Errorf("the call refers to %s, but %s is a singleton and has no id", name, name.Type)
		}
	}
	return nil
}

func addRequirements(d *cconfig.Declaration, names string) error {
	for _, text := range strings.FieldsFunc(names, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }) {
		name, err := cconfig.ParseName(text)
		if err != nil {
			return fmt.Errorf("in require=: %w", err)
		}
		d.Require = append(d.Require, name)
	}
	return nil
}

// takeValues checks the given values, and adds looked-up ones and defaults.
func (r *run) takeValues(ctx context.Context, d *cconfig.Declaration, kind *types.Type, given cconfig.Parameters) (err error) {
	r.host.Secrets.Learn(d.Name, kind, given)
	if d.Meta.Sensitive {
		r.host.Secrets.LearnAll(d.Name, kind, given, d.Stdin)
	}
	d.Meta.Sensitive = d.Meta.Sensitive || r.view != nil && r.view.HoldsSecret() ||
		r.host.Secrets.In(cconfig.Values{Parameters: given, Stdin: d.Stdin})
	object := &plan.Object{Name: d.Name, Type: kind, Parameters: given}
	if d.Given, err = kind.Normalize(given, r.host.Data.Evaluator(ctx, object)); err != nil {
		if refused := new(*types.ValueError); errors.As(err, refused) && d.Meta.Sensitive {
			(*refused).Sensitive = true
		}
		return err
	}
	isHeir := r.view != nil && r.view.Type.Parent != nil
	switch {
	case isHeir && d.Meta.ConflictHandler == "" && !d.Meta.Export:
		d.Meta.Unset = append(d.Meta.Unset, kind.Displaced(d.Given)...)
	case len(d.Meta.Unset)+len(d.Meta.Append) > 0:
		return errors.New(`--unset and --append change what a parent type has declared, so only the manifest of a type with "inherits" can use them`)
	}
	if err := r.imply(ctx, d, kind); err != nil {
		return err
	}
	// An heir may name only the parameters that it overrides.
	if isHeir || d.Meta.ConflictHandler != "" {
		return nil
	}
	return kind.CheckRequired(d.Values().Parameters)
}

func (r *run) chain(d *cconfig.Declaration, call localrun.Call) {
	if _, ordered := call.Getenv("CDIST_ORDER_DEPENDENCY"); !ordered {
		if r.object == nil {
			r.previous = nil
		}
		return
	}
	if r.previous != nil && !d.Override && !slices.Contains(d.Require, *r.previous) {
		d.Require = append(d.Require, *r.previous)
	}
	r.previous = &d.Name
}
