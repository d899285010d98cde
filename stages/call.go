package stages

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/types"
)

// serveCall is the body of every type's command, and of `cdist collect`.
func (m *manifestRun) serveCall(manifest string, call localrun.Call) int {
	if call.Position.File == m.stdinManifest() {
		call.Position.File = "stdin"
	}
	d := &cconfig.Declaration{Position: call.Position, Manifest: manifest}
	if m.declarer != nil {
		d.Declarer = m.declarer.Object
	}
	var err error
	if call.Command == "cdist" {
		err = m.collectCall(d, call)
	} else {
		err = m.typeCall(d, call)
	}
	if err == nil {
		return 0
	}
	failure := asFailure(err)
	failure.Stage, failure.Position = "declare", call.Position.String()
	if d.Name.Type != "" {
		failure.Object = d.Name.String()
	}
	fmt.Fprintln(call.Stderr, m.secrets.scrub(failure.Error()))
	m.declaring.Lock()
	defer m.declaring.Unlock()
	m.rejected = append(m.rejected, failure)
	if errors.As(err, new(*types.UsageError)) {
		return 2
	}
	return 1
}

func (m *manifestRun) typeCall(d *cconfig.Declaration, call localrun.Call) error {
	kind, err := m.library.Load(call.Command)
	if err != nil {
		return err
	}
	parsed, err := kind.ParseCall(call.Args)
	if err != nil {
		return err
	}
	d.Name, d.Meta = cconfig.Name{Type: kind.Name, ID: parsed.ID}, parsed.Meta
	if err := firstError(m.readCallEnvironment(d, call), m.checkHandler(d.Meta.ConflictHandler)); err != nil {
		return err
	}
	if d.Stdin, err = m.readStdin(call, kind, parsed.Given); err != nil {
		return err
	}
	if err := m.takeValues(d, kind, parsed.Given); err != nil {
		return err
	}

	m.awaitTurn()
	m.declaring.Lock()
	defer m.declaring.Unlock()
	switch {
	case m.declarer != nil && m.declarer.view != m.view:
		return errors.New("the object that is being expanded has been overridden")
	case d.Meta.Export:
		return m.export(m.declarer, d, kind)
	case d.Override && m.speculative:
		return errors.New("CDIST_OVERRIDE must wait for the object's requirements")
	}
	m.chain(d, call)
	return m.add(m.declarer, d, kind)
}

// readStdin reads to the end, as cdist 7 does. But cdist's own stdin may never
// end, under ssh or in CI, so only a call that can have a use for it reads that.
func (m *manifestRun) readStdin(call localrun.Call, kind *types.Type, given cconfig.Parameters) (*cconfig.Content, error) {
	if call.Stdin == nil {
		return nil, nil
	}
	if own, ok := m.Stdin.(*os.File); ok && !kind.ReadsStdin && !given.ReadStdin() && kind.Parent == nil && call.StdinIs(own) {
		return cconfig.NewContent(nil), nil
	}
	return cconfig.ReadContent(call.Stdin, m.dir.Scratch)
}

// readCallEnvironment takes require= and CDIST_OVERRIDE, and checks all names.
func (m *manifestRun) readCallEnvironment(d *cconfig.Declaration, call localrun.Call) error {
	_, d.Override = call.Getenv("CDIST_OVERRIDE")
	require, _ := call.Getenv("require")
	for _, text := range strings.FieldsFunc(require, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }) {
		name, err := cconfig.ParseName(text)
		if err != nil {
			return fmt.Errorf("in require=: %w", err)
		}
		d.Require = append(d.Require, name)
	}
	for _, name := range slices.Concat(d.Require, d.Meta.Notify, d.Meta.Subscribe, d.Meta.RequiredBy) {
		kind, err := m.library.Load(name.Type)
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

// takeValues checks the given values, and adds looked-up ones and defaults.
func (m *manifestRun) takeValues(d *cconfig.Declaration, kind *types.Type, given cconfig.Parameters) (err error) {
	m.secrets.learn(kind, given)
	if d.Meta.Sensitive {
		m.secrets.learnAll(kind, given, d.Stdin)
	}
	d.Meta.Sensitive = d.Meta.Sensitive || m.view != nil && m.view.HoldsSecret()
	object := &plan.Object{Name: d.Name, Type: kind, Parameters: given}
	if d.Given, err = kind.Normalize(given, m.evaluator(object)); err != nil {
		if refused := new(*types.ValueError); errors.As(err, refused) && d.Meta.Sensitive {
			(*refused).Sensitive = true
		}
		return err
	}
	if err := m.imply(d, kind); err != nil {
		return err
	}
	// An heir may name only the parameters that it overrides.
	if m.view != nil && m.view.Type.Parent != nil || d.Meta.ConflictHandler != "" {
		return nil
	}
	return kind.CheckRequired(d.Values().Parameters)
}

func (m *manifestRun) chain(d *cconfig.Declaration, call localrun.Call) {
	if _, ordered := call.Getenv("CDIST_ORDER_DEPENDENCY"); !ordered {
		if m.declarer == nil {
			m.previous = nil
		}
		return
	}
	if m.previous != nil && !d.Override && !slices.Contains(d.Require, *m.previous) {
		d.Require = append(d.Require, *m.previous)
	}
	m.previous = &d.Name
}
