package stages

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/statedir"
	"cdist/internal/workspace"
	"cdist/remote"
	"cdist/types"
	"cdist/types/native"
	"cdist/types/provider"
)

// run is the configuration of one host. One goroutine drives it. Scripts that
// run beside it reach its state only through type calls, under declaring.
type run struct {
	*site
	ctx  context.Context
	host Host
	// collectedOnly marks the second visit, for other hosts' new exports.
	collectedOnly bool

	target remote.Target
	contact
	dir *statedir.Dir
	// hostEnv is what all scripts get, localEnv what those on the controller do.
	hostEnv, localEnv []string
	files             plan.EarlyDriver
	providers         plan.Driver

	declaring sync.Mutex
	catalog
	schedule
	exploration
	exporting
	refreshing
	queue    queue
	messages messageLog
	secrets  secrets
	timer    timer

	failures    []*report.Failure
	aborted     bool
	interrupted bool
	scripts     int
}

func newRun(ctx context.Context, s *site, host Host) *run {
	r := &run{site: s, ctx: ctx, host: host, catalog: newCatalog(), exploration: newExploration()}
	r.round, r.typeLatest = 1, map[*types.Type]int{}
	// Even a site without objects has the drivers clean up after a killed run.
	r.changed, r.wanted = true, true
	return r
}

// configure runs all four stages.
func (r *run) configure(initialManifest []string) report.Host {
	start := time.Now()
	defer r.close()
	err := r.open(func() (*statedir.Dir, error) { return statedir.Open(r.ctx, r.stateRoot, r.host.Name, r.DryRun) })
	if err == nil {
		err = r.declare(initialManifest)
	}
	if err == nil {
		err = r.converge()
	}
	if err == nil && len(r.failures) == 0 && !r.interrupted {
		err = r.storeExports()
	}
	if r.reachErr != nil {
		// Whatever else has failed did so for want of the target.
		r.failures, err = nil, r.reachErr
	}
	if err != nil {
		r.abort(err)
	}
	r.noteOwedRefreshes()
	if r.messages.global != "" {
		if err := r.finishTree(); err != nil && len(r.failures) == 0 {
			r.abort(err)
		}
	}
	return r.result(time.Since(start))
}

// open prepares the controller's side, and starts to connect.
func (r *run) open(openDir func() (*statedir.Dir, error)) (err error) {
	if r.target, err = remote.ParseTarget(r.host.Name); err != nil {
		return err
	}
	if r.dir, err = openDir(); err != nil {
		return err
	}
	if err := firstError(r.furnishGlobal(), r.dial()); err != nil {
		return err
	}
	// Providers are chosen by facts, so their driver is replaced before it gets an object.
	unreached := r.driverHost(&workspace.Workspace{})
	r.files, r.providers = native.NewDriver(unreached), provider.NewDriver(unreached)
	return nil
}

func (r *run) driverHost(w *workspace.Workspace) plan.Host {
	return plan.Host{
		WorkDir: w.WorkDir, StateDir: w.StateDir, ScratchDir: r.dir.Scratch,
		Shell: r.remoteShell(), Env: r.hostEnv, DryRun: r.DryRun, WantDiffs: r.Diff || r.DryRun,
		Fact: r.fact, Render: r.renderTemplate, Run: r.runForDriver,
	}
}

func (r *run) close() {
	r.disconnect()
	if r.dir != nil {
		r.dir.Close()
	}
}

// furnishGlobal fills $__global as types expect it.
func (r *run) furnishGlobal() error {
	global := cconfig.Dir(r.dir.Global)
	r.messages.global = global
	errs := []error{
		os.Symlink(r.view, global.Path("conf")),
		os.Symlink(r.runner.BinDir(), global.Path("bin")),
		global.Write("messages", nil),
		global.Write("object_marker", []byte(cconfig.Marker+"\n")),
		global.Write("target_host", []byte(r.target.Host+"\n")),
	}
	for _, sub := range []string{"explorer", "stdout", "stderr"} {
		errs = append(errs, os.Mkdir(global.Path(sub), 0o700))
	}
	return firstError(errs...)
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) fact(name string) (string, bool) {
	if r.reach() != nil {
		return "", false
	}
	found, ok := r.found.Load().Get(name)
	return found.Text(), ok
}

// halted reports whether no further work may start.
func (r *run) halted() bool {
	r.interrupted = r.interrupted || r.ctx.Err() != nil || r.stopRequested()
	return r.aborted || r.interrupted
}

// errReported ends a run whose failures have been recorded.
var errReported = errors.New("the failure has been recorded")

// abort ends the run whatever --keep-going says.
func (r *run) abort(err error) {
	r.aborted = true
	if r.ctx.Err() != nil || errors.Is(err, context.Canceled) {
		r.interrupted = true
	} else if !errors.Is(err, errReported) {
		r.failures = append(r.failures, r.secrets.scrubFailure(asFailure(err)))
	}
}

// fail ends one object, and the run unless it is to keep going.
func (r *run) fail(n *node, stage string, err error) {
	n.failed = true
	if !r.KeepGoing {
		r.aborted = true
	}
	if r.ctx.Err() == nil {
		r.failures = append(r.failures, r.secrets.scrubFailure(n.failure(stage, err)))
	}
}

func (r *run) log(level report.Level, text string) {
	if level >= r.LogLevel {
		r.reporter.Log(r.host.Name, level, r.secrets.scrub(text))
	}
}
