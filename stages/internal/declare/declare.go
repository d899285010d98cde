// Package declare is stage 1. It runs a manifest, the initial one or an object's,
// and turns its type calls into declarations in the catalog. It also exports
// objects to other hosts, and collects theirs.
package declare

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/purity"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
	"cdist/types"
)

// Declarer runs one host's manifests.
type Declarer struct {
	Exports Exports

	host    *host.Host
	catalog *catalog.Catalog
	// mutex guards the catalog and runs, since a pipeline's calls come side by side.
	mutex sync.Mutex
	// runs holds the last run of each manifest until Publish.
	runs map[*catalog.Object]*run
}

// New returns a declarer. Hosts that share the cache see each other's exports.
func New(h *host.Host, c *catalog.Catalog, cache *ExportCache) *Declarer {
	d := &Declarer{host: h, catalog: c, runs: map[*catalog.Object]*run{}}
	d.Exports = Exports{declarer: d, cache: cache}
	return d
}

// run is one run of the initial manifest or of an object's.
type run struct {
	*Declarer
	// object and view are nil for the initial manifest.
	object *catalog.Object
	view   *plan.Object
	// ahead is set before the object's turn, and recording if its calls are only listed.
	ahead, recording bool

	// previous is the last object in the CDIST_ORDER_DEPENDENCY chain.
	previous *cconfig.Name
	refused  []*report.Failure
	// tooEarly is set once the manifest has tried what it may only do in its turn.
	tooEarly bool

	// recorded waits for Apply, and the rest for Publish.
	recorded, exports []typeCall
	outputs           []host.Output
	warnings          []string
}

type typeCall struct {
	declaration *cconfig.Declaration
	kind        *types.Type
}

// Initial runs the initial manifest: the scripts, or if there are none, text.
func (d *Declarer) Initial(scripts []string, text []byte) error {
	defer d.host.Timer.Phase("declare")()
	if scripts == nil {
		scripts = []string{d.stdinManifest()}
		if err := os.WriteFile(scripts[0], text, 0o600); err != nil {
			return err
		}
	}
	r := &run{Declarer: d}
	if err := r.execute(d.host.Ctx, scripts); err != nil {
		return err
	}
	return r.publish()
}

func (d *Declarer) stdinManifest() string { return filepath.Join(d.host.Dir.Scratch, "stdin") }

// Run runs an object's manifest. Its calls take effect as they come.
func (d *Declarer) Run(o *catalog.Object, ahead bool) error {
	return d.start(&run{Declarer: d, object: o, view: o.View, ahead: ahead})
}

// Record runs a pure manifest ahead, and only lists its calls. Several may run at
// once, while the catalog is left alone.
func (d *Declarer) Record(o *catalog.Object) error {
	return d.start(&run{Declarer: d, object: o, view: o.View, ahead: true, recording: true})
}

func (d *Declarer) start(r *run) (err error) {
	d.host.Log(report.Debug, "expanding "+r.object.Name.String())
	d.mutex.Lock()
	d.runs[r.object] = r
	d.mutex.Unlock()
	execute := func(ctx context.Context) error { return r.execute(ctx, r.view.Type.Manifest) }
	if !r.ahead {
		return execute(d.host.Ctx)
	}
	if err = host.OnlyPure(d.host.Ctx, execute); r.tooEarly {
		return host.ErrTooEarly
	}
	return err
}

// Apply gives the recorded calls their effect.
func (d *Declarer) Apply(o *catalog.Object) error {
	r := d.runs[o]
	for _, call := range r.recorded {
		if err := r.add(call); err != nil {
			return err
		}
	}
	r.recorded = nil
	return nil
}

// HoldsBack reports whether the manifest has exports that wait for Publish.
func (d *Declarer) HoldsBack(o *catalog.Object) bool { return len(d.runs[o].exports) > 0 }

// Publish follows the run of a manifest that stands: only now do its messages,
// output and exports count.
func (d *Declarer) Publish(o *catalog.Object) error {
	r := d.runs[o]
	delete(d.runs, o)
	return r.publish()
}

func (r *run) publish() (err error) {
	sender := "initialmanifest"
	if r.object != nil {
		sender = r.object.Name.String()
	}
	for _, warning := range r.warnings {
		r.host.Log(report.Warning, warning)
	}
	for _, output := range r.outputs {
		r.host.Messages.Add(sender, output.Messages)
		err = cmp.Or(err, r.keep(output))
	}
	for _, call := range r.exports {
		if exportErr := r.Exports.export(call); exportErr != nil {
			return &catalog.Rejection{Failure: refusal(call.declaration, exportErr)}
		}
	}
	return err
}

func (r *run) keep(output host.Output) error {
	if r.object == nil {
		return r.host.KeepOutput(nil, "init", output)
	}
	return r.host.KeepOutput(r.view, "manifest", output)
}

func (r *run) execute(ctx context.Context, scripts []string) error {
	h := r.host
	for _, path := range scripts {
		source := r.pathInGlobal(path)
		script := host.Script{
			Script: localrun.Script{Path: path, Manifest: true, Env: h.ManifestEnv(source)}, Object: r.view,
			Declare: func(call localrun.Call) int { return r.serve(source, call) },
		}
		var verdict purity.Verdict
		if r.object == nil {
			verdict, script.Stdin = h.Purity(script.Script), h.Stdin
			script.Env = append(script.Env, "__explorer="+h.Dir.Global+"/explorer")
		} else {
			verdict, script.Env = r.view.Type.Purity(path), append(script.Env, h.ObjectEnv(r.view)...)
		}
		script.Purity = &verdict
		output, err := r.runLimited(ctx, script)
		if err = r.explainExit(err); err != nil {
			if !r.ahead {
				// The failure holds stderr, and matters more than an error in keeping this.
				_ = r.keep(host.Output{Stdout: output.Stdout})
			}
			return err
		}
		r.outputs = append(r.outputs, output)
	}
	return nil
}

// pathInGlobal names a manifest as cdist 7 does, so that the directory of
// $__cdist_manifest holds the files of all conf dirs.
func (r *run) pathInGlobal(script string) string {
	switch h := r.host; {
	case r.object != nil && script == r.view.Type.Dir+"/manifest":
		return h.Dir.Global + "/conf/type/" + r.view.Type.Entry() + "/manifest"
	case r.object == nil && h.InitialManifest == "" && script == h.Conf.Entries("manifest")["init"]:
		return h.Dir.Global + "/conf/manifest/init"
	}
	return script
}

// explainExit puts a refused call in the place of the exit that it caused. As in
// cdist 7, a manifest that goes on after one has not failed.
func (r *run) explainExit(err error) error {
	refused := r.refused
	r.refused = nil
	switch {
	case err == nil:
		for _, failure := range refused {
			r.warnings = append(r.warnings, "a call failed and its manifest went on: "+failure.Error())
		}
		return nil
	case len(refused) > 0 && !errors.As(err, new(*host.UnheededFailure)):
		return &catalog.Rejection{Failure: refused[len(refused)-1]}
	}
	failure := host.AsFailure(err)
	failure.Stage, failure.Position = "manifest", strings.Replace(failure.Position, r.stdinManifest(), "stdin", 1)
	return failure
}

// Parent declares, for an heir, the object of its parent type.
func (d *Declarer) Parent(heir *catalog.Object) error {
	kind := heir.Type.Parent
	declaration := &cconfig.Declaration{
		Name: cconfig.Name{Type: kind.Name}, Declarer: heir.Object, Position: cconfig.Position{File: heir.Type.Dir + "/inherits"},
		Manifest: heir.Declarations[0].Manifest, Given: cconfig.Parameters{}, Stdin: heir.Stdin, Meta: cconfig.Meta{Sensitive: heir.View.Sensitive},
	}
	if !kind.Singleton {
		declaration.Name.ID = heir.Name.ID
	}
	for name, values := range heir.Parameters {
		if kind.Attribute(name) != nil {
			declaration.Given[name] = values
		}
	}
	if err := d.imply(d.host.Ctx, declaration, kind); err != nil {
		return err
	}
	parent, err := d.catalog.Add(heir, declaration, kind)
	if err == nil {
		heir.Inherited = parent.Object
	}
	return err
}

// Shell lets the user call types from a shell of their own.
func (d *Declarer) Shell(program string) error {
	r := &run{Declarer: d}
	env := append(d.host.ManifestEnv(program), "__explorer="+d.host.Dir.Global+"/explorer")
	return d.host.Scripts.RunOnTerminal(cmp.Or(program, os.Getenv("SHELL"), "/bin/sh"), env, func(call localrun.Call) int {
		return r.serve(program, call)
	})
}
