package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"cdist/conf/facts"
	"cdist/internal/journal"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/internal/workspace"
	"cdist/remote"
)

// Target is the way to the host. The handshake runs in the background, and the
// facts are gathered when they are first needed, so that manifests without a use
// for them run meanwhile and their questions join the first request.
type Target struct {
	// Session and Workspace are set once the target has been reached.
	Session   *remote.Session
	Workspace *workspace.Workspace
	// Journal is set with them, unless this is a dry run.
	Journal *journal.Journal

	// Rebooted is set once this run has rebooted the host.
	Rebooted bool

	host    *Host
	options remote.Options
	// dialed is closed when the handshake has ended; nil if there is no target.
	dialed  chan struct{}
	hangUp  context.CancelFunc
	dialErr error

	reaching sync.Mutex
	// reached is set once the first request has been made, with the result reachErr.
	reached  bool
	reachErr error
	facts    atomic.Pointer[facts.Facts]

	placed placed
}

// dial starts the handshake, and sets the scripts' environment.
func (t *Target) dial() error {
	h := t.host
	defer h.Timer.Phase("connect")()
	options, err := t.connectionOptions()
	if err != nil {
		return err
	}
	names := sync.OnceValue(func() []string { return lookUpNames(h.Ctx, h.address, options) })
	if options.RemoteExec != "" || options.RemoteCopy != "" {
		options.Env = slices.Concat(options.Env, names(), []string{"__global=" + h.Dir.Global})
	}
	ctx, cancel := context.WithCancel(h.Ctx)
	t.dialed, t.hangUp, t.options = make(chan struct{}), cancel, options
	go func() {
		defer close(t.dialed)
		t.Session, t.dialErr = h.dialer.Open(ctx, h.address, options)
	}()
	h.setEnvironment(names())
	return nil
}

// connectionOptions fills what the command line leaves open from the host's data.
func (t *Target) connectionOptions() (remote.Options, error) {
	h := t.host
	options := h.Connection
	options.Timeout = cmp.Or(options.Timeout, h.Timeout)
	options.Shell = cmp.Or(options.Shell, h.RemoteShell)
	h.setEnvironment([]string{"__target_host=" + h.address.Host})
	var user, port, become string
	for key, setting := range map[string]*string{"cdist::user": &user, "cdist::port": &port, "cdist::become": &become} {
		found, _, err := h.data.Lookup(h.Ctx, h.Data.scopeWithoutFacts(), key)
		if err != nil {
			return options, err
		}
		*setting = found.Text()
	}
	options.User, options.Become = cmp.Or(options.User, user), cmp.Or(options.Become, become)
	if !slices.Contains([]string{"", "sudo", "doas"}, options.Become) {
		return options, fmt.Errorf("cdist::become is %q in the site's data; it must be sudo, doas or empty", become)
	}
	if port != "" && options.Port == 0 {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil {
			return options, fmt.Errorf("cdist::port is %q in the site's data; it must be a port number", port)
		}
		options.Port = int(number)
	}
	return h.steerByInventory(options)
}

// AwaitSession waits for the handshake alone, without workspace, lock or facts.
func (t *Target) AwaitSession() error {
	defer t.host.Timer.Phase("connect")()
	select {
	case <-t.dialed:
	case <-t.host.Stop:
		// Nothing has changed yet, so the first interrupt need not wait.
		return context.Canceled
	}
	if t.dialErr != nil {
		return &report.Failure{Stage: "connect", Message: t.dialErr.Error()}
	}
	t.host.Timer.watch(t.Session)
	return nil
}

func (t *Target) disconnect() {
	if t.dialed == nil {
		return
	}
	t.hangUp()
	if <-t.dialed; t.Session != nil {
		_ = t.Session.Close() // all answers are in
	}
}

// Reach makes sure of the session, the lock and the facts. Any goroutine may call it.
func (t *Target) Reach() error {
	_, err := t.first(func(*Request) error { return nil })
	return err
}

// Unreached gives the reason if the first request has failed.
func (t *Target) Unreached() error { return t.reachErr }

// Facts is nil until the target has been reached.
func (t *Target) Facts() *facts.Facts { return t.facts.Load() }

// Ask sends what compose adds, if anything, in one round trip.
func (t *Target) Ask(compose func(*Request) error) error {
	if first, err := t.first(compose); first || err != nil {
		return err
	}
	request := t.NewRequest()
	if err := compose(request); err != nil || request.empty() {
		return err
	}
	return request.Do(t.host.Ctx)
}

// first opens the workspace and gathers the facts, together with what compose adds,
// and reports whether that was still to do.
func (t *Target) first(compose func(*Request) error) (bool, error) {
	t.reaching.Lock()
	defer t.reaching.Unlock()
	if t.reached || t.dialed == nil {
		return false, t.reachErr
	}
	request := t.NewRequest()
	opening := workspace.Open(&request.Batch, t.host.RemoteOutDir, t.host.DryRun)
	if trial := t.host.Trial; trial != nil {
		request.Setup(shell.Export([]string{"__root=" + trial.Root, "HOME=" + trial.Root}) + `cd "$__root"`)
	}
	if err := compose(request); err != nil {
		return true, err
	}
	if t.reached, t.reachErr = true, t.AwaitSession(); t.reachErr == nil {
		t.reachErr = t.gatherFacts(request, opening)
	}
	return true, t.reachErr
}

func (t *Target) gatherFacts(request *Request, opening workspace.Opening) (err error) {
	h := t.host
	defer h.Timer.Phase("first request")()
	found, err := h.facts.Gather(h.Ctx, t.Session, &request.Batch, facts.Request{
		Env: h.env, Shell: h.TargetShell(),
		Warn:  func(text string) { h.Log(report.Warning, text) },
		Debug: func(text string) { h.Log(report.Debug, text) },
		Do:    func(*remote.Batch) error { return request.Do(h.Ctx) },
	})
	if t.Workspace, err = opening.Finish(err); err != nil {
		return InStage("explore", err)
	}
	if t.Journal == nil && !h.DryRun {
		t.Journal = journal.New(t.Workspace.StateDir, workspace.Operator())
		t.Journal.Indebted = len(t.Workspace.Notes) > 0
	}
	t.facts.Store(found)
	h.Drivers.connect(t.Workspace)
	for name, content := range found.Explorers() {
		err = cmp.Or(err, h.Global.Write("explorer/"+name, content))
	}
	return err
}

// OpenWorkspace is Reach without the facts, for commands that run no script.
func (t *Target) OpenWorkspace() (err error) {
	if err := t.AwaitSession(); err != nil {
		return err
	}
	var batch remote.Batch
	opening := workspace.Open(&batch, t.host.RemoteOutDir, t.host.DryRun)
	t.Workspace, err = opening.Finish(t.Session.Do(t.host.Ctx, &batch))
	return err
}
