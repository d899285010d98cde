package stages

import (
	"context"
	"time"

	"cdist/internal/report"
	"cdist/stages/internal/host"
	"cdist/stages/internal/undo"
)

// Undo takes back each host's last run that is not undone yet, and returns a result
// for each. It runs nothing of the site, whose data may only steer the connection.
func Undo(ctx context.Context, options Options, hosts []Host, reporter report.Reporter) ([]report.Host, error) {
	site, err := host.OpenSite(host.Options(options), reporter)
	if err != nil {
		return nil, err
	}
	defer site.Close()
	f := &fleet{Site: site}
	f.roll(ctx, hosts, f.undo)
	return f.end(), nil
}

func (f *fleet) undo(ctx context.Context, m *member) {
	start := time.Now()
	h := host.New(ctx, f.Site, m.Name, m.Tags)
	m.result = undo.Last(h)
	h.Close()
	m.result.Elapsed = time.Since(start)
	m.result.Timings, m.result.RoundTrips = h.Timer.Totals()
	f.Reporter.HostFinished(m.result)
}
