package declare

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
	"cdist/types"
)

// Collected is what one `cdist collect` has seen of the other hosts.
type Collected struct {
	filter exportFilter
	digest [sha256.Size]byte
}

// Outdated reports whether they have exported something else since.
func (c Collected) Outdated(cache *ExportCache, collector string) bool {
	exports, err := cache.matching(c.filter, exporterName(collector), nil)
	return err != nil || digestOf(exports) != c.digest
}

// collection is a `cdist collect`. It stands for the rest of the run, so that it
// also gets the host's own exports that are declared after it.
type collection struct {
	Collected
	collector *catalog.Object
	call      cconfig.Declaration
	kind      *types.Type
}

// Collected lists what the run's collections have seen.
func (e *Exports) Collected() (seen []Collected) {
	for _, c := range e.collections {
		seen = append(seen, c.Collected)
	}
	return seen
}

func (r *run) collectCall(d *cconfig.Declaration, call localrun.Call) error {
	if r.ahead {
		return host.ErrTooEarly
	}
	if len(call.Args) < 2 || strings.HasPrefix(call.Args[1], "-") {
		return &types.UsageError{Type: "cdist collect", Message: "name a type: cdist collect TYPE [--tag TAG]... [--notify NAME]..."}
	}
	kind, err := r.host.Library.Load("__" + strings.TrimPrefix(call.Args[1], "__"))
	if err != nil {
		return err
	}
	// The options are the metaparameters, as a type without parameters takes them.
	options, err := (&types.Type{Name: "cdist collect", Singleton: true}).ParseCall(call.Args[2:])
	if err != nil {
		return err
	}
	d.Meta = options.Meta
	if err := cmp.Or(r.readCallEnvironment(d, call), r.checkHandler(kind, d.Meta.ConflictHandler)); err != nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if _, ordered := call.Getenv("CDIST_ORDER_DEPENDENCY"); ordered && r.previous != nil {
		d.Require = append(d.Require, *r.previous)
	}
	return r.Exports.collect(&collection{Collected: Collected{filter: exportFilter{kind.Name, d.Meta.Tags}}, collector: r.object, call: *d, kind: kind})
}

// collect declares the exports in the order of their hosts' names.
func (e *Exports) collect(c *collection) error {
	self := exporterName(e.declarer.host.Name)
	exports, err := e.cache.matching(c.filter, self, e.declarer.host.Keys.In(e.declarer.host.Ctx).Value)
	if err != nil {
		return err
	}
	c.digest, e.collections = digestOf(exports), append(e.collections, c)
	for _, export := range e.own {
		if c.filter.admits(export) {
			exports = append(exports, hostExport{self, export})
		}
	}
	slices.SortStableFunc(exports, func(a, b hostExport) int { return strings.Compare(a.Host, b.Host) })
	for _, export := range exports {
		if err := e.declare(c, export); err != nil {
			return err
		}
	}
	return nil
}

func (e *Exports) collectOwn(c *collection, export cconfig.Export) error {
	if !c.filter.admits(export) {
		return nil
	}
	return e.declare(c, hostExport{exporterName(e.declarer.host.Name), export})
}

func (e *Exports) declare(c *collection, from hostExport) error {
	d, err := from.Export.Declaration(from.Host)
	if err == nil {
		err = e.localize(d, c, from.Export.Files)
	}
	if err == nil {
		err = e.declarer.imply(e.declarer.host.Ctx, d, c.kind)
	}
	if err == nil {
		_, err = e.declarer.catalog.Add(c.collector, d, c.kind)
	}
	if err != nil && !errors.As(err, new(*cconfig.Conflict)) {
		return fmt.Errorf("collecting %s from %s: %w", from.Export.Name, from.Host, err)
	}
	return err
}

// localize makes an export a declaration of the collector's.
func (e *Exports) localize(d *cconfig.Declaration, c *collection, files map[string]cconfig.Text) error {
	h := e.declarer.host
	for name := range d.Given {
		if c.kind.Attribute(name) == nil {
			return fmt.Errorf("%s takes no --%s; configure that host again, or run `cdist exports forget %s`", c.kind.Name, name, d.Exporter)
		}
		if content, ok := files[name]; ok {
			// It is named by its content, so that equal exports of two hosts merge.
			path, err := h.ScratchFile("collected", []byte(content))
			if err != nil {
				return err
			}
			d.Given[name] = []string{path}
		}
	}
	call := c.call
	d.Declarer, d.Position, d.Manifest, d.Require = call.Declarer, call.Position, call.Manifest, call.Require
	d.Meta.Notify = append(d.Meta.Notify, call.Meta.Notify...)
	d.Meta.Subscribe = append(d.Meta.Subscribe, call.Meta.Subscribe...)
	d.Meta.RequiredBy = append(d.Meta.RequiredBy, call.Meta.RequiredBy...)
	d.Meta.Retries, d.Meta.RetryDelay = cmp.Or(call.Meta.Retries, d.Meta.Retries), cmp.Or(call.Meta.RetryDelay, d.Meta.RetryDelay)
	d.Meta.ConflictHandler = cmp.Or(call.Meta.ConflictHandler, d.Meta.ConflictHandler)
	if d.Meta.Sensitive = d.Meta.Sensitive || call.Meta.Sensitive; d.Meta.Sensitive {
		h.Secrets.LearnAll(d.Name, c.kind, d.Given, d.Stdin)
	}
	return e.declarer.checkHandler(c.kind, d.Meta.ConflictHandler)
}
