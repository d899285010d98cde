package stages

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/types"
)

// collected is what one `cdist collect` has seen of the other hosts.
type collected struct {
	filter exportFilter
	digest [sha256.Size]byte
}

func (c collected) outdated(cache *exportCache, collector string) bool {
	exports, err := cache.matching(c.filter, exporterName(collector))
	return err != nil || digestOf(exports) != c.digest
}

// collection is a `cdist collect`. It stands for the rest of the run, so that it
// also gets the host's own exports that are declared after it.
type collection struct {
	collected
	declarer *node
	call     cconfig.Declaration
	kind     *types.Type
}

func isCollected(d *cconfig.Declaration) bool { return d.Exporter != "" }

// collectedNames lists the collected objects and all that they declare, and each
// of their types as a name without an id.
func (r *run) collectedNames() map[cconfig.Name]bool {
	names := map[cconfig.Name]bool{}
	for _, n := range r.ordered {
		if slices.ContainsFunc(n.Declarations, isCollected) {
			for _, member := range n.closure(func(n *node) []*node { return n.children }) {
				names[member.Name], names[cconfig.Name{Type: member.Name.Type}] = true, true
			}
		}
	}
	return names
}

// concernsCollection also holds for what an export that is gone leaves behind: a
// file with fewer fragments, or a record for a purge.
func (r *run) concernsCollection(n *node) bool {
	return slices.ContainsFunc(n.Declarations, isCollected) || r.formerlyCollected[n.Name] ||
		n.kind.Native == nativePurge && r.formerlyCollected[cconfig.Name{Type: purgedTypeName(n)}]
}

func (r *run) collected() []collected {
	var seen []collected
	for _, c := range r.collections {
		seen = append(seen, c.collected)
	}
	return seen
}

func (r *run) collectOwn(c *collection, own *ownExport) error {
	if !c.filter.admits(own.export) {
		return nil
	}
	d, err := r.declareCollected(c, hostExport{exporterName(r.host.Name), own.export})
	if err == nil {
		own.collectedAs = append(own.collectedAs, d)
	}
	return err
}

func (m *manifestRun) collectCall(d *cconfig.Declaration, call localrun.Call) error {
	if len(call.Args) < 2 || strings.HasPrefix(call.Args[1], "-") {
		return &types.UsageError{Type: "cdist collect", Message: "name a type: cdist collect TYPE [--tag TAG]... [--notify NAME]..."}
	}
	kind, err := m.library.Load("__" + strings.TrimPrefix(call.Args[1], "__"))
	if err != nil {
		return err
	}
	// The options are the metaparameters, as a type without parameters takes them.
	options, err := (&types.Type{Name: "cdist collect", Singleton: true}).ParseCall(call.Args[2:])
	if err != nil {
		return err
	}
	d.Meta = options.Meta
	if err := firstError(m.readCallEnvironment(d, call), m.checkHandler(d.Meta.ConflictHandler)); err != nil {
		return err
	}
	c := &collection{collected: collected{filter: exportFilter{kind.Name, d.Meta.Tags}}, declarer: m.declarer, call: *d, kind: kind}
	exports, err := m.exports.matching(c.filter, exporterName(m.host.Name))
	if err != nil {
		return err
	}
	c.digest = digestOf(exports)

	m.awaitTurn()
	m.declaring.Lock()
	defer m.declaring.Unlock()
	if _, ordered := call.Getenv("CDIST_ORDER_DEPENDENCY"); ordered && m.previous != nil {
		c.call.Require = append(c.call.Require, *m.previous)
	}
	m.collections = append(m.collections, c)
	slices.SortStableFunc(exports, func(a, b hostExport) int { return strings.Compare(a.Host, b.Host) })
	before, _ := slices.BinarySearchFunc(exports, exporterName(m.host.Name), func(e hostExport, host string) int {
		return strings.Compare(e.Host, host)
	})
	err = m.collectAll(c, exports[:before])
	for i := 0; err == nil && i < len(m.ownExports); i++ {
		err = m.collectOwn(c, m.ownExports[i])
	}
	if err != nil {
		return err
	}
	return m.collectAll(c, exports[before:])
}

func (r *run) collectAll(c *collection, exports []hostExport) error {
	for _, export := range exports {
		if _, err := r.declareCollected(c, export); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) declareCollected(c *collection, from hostExport) (*cconfig.Declaration, error) {
	d, err := from.Export.Declaration(from.Host)
	if err == nil {
		err = r.localize(d, c, from.Export.Files)
	}
	if err == nil {
		err = r.imply(d, c.kind)
	}
	if err == nil {
		err = r.add(c.declarer, d, c.kind)
	}
	if err != nil && !errors.As(err, new(*cconfig.Conflict)) {
		return nil, fmt.Errorf("collecting %s from %s: %w", from.Export.Name, from.Host, err)
	}
	return d, err
}

// localize makes an export a declaration of the collector's.
func (r *run) localize(d *cconfig.Declaration, c *collection, files map[string]cconfig.Text) error {
	for name := range d.Given {
		if c.kind.Attribute(name) == nil {
			return fmt.Errorf("%s takes no --%s; configure that host again, or run `cdist exports forget %s`", c.kind.Name, name, d.Exporter)
		}
		if content, ok := files[name]; ok {
			// Named by content, so that equal exports of two hosts merge.
			path := filepath.Join(r.dir.Scratch, fmt.Sprintf("collected.%x", sha256.Sum256([]byte(content))))
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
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
	if call.Meta.ConflictHandler != "" {
		d.Meta.ConflictHandler = call.Meta.ConflictHandler
	}
	if d.Meta.Sensitive = d.Meta.Sensitive || call.Meta.Sensitive; d.Meta.Sensitive {
		r.secrets.learnAll(c.kind, d.Given, d.Stdin)
	}
	return r.checkHandler(d.Meta.ConflictHandler)
}
