package stages

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/types"
)

// declare is stage 1: it runs the initial manifest.
func (r *run) declare(scripts []string) error {
	defer r.timer.phase("declare")()
	if scripts == nil {
		scripts = []string{r.stdinManifest()}
		if err := os.WriteFile(scripts[0], r.manifestText, 0o600); err != nil {
			return err
		}
	}
	manifest := &manifestRun{run: r}
	messages, err := manifest.execute(scripts)
	r.messages.add("initialmanifest", messages)
	return err
}

func (r *run) stdinManifest() string { return filepath.Join(r.dir.Scratch, "stdin") }

// manifestRun is one run of the initial manifest or of an object's.
type manifestRun struct {
	*run
	// declarer is nil for the initial manifest.
	declarer *node
	view     *plan.Object
	// turn, if set, is closed when the manifests before this one have ended.
	turn <-chan struct{}
	// speculative is set while the findings that it sees may still change.
	speculative bool

	// previous is the last object in the CDIST_ORDER_DEPENDENCY chain.
	previous *cconfig.Name
	rejected []*report.Failure
}

func (m *manifestRun) execute(scripts []string) (messages []string, err error) {
	for _, path := range scripts {
		source := m.pathInGlobal(path)
		script := localScript{
			Script: localrun.Script{Path: path, Manifest: true, Env: m.manifestEnv(source)}, object: m.view,
			declare: func(call localrun.Call) int { return m.serveCall(source, call) },
		}
		name := "init"
		if m.declarer == nil {
			script.Stdin = m.Stdin
			script.Env = append(script.Env, "__explorer="+m.dir.Global+"/explorer")
		} else {
			name = "manifest"
			script.Env = append(script.Env, m.objectEnv(m.view)...)
		}
		result, lines, err := m.runWithMessages(script, m.declarer == nil || m.view.Type.WritesMessages)
		m.awaitTurn()
		if err = m.explainExit(err); err != nil {
			if !m.speculative {
				// The failure holds stderr, and matters more than an error in keeping this.
				_ = m.keepOutput(m.declarer, name, output{stdout: result.stdout})
			}
			return nil, err
		}
		messages = append(messages, lines...)
		if err := m.keepOutput(m.declarer, name, result); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// pathInGlobal names a manifest as cdist 7 does, so that the directory of
// $__cdist_manifest holds the files of all conf dirs.
func (m *manifestRun) pathInGlobal(script string) string {
	switch {
	case m.declarer != nil && script == m.view.Type.Dir+"/manifest":
		return m.dir.Global + "/conf/type/" + m.view.Type.Name + "/manifest"
	case m.declarer == nil && m.InitialManifest == "" && script == m.conf.Entries("manifest")["init"]:
		return m.dir.Global + "/conf/manifest/init"
	}
	return script
}

// explainExit puts a refused call in the place of the exit that it caused. As in
// cdist 7, a manifest that goes on after one has not failed.
func (m *manifestRun) explainExit(err error) error {
	rejected := m.rejected
	m.rejected = nil
	switch {
	case err == nil:
		for _, failure := range rejected {
			m.log(report.Warning, "a call failed and its manifest went on: "+failure.Error())
		}
		return nil
	case len(rejected) > 0 && !errors.As(err, new(*unheededFailure)):
		return &rejection{rejected[len(rejected)-1]}
	}
	failure := asFailure(err)
	failure.Stage, failure.Position = "manifest", strings.Replace(failure.Position, m.stdinManifest(), "stdin", 1)
	return failure
}

// rejection is a mistake in the declarations. It ends the run even under
// --keep-going, since the rest of the tree may mean something else without them.
type rejection struct{ *report.Failure }

func (r *rejection) Unwrap() error { return r.Failure }

func (m *manifestRun) awaitTurn() {
	if m.turn != nil {
		<-m.turn
	}
}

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
	d.Meta.Sensitive = d.Meta.Sensitive || m.view != nil && holdsSecret(m.view)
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

func (r *run) imply(d *cconfig.Declaration, kind *types.Type) error {
	if r.hasData || kind.HasData || kind.Parent != nil {
		if err := r.reach(); err != nil {
			return err
		}
	}
	object := &plan.Object{Name: d.Name, Type: kind, Parameters: d.Given}
	scope, evaluate := r.scope(object, 0), r.evaluator(object)
	d.Implied = cconfig.Parameters{}
	for _, attribute := range kind.Attributes {
		if !d.Given.Has(attribute.Name) {
			if err := r.lookUpParameter(d, kind, attribute, scope); err != nil {
				return err
			}
		}
	}
	object.Parameters = d.Values().Parameters
	defaults, err := kind.Defaults(d.Name.ID, object.Parameters, evaluate)
	maps.Copy(d.Implied, defaults)
	r.secrets.learn(kind, d.Values().Parameters)
	return err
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
