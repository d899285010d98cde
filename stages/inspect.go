package stages

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"cdist/conf/facts"
	"cdist/internal/localrun"
	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/declare"
	"cdist/stages/internal/host"
	"cdist/stages/internal/lastrun"
	"cdist/stages/internal/resource"
)

// visit gives work a run that leaves no tree and changes nothing by itself. If
// online, the connection is being made.
func visit(ctx context.Context, options Options, target Host, reporter report.Reporter, online bool, work func(*run) error) error {
	site, err := host.OpenSite(host.Options(options), reporter)
	if err != nil {
		return err
	}
	defer site.Close()
	h := target.in(ctx, site)
	defer h.Close()
	return inspect(h, online, work)
}

func inspect(h *host.Host, online bool, work func(*run) error) (err error) {
	if online {
		err = h.Open(true)
	} else {
		err = h.OpenOffline()
	}
	if err != nil {
		return err
	}
	r := newRun(h, declare.NewExportCache(h.ExportStore()), catalog.Selection{})
	h.OpenDrivers(r.catalog)
	return cmp.Or(work(r), h.Transcripts.Release())
}

// Facts gathers a host's facts.
func Facts(ctx context.Context, options Options, host Host, reporter report.Reporter) (found *facts.Facts, err error) {
	options.DryRun = true
	err = visit(ctx, options, host, reporter, true, func(r *run) error {
		err := r.host.Target.Reach()
		found = r.host.Target.Facts()
		return err
	})
	return found, err
}

// Query answers `cdist fact`, `lookup`, `call` or `render` as a script of the
// host's run would be answered. A host without a name has no facts.
func Query(ctx context.Context, options Options, host Host, reporter report.Reporter, args []string, stdout, stderr io.Writer) (status int, err error) {
	options.DryRun = true
	err = visit(ctx, options, host, reporter, host.Name != "", func(r *run) error {
		dir, err := os.Getwd()
		if err == nil {
			err = r.host.Target.Reach()
		}
		if err == nil {
			status = r.host.Data.Query(dir, args, stdout, stderr)
		}
		return err
	})
	return status, err
}

// Resources prints a type's records on a host as a manifest that changes
// nothing. If args set a record, it prints nothing and returns the manifest that
// does so.
func Resources(ctx context.Context, options Options, host Host, reporter report.Reporter, typeName string, args []string, stdout io.Writer) (manifest string, err error) {
	options.DryRun = true
	err = visit(ctx, options, host, reporter, true, func(r *run) (err error) {
		if err = r.host.Target.Reach(); err == nil {
			manifest, err = resource.Show(r.host, typeName, args, stdout)
		}
		return err
	})
	return manifest, err
}

// ResourceManifest returns the manifest that sets a record, or nothing if args ask for
// a listing. It contacts no host.
func ResourceManifest(options Options, typeName string, args []string) (string, error) {
	site, err := host.OpenSite(host.Options(options), nil)
	if err != nil {
		return "", err
	}
	defer site.Close()
	return resource.Manifest(site.Library, typeName, args)
}

// WithTarget gives work a connection and the target's directories. Unless this
// is a dry run, it holds the host's lock.
func WithTarget(ctx context.Context, options Options, host Host, work func(session *remote.Session, workDir, stateDir string) error) error {
	options.LogLevel, options.ShowOutput = report.Off, false
	return visit(ctx, options, host, nil, true, func(r *run) error {
		target := &r.host.Target
		if err := target.OpenWorkspace(); err != nil {
			return err
		}
		return work(target.Session, target.Workspace.WorkDir, target.Workspace.StateDir)
	})
}

// Shell starts a shell in which types can be called. They are checked and
// written under $__global/object, and nothing is applied.
func Shell(ctx context.Context, options Options, program string) error {
	options.LogLevel, options.ShowOutput = report.Off, false
	return visit(ctx, options, Host{Name: "cdist-shell-no-target-host"}, nil, false, func(r *run) error {
		err := r.declarer.Shell(program)
		// The status of the user's last command says nothing about cdist.
		if exit, ok := errors.AsType[*localrun.ExitError](err); ok && exit.Status != 127 {
			return nil
		}
		return err
	})
}

// Explain shows who declared an object in the host's last run, where each of its
// values came from, its edges and its code.
func Explain(options Options, hostName, object string, w io.Writer) error {
	return lastrun.Explain(host.Options(options), hostName, object, w)
}

// Graph writes the dependency graph of the host's last run as DOT. Each arrow
// points to the object that comes later.
func Graph(options Options, hostName string, w io.Writer) error {
	return lastrun.Graph(host.Options(options), hostName, w)
}

// ExportingHosts lists the hosts whose exports are stored.
func ExportingHosts(options Options) ([]string, error) {
	return (*host.Options)(&options).ExportStore().Hosts()
}

// ForgetExports removes the exports of a host that is retired.
func ForgetExports(options Options, hostName string) error {
	return declare.Forget((*host.Options)(&options).ExportStore(), hostName)
}
