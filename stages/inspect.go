package stages

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"cdist/conf/facts"
	"cdist/internal/localrun"
	"cdist/internal/report"
	"cdist/internal/statedir"
	"cdist/internal/workspace"
	"cdist/remote"
)

// visit gives work a run that leaves no tree and changes nothing by itself. If
// connected, the run has the host's facts.
func visit(ctx context.Context, options Options, host Host, reporter report.Reporter, connected bool, work func(*run) error) error {
	s, err := openSite(options, reporter)
	if err != nil {
		return err
	}
	defer s.close()
	r := newRun(ctx, s, host)
	defer r.close()
	openDir := func() (*statedir.Dir, error) { return statedir.OpenTemporary(ctx, cmp.Or(host.Name, "none")) }
	if connected {
		if err = r.open(openDir); err == nil {
			err = r.reach()
		}
	} else if r.dir, err = openDir(); err == nil {
		r.target.Host = host.Name
		r.setEnvironment([]string{"__target_host=" + host.Name, "__target_hostname=" + host.Name, "__target_fqdn=" + host.Name})
		err = r.furnishGlobal()
	}
	if err == nil {
		err = work(r)
	}
	if errors.Is(err, errReported) {
		return context.Canceled
	}
	return err
}

// Facts gathers a host's facts.
func Facts(ctx context.Context, options Options, host Host, reporter report.Reporter) (found *facts.Facts, err error) {
	options.DryRun = true
	err = visit(ctx, options, host, reporter, true, func(r *run) error {
		found = r.found.Load()
		return nil
	})
	return found, err
}

// Query answers `cdist fact`, `lookup`, `call` or `render` as a script of the
// host's run would be answered. A host without a name has no facts.
func Query(ctx context.Context, options Options, host Host, reporter report.Reporter, args []string, stdout, stderr io.Writer) (status int, err error) {
	options.DryRun = true
	err = visit(ctx, options, host, reporter, host.Name != "", func(r *run) (err error) {
		scope := r.scope(nil, 0)
		if scope.Dir, err = os.Getwd(); err == nil {
			status = r.data.Command(ctx, scope, args, stdout, stderr)
		}
		return err
	})
	return status, err
}

// WithTarget gives work a connection and the target's directories. Unless this
// is a dry run, it holds the host's lock.
func WithTarget(ctx context.Context, options Options, host Host, work func(session *remote.Session, workDir, stateDir string) error) error {
	options.LogLevel, options.ShowOutput = report.Off, false
	return visit(ctx, options, host, nil, false, func(r *run) (err error) {
		if r.target, err = remote.ParseTarget(host.Name); err != nil {
			return err
		}
		if err := r.dial(); err != nil {
			return err
		}
		if err := r.awaitSession(); err != nil {
			return err
		}
		var batch remote.Batch
		opening := workspace.Open(&batch, r.RemoteOutDir, r.DryRun)
		opened, err := opening.Finish(r.session.Do(ctx, &batch))
		if err != nil {
			return err
		}
		return work(r.session, opened.WorkDir, opened.StateDir)
	})
}

// Shell starts a shell in which types can be called. They are checked and
// written under $__global/object, and nothing is applied.
func Shell(ctx context.Context, options Options, program string) error {
	options.LogLevel, options.ShowOutput = report.Off, false
	const host = "cdist-shell-no-target-host"
	return visit(ctx, options, Host{Name: host}, nil, false, func(r *run) error {
		manifest := &manifestRun{run: r}
		script := localScript{declare: func(call localrun.Call) int { return manifest.serveCall(program, call) }}
		err := r.runner.Run(ctx, localrun.Script{
			Code: `exec "$1"`, Args: []string{cmp.Or(program, os.Getenv("SHELL"), "/bin/sh")}, Interactive: true,
			Env:   slices.Concat(r.localEnv, r.manifestEnv(program), []string{"__explorer=" + r.dir.Global + "/explorer"}),
			Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
			Handler: func(call localrun.Call) int { return r.serve(script, call) },
		})
		// The status of the user's last command says nothing about cdist.
		if exit := new(*localrun.ExitError); errors.As(err, exit) && (*exit).Status != 127 {
			return nil
		}
		return err
	})
}
