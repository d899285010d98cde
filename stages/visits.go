package stages

import (
	"context"
	"io"
	"time"

	"cdist/conf/facts"
	"cdist/internal/report"
	"cdist/stages/internal/command"
	"cdist/stages/internal/host"
	"cdist/stages/internal/resource"
	"cdist/stages/internal/undo"
)

// Undo takes back each host's last run that is not undone yet, and returns a result
// for each. It runs nothing of the site, whose data may only steer the connection.
func Undo(ctx context.Context, options Options, hosts []Host, reporter report.Reporter) ([]report.Host, error) {
	return visitEach(ctx, options, hosts, reporter, undo.Last)
}

// RunCommand runs shell code on each host. It takes no lock and keeps no journal, and
// the site's data may only steer the connection.
func RunCommand(ctx context.Context, options Options, hosts []Host, reporter report.Reporter, code string) ([]report.Host, error) {
	return visitEach(ctx, options, hosts, reporter, func(h *host.Host) report.Host { return command.Run(h, code) })
}

// Inspection is a host that has been reached, to be asked and not changed.
type Inspection struct{ host *host.Host }

// Name is the host's, as it was typed.
func (i Inspection) Name() string { return i.host.Name }

// Facts are the host's facts.
func (i Inspection) Facts() *facts.Facts { return i.host.Target.Facts() }

// Resources prints a type's records as a manifest that changes nothing.
func (i Inspection) Resources(typeName string, args []string, stdout io.Writer) error {
	_, err := resource.Show(i.host, typeName, args, stdout)
	return err
}

// Inspect calls ask for each host that can be reached, side by side as the options say.
func Inspect(ctx context.Context, options Options, hosts []Host, reporter report.Reporter, ask func(Inspection) error) ([]report.Host, error) {
	options.DryRun = true
	return visitEach(ctx, options, hosts, reporter, func(h *host.Host) report.Host {
		return h.Result(inspect(h, true, func(*run) error {
			if err := h.Target.Reach(); err != nil {
				return err
			}
			return ask(Inspection{h})
		}))
	})
}

// visitEach rolls work over the hosts. It gets each one unopened.
func visitEach(ctx context.Context, options Options, hosts []Host, reporter report.Reporter, work func(*host.Host) report.Host) ([]report.Host, error) {
	site, err := host.OpenSite(host.Options(options), reporter)
	if err != nil {
		return nil, err
	}
	defer site.Close()
	f := &fleet{Site: site}
	f.roll(ctx, hosts, func(ctx context.Context, m *member) {
		start, h := time.Now(), m.in(ctx, site)
		m.result = work(h)
		h.Close()
		m.result.Elapsed = time.Since(start)
		m.result.Timings, m.result.RoundTrips = h.Timer.Totals()
		reporter.HostFinished(m.result)
	})
	return f.end(), nil
}
