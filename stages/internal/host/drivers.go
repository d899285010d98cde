package host

import (
	"context"
	"path/filepath"
	"slices"

	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/workspace"
	"cdist/types"
	"cdist/types/native"
	"cdist/types/provider"
)

// Drivers compare the objects of the types that are not scripts alone.
type Drivers struct {
	files     plan.EarlyDriver
	providers plan.Driver
	// Ctx is the context in which they render templates.
	Ctx context.Context
}

// Tree is what drivers may ask about the host's objects.
type Tree interface {
	Claimed(key string) bool
	OfType(typeName string) []*plan.Object
	TemplateAskers(object *plan.Object) []*plan.Object
}

// OpenDrivers follows Open, and comes before the first request.
func (h *Host) OpenDrivers(tree Tree) {
	d := &h.Drivers
	h.Transcripts = newTranscripts(h, tree)
	driverHost := plan.Host{
		ScratchDir: h.Dir.Scratch, Shell: h.TargetShell(), Env: h.env, DryRun: h.DryRun, WantDiffs: h.Diff || h.DryRun,
		Fact: h.fact, Run: h.runForDriver, Claimed: tree.Claimed, OfType: tree.OfType,
		Secrets: &h.Secrets, SecretFiles: h.SecretFiles.Now, WasSecret: h.SecretFiles.WasSecret,
		Decrypt: h.Data.Decrypt, Keep: h.Transcripts.keep, Provided: h.Transcripts.provided,
		Render: func(object *plan.Object, path string) ([]byte, error) {
			return h.Data.Render(d.Ctx, object.Name, tree.TemplateAskers(object), path)
		},
		Load: func(name string) (*types.Type, plan.Driver, error) {
			kind, err := h.Library.Load(name)
			if err != nil {
				return nil, nil, err
			}
			return kind, d.Of(kind), nil
		},
	}
	*d = Drivers{files: native.NewDriver(driverHost), providers: provider.NewDriver(driverHost), Ctx: h.Ctx}
}

func (d *Drivers) connect(w *workspace.Workspace) {
	if d.files != nil {
		d.files.Connect(w.WorkDir, w.StateDir)
	}
}

// Of gives a type's driver, or nil.
func (d *Drivers) Of(kind *types.Type) plan.Driver {
	switch {
	case len(kind.Providers) > 0:
		return d.providers
	case kind.MapperDir != "" || kind.Native != "":
		return d.files
	}
	return nil
}

// Ask adds the questions that the drivers have noted, and returns the functions
// that take in the answers.
func (d *Drivers) Ask(request *Request) (answered []func() error) {
	for _, driver := range []plan.Driver{d.files, d.providers} {
		if take := driver.Ask(&request.Batch); take != nil {
			answered = append(answered, take)
		}
	}
	return answered
}

// Forget drops their findings.
func (d *Drivers) Forget() {
	d.files.Forget()
	d.providers.Forget()
}

func (h *Host) fact(name string) (string, bool) {
	if h.Target.Reach() != nil {
		return "", false
	}
	found, ok := h.Target.Facts().Get(name)
	return found.Text(), ok
}

func (h *Host) runForDriver(script plan.Script) ([]byte, error) {
	env := h.typeEnv(script.Type)
	if script.Object != nil {
		env = h.ObjectEnv(script.Object)
	}
	if err := h.Messages.Flush(); err != nil {
		return nil, err
	}
	env = slices.Concat(env, []string{"__messages_in=" + h.Messages.path(), "__messages_out=/dev/null"}, script.Env)
	output, err := h.Scripts.Run(h.Ctx, Script{
		Script: localrun.Script{Path: script.Path, Args: script.Args, Env: env, Stdin: readerOf(script.Stdin)},
		Object: script.Object, PrintsCode: true,
	})
	if run := script.Transcript; run != nil {
		run.Types, run.Stdin, run.Stdout, run.Stderr = []*types.Type{script.Type}, script.Stdin, output.Stdout, output.Stderr
		h.Transcripts.keep(*run)
	} else if err == nil && script.Object != nil && script.Object.Files != nil {
		err = h.KeepOutput(script.Object, filepath.Base(script.Path), Output{Stderr: output.Stderr})
	}
	return output.Stdout, err
}
