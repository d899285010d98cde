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
	"time"

	"cdist/conf/facts"
	"cdist/internal/report"
	"cdist/internal/workspace"
	"cdist/remote"
)

// nameLookupLimit keeps a dead name server from holding up a run for the sake
// of two variables that few sites use.
const nameLookupLimit = 2 * time.Second

func (r *run) connect() error {
	defer r.timer.phase("connect", nil)()
	options, err := r.connectionOptions()
	if err != nil {
		return err
	}
	names := make(chan []string, 1)
	go func() { names <- lookUpNames(r.ctx, r.target, options.Family) }()
	if options.RemoteExec != "" || options.RemoteCopy != "" {
		found := <-names
		names <- found
		options.Env = slices.Concat(options.Env, found, []string{"__global=" + r.dir.Global})
	}

	// Nothing has changed yet, so the first interrupt need not wait.
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	go func() {
		select {
		case <-r.Stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	if r.session, err = r.dialer.Open(ctx, r.target, options); err != nil {
		if r.halted() {
			return errReported
		}
		return &report.Failure{Stage: "connect", Message: err.Error()}
	}
	r.setEnvironment(<-names)
	return nil
}

// connectionOptions fills what the command line leaves open from the host's data.
func (r *run) connectionOptions() (remote.Options, error) {
	options := r.Connection
	options.Timeout = cmp.Or(options.Timeout, r.Timeout)
	options.Shell = cmp.Or(options.Shell, r.RemoteShell)
	r.setEnvironment([]string{"__target_host=" + r.target.Host})
	var user, port, become string
	for key, setting := range map[string]*string{"cdist::user": &user, "cdist::port": &port, "cdist::become": &become} {
		found, _, err := r.data.Lookup(r.ctx, r.scope(nil, 0), key)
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

// gatherFacts also opens the workspace, in the same round trip.
func (r *run) gatherFacts() (err error) {
	defer r.timer.phase("facts", r.session)()
	var batch remote.Batch
	opening := workspace.Open(&batch, r.RemoteOutDir, r.DryRun)
	found, err := r.facts.Gather(r.ctx, r.session, &batch, facts.Request{
		Env: r.hostEnv, Shell: r.remoteShell(),
		Warn:  func(text string) { r.log(report.Warning, text) },
		Debug: func(text string) { r.log(report.Debug, text) },
	})
	if r.workspace, err = opening.Finish(err); err != nil {
		failure := asFailure(err)
		failure.Stage = cmp.Or(failure.Stage, "facts")
		return failure
	}
	r.found = found
	return nil
}
