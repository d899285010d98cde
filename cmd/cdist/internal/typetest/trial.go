package typetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/stages"
)

// trial is one case on its way through a dry run, a first run and a second one.
type trial struct {
	*Suite
	Case
	// number names its directories.
	number string

	contents
	root    string
	options stages.Options
	fence   fence
	// files is what the root held when it was last read.
	files tree
}

// outcome is that of one run.
type outcome struct {
	report.Host
	// printed is what the user would have seen, and written the diff of the root.
	printed, written string
}

func (t *trial) run(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{t.prepare, t.dryRun, t.firstRun, t.secondRun} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	if t.verify == nil {
		return nil
	}
	return t.scratch.verify(ctx, t.root, cmp.Or(t.options.RemoteShell, "/bin/sh"), t.verify)
}

func (t *trial) prepare(ctx context.Context) (err error) {
	if t.contents, err = t.read(); err != nil {
		return err
	}
	local := filepath.Join(t.local, t.number)
	t.root, t.options = path.Join(t.scratch.dir, t.number, "root"), t.Options
	o := &t.options
	o.ConfDirs, o.InitialManifest = slices.Concat(o.ConfDirs, []string{t.dir, local}), t.path("manifest")
	o.RemoteOutDir, o.ExportsDir = path.Join(t.scratch.dir, t.number, "work"), filepath.Join(local, "exports")
	o.Diff, o.ShowOutput, o.Trial = true, true, &plan.Trial{Root: t.root}
	if t.fenced {
		t.fence = fence{site: t.Site, caseDir: t.dir, root: t.root}
		o.Trial.Permit = t.fence.permit
	}
	if t.has("facts.yaml") {
		facts := filepath.Join(local, "facts.d")
		if err := errors.Join(os.MkdirAll(facts, 0o700), os.Symlink(t.path("facts.yaml"), filepath.Join(facts, "case-facts.yaml"))); err != nil {
			return err
		}
	}
	t.files, err = t.scratch.fill(ctx, t.root, t.before)
	return err
}

func (t *trial) apply(ctx context.Context, title string, dry bool) (outcome, error) {
	var printed strings.Builder
	options := t.options
	options.DryRun = dry
	printer := report.NewText(&printed, &printed, report.Style{Level: min(options.LogLevel, report.Verbose), ShowOutput: true})
	results, err := stages.Configure(ctx, options, []stages.Host{t.Host}, printer)
	if err = errors.Join(err, printer.Close(), ctx.Err(), t.fence.refusal); err != nil {
		return outcome{}, err
	}
	if options.LogLevel <= report.Info {
		t.print(fmt.Sprintf("=== %s: %s\n%s", t.name, title, &printed))
	}
	earlier := t.files
	if t.files, err = t.scratch.read(ctx, t.root); err != nil {
		return outcome{}, err
	}
	return outcome{results[0], strings.ReplaceAll(printed.String(), t.root, rootWord), t.files.changesSince(earlier)}, nil
}

func (t *trial) dryRun(ctx context.Context) error {
	run, err := t.apply(ctx, "dry run", true)
	switch {
	case err != nil:
		return err
	case run.written != "":
		return errors.New("the dry run has written to " + rootWord + "; explorers and generators must only look:\n" + run.written)
	case len(run.Failures) > 0 && t.errors == nil:
		return errors.New("the dry run fails:\n" + run.printed)
	}
	return nil
}

func (t *trial) firstRun(ctx context.Context) error {
	run, err := t.apply(ctx, "first run", false)
	switch {
	case err != nil:
		return err
	case len(run.Failures) > 0 && t.errors == nil:
		return errors.New("the first run fails:\n" + run.printed)
	case len(run.Failures) == 0 && t.errors != nil:
		return errors.New("the first run succeeds, but the case expects an error:\n" + run.printed)
	case len(run.Failures) == 0 && run.Objects == 0:
		return errors.New(t.path("manifest") + " declares no object")
	}
	var said string
	for _, failure := range run.Failures {
		said += strings.ReplaceAll(failure.Error()+"\n"+failure.Hint+"\n", t.root, rootWord)
	}
	for _, text := range t.errors {
		if !strings.Contains(said, text) {
			return fmt.Errorf("the first run fails, but not with %q:\n%s", text, run.printed)
		}
	}
	if t.after == nil {
		return nil
	} else if diff := t.files.departuresFrom(t.after); diff != "" {
		return errors.New("the first run has not left " + rootWord + " as wanted:\n" + diff)
	}
	return nil
}

func (t *trial) secondRun(ctx context.Context) error {
	run, err := t.apply(ctx, "second run", false)
	switch {
	case err != nil:
		return err
	case len(run.Failures) > 0 && t.errors == nil:
		return errors.New("the second run fails:\n" + run.printed)
	case len(run.Failures) == 0 && t.errors != nil:
		return errors.New("the second run succeeds, although the first has failed:\n" + run.printed)
	case run.Changed > 0 && t.errors == nil || run.written != "":
		return errors.New("the second run changes something, so the type does not settle:\n" + run.printed + run.written)
	}
	return nil
}
