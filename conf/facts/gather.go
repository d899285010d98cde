package facts

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cdist/conf/facts/internal/core"
	"cdist/internal/shell"
	"cdist/remote"
)

// Request says how to gather one host's facts. Its functions may be nil.
type Request struct {
	// Env is NAME=value, exported for explorers and fact programs. Gather adds $__explorer.
	Env []string
	// Shell is remote_shell; the default is /bin/sh.
	Shell       string
	Warn, Debug func(string)
	// Do runs the first batch in place of the session, and may add to its end.
	Do func(*remote.Batch) error
}

// gathering is one call of Gather.
type gathering struct {
	Request
	catalog *Catalog
	marker  string
	found   findings
	sent    map[string]bool
}

// Gather adds its work to first, which must set $cdist_work, and runs it.
func (c *Catalog) Gather(ctx context.Context, session *remote.Session, first *remote.Batch, request Request) (*Facts, error) {
	request.Shell = cmp.Or(request.Shell, "/bin/sh")
	if request.Warn == nil {
		request.Warn = func(string) {}
	}
	if request.Do == nil {
		request.Do = func(batch *remote.Batch) error { return session.Do(ctx, batch) }
	}
	c.warnOnce.Do(func() {
		for _, warning := range c.warnings {
			request.Warn(warning)
		}
	})
	g := &gathering{Request: request, catalog: c, marker: newMarker(), sent: map[string]bool{}}
	g.found.explored = map[string]explored{}
	if err := g.firstTrip(first); err != nil {
		return nil, err
	}
	if err := g.secondTrip(ctx, session); err != nil {
		return nil, err
	}
	facts := g.found.assemble()
	facts.sent = g.sent
	if request.Debug != nil {
		for _, origin := range facts.origins {
			request.Debug("fact " + origin.String())
		}
	}
	return facts, nil
}

func (g *gathering) firstTrip(batch *remote.Batch) error {
	const probeLimit = 16 << 20
	probe := batch.Run(remote.Command{Label: "built-in facts", Code: g.prelude() + core.Probe(), Limit: probeLimit})
	explorers := g.queueExplorers(batch, false)
	external := g.queueExternal(batch)
	if err := g.Do(batch); err != nil {
		return fmt.Errorf("gathering facts: %w", err)
	}
	dump, err := core.Parse(probe.Stdout)
	if err != nil {
		return err
	}
	if err := g.readExplorers(explorers); err != nil {
		return err
	}
	g.found.derived = dump.Explorers(string(bytes.TrimSpace(g.found.explored["os"].output)))
	g.found.core = dump.Facts()
	if err := failed("running external facts", external); err != nil {
		return err
	}
	return g.readExternal(external.Stdout)
}

func (g *gathering) secondTrip(ctx context.Context, session *remote.Session) error {
	var batch remote.Batch
	explorers := g.queueExplorers(&batch, true)
	plans, custom := g.queueCustom(&batch)
	if batch.Len() > 0 {
		if err := session.Do(ctx, &batch); err != nil {
			return fmt.Errorf("gathering facts: %w", err)
		}
	}
	if err := g.readExplorers(explorers); err != nil || custom == nil {
		return err
	}
	if err := failed("running custom facts", custom); err != nil {
		return err
	}
	g.readCustom(plans, custom.Stdout)
	return nil
}

// prelude starts each command.
func (g *gathering) prelude() string {
	return "set +efu\ncdist_marker=" + g.marker + "\nexport " + shell.Join(g.Env...) + " __explorer=" + explorerDir + "\n"
}

// queueExplorers returns a reply for each of the catalog's explorers, or nil
// for those of the other trip.
func (g *gathering) queueExplorers(batch *remote.Batch, late bool) []*remote.Reply {
	explorers := g.catalog.explorers
	if !slices.ContainsFunc(explorers, func(e explorer) bool { return e.late == late }) {
		return nil
	}
	g.catalog.sendExplorers(batch, g.found.derived, g.sent)
	replies := make([]*remote.Reply, len(explorers))
	for i, e := range explorers {
		if e.late != late {
			continue
		}
		code := g.Shell + " -e " + explorerDir + "/" + shell.Quote(e.name)
		if late && g.catalog.custom != nil {
			// Custom facts run in the same batch, and may ask for this one.
			code += fmt.Sprintf(" >%[1]s && cat %[1]s", lateOutput(i))
		}
		replies[i] = batch.Run(remote.Command{Label: "global explorer " + e.name, Code: g.prelude() + code})
	}
	return replies
}

func lateOutput(index int) string { return fmt.Sprintf(`"$cdist_work"/conf/explored.%d`, index) }

func (g *gathering) readExplorers(replies []*remote.Reply) error {
	for i, reply := range replies {
		if reply == nil {
			continue
		}
		e := g.catalog.explorers[i]
		if err := failed("global explorer "+e.name+" ("+e.path+")", reply); err != nil {
			return err
		}
		if len(reply.Stderr) > 0 && g.Debug != nil {
			g.Debug("global explorer " + e.name + ": " + strings.TrimSpace(string(reply.Stderr)))
		}
		g.found.explored[e.name] = explored{e.path, reply.Stdout}
	}
	return nil
}

func failed(what string, reply *remote.Reply) error {
	if reply.Status == 0 {
		return nil
	}
	stderr := ""
	if text := strings.TrimSpace(string(reply.Stderr)); text != "" {
		stderr = ":\n" + text
	}
	return fmt.Errorf("%s failed with exit status %d%s", what, reply.Status, stderr)
}
