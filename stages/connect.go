package stages

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cdist/conf/facts"
	"cdist/internal/query"
	"cdist/internal/report"
	"cdist/internal/workspace"
	"cdist/remote"
	"cdist/types/provider"
)

// nameLookupLimit keeps a dead name server from holding up a run for the sake
// of two variables that few sites use.
const nameLookupLimit = 2 * time.Second

// contact is the way to the target. The handshake runs in the background, and
// the facts are gathered when they are first needed, so that manifests without
// a use for them run meanwhile and their questions join the first request.
type contact struct {
	// dialed is closed when the handshake has ended; nil if there is no target.
	dialed   chan struct{}
	hangUp   context.CancelFunc
	dialErr  error
	session  *remote.Session
	reaching sync.Mutex
	// reached is set once the first request has been made, with the result reachErr.
	reached   bool
	reachErr  error
	workspace *workspace.Workspace
	found     atomic.Pointer[facts.Facts]
	// earlyFailures counts the queries that failed while there were no facts.
	earlyFailures atomic.Int64
}

// dial starts the handshake, and sets the scripts' environment.
func (r *run) dial() error {
	defer r.timer.phase("connect")()
	options, err := r.connectionOptions()
	if err != nil {
		return err
	}
	names := sync.OnceValue(func() []string { return lookUpNames(r.ctx, r.target, r.Connection.Family) })
	if options.RemoteExec != "" || options.RemoteCopy != "" {
		options.Env = slices.Concat(options.Env, names(), []string{"__global=" + r.dir.Global})
	}
	ctx, cancel := context.WithCancel(r.ctx)
	r.dialed, r.hangUp = make(chan struct{}), cancel
	go func() {
		defer close(r.dialed)
		r.session, r.dialErr = r.dialer.Open(ctx, r.target, options)
	}()
	r.setEnvironment(names())
	return nil
}

func (r *run) awaitSession() error {
	defer r.timer.phase("connect")()
	select {
	case <-r.dialed:
	case <-r.Stop:
		// Nothing has changed yet, so the first interrupt need not wait.
		return context.Canceled
	}
	if r.dialErr != nil {
		return &report.Failure{Stage: "connect", Message: r.dialErr.Error()}
	}
	r.timer.watch(r.session)
	return nil
}

func (r *run) disconnect() {
	if r.dialed == nil {
		return
	}
	r.hangUp()
	if <-r.dialed; r.session != nil {
		_ = r.session.Close() // all answers are in
	}
}

// reach makes sure of the session, the lock and the facts. Any goroutine may call it.
func (r *run) reach() error {
	_, err := r.firstRequest(func(*remote.Batch) error { return nil })
	return err
}

// firstRequest opens the workspace and gathers the facts, together with what
// compose adds, and reports whether that was still to do.
func (r *run) firstRequest(compose func(*remote.Batch) error) (first bool, err error) {
	r.reaching.Lock()
	defer r.reaching.Unlock()
	if r.reached || r.dialed == nil {
		return false, r.reachErr
	}
	var batch remote.Batch
	opening := workspace.Open(&batch, r.RemoteOutDir, r.DryRun)
	if err := compose(&batch); err != nil {
		return true, err
	}
	r.dir.StartSweep()
	if r.reached, r.reachErr = true, r.awaitSession(); r.reachErr == nil {
		r.reachErr = r.gatherFacts(&batch, opening)
	}
	return true, r.reachErr
}

// connectionOptions fills what the command line leaves open from the host's data.
func (r *run) connectionOptions() (remote.Options, error) {
	options := r.Connection
	options.Timeout = cmp.Or(options.Timeout, r.Timeout)
	options.Shell = cmp.Or(options.Shell, r.RemoteShell)
	r.setEnvironment([]string{"__target_host=" + r.target.Host})
	var user, port, become string
	for key, setting := range map[string]*string{"cdist::user": &user, "cdist::port": &port, "cdist::become": &become} {
		found, _, err := r.data.Lookup(r.ctx, r.earlyScope(), key)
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
	return options, nil
}

// earlyScope serves lookups before there are facts. A back end that fails for
// want of them has no data yet; it is asked again once they are there.
func (r *run) earlyScope() query.Scope {
	scope := r.scope(nil, 0)
	exec := scope.Exec
	scope.Exec = func(ctx context.Context, path string, args []string, stdin []byte, depth int) ([]byte, error) {
		before := r.earlyFailures.Load()
		output, err := exec(ctx, path, args, stdin, depth)
		if err != nil && r.earlyFailures.Load() > before {
			return nil, nil //nolint:nilerr // See above.
		}
		return output, err
	}
	return scope
}

// lookUpNames gives $__target_host, $__target_hostname and $__target_fqdn.
func lookUpNames(ctx context.Context, target remote.Target, family int) []string {
	ctx, cancel := context.WithTimeout(ctx, nameLookupLimit)
	defer cancel()
	network := "ip"
	if family != 0 {
		network += strconv.Itoa(family)
	}
	var names []string
	if target.Local {
		name, _ := os.Hostname() // like a failed look-up, an error leaves the name empty
		names = []string{name}
	} else if addresses, err := net.DefaultResolver.LookupIP(ctx, network, target.Host); err == nil {
		names, _ = net.DefaultResolver.LookupAddr(ctx, addresses[0].String())
	}
	hostname, fqdn := "", ""
	for _, name := range names {
		name = strings.TrimSuffix(name, ".")
		hostname = cmp.Or(hostname, name)
		if strings.Contains(name, ".") {
			fqdn = cmp.Or(fqdn, name)
		}
	}
	return []string{"__target_host=" + target.Host, "__target_hostname=" + hostname, "__target_fqdn=" + cmp.Or(fqdn, hostname, target.Host)}
}

func (r *run) gatherFacts(batch *remote.Batch, opening workspace.Opening) (err error) {
	defer r.timer.phase("first request")()
	found, err := r.facts.Gather(r.ctx, r.session, batch, facts.Request{
		Env: r.hostEnv, Shell: r.remoteShell(),
		Warn:  func(text string) { r.log(report.Warning, text) },
		Debug: func(text string) { r.log(report.Debug, text) },
	})
	if r.workspace, err = opening.Finish(err); err != nil {
		failure := asFailure(err)
		failure.Stage = cmp.Or(failure.Stage, "explore")
		return failure
	}
	r.found.Store(found)
	r.files.Connect(r.workspace.WorkDir, r.workspace.StateDir)
	r.providers = provider.NewDriver(r.driverHost(r.workspace))
	for name, content := range found.Explorers() {
		err = firstError(err, r.messages.global.Write("explorer/"+name, content))
	}
	return err
}
