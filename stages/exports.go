package stages

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/types"
)

// exportCache reads each host's file once, and follows this process's writes.
type exportCache struct {
	store  cconfig.ExportStore
	mutex  sync.Mutex
	byHost map[string][]cconfig.Export
}

func newExportCache(store cconfig.ExportStore) *exportCache {
	return &exportCache{store: store, byHost: map[string][]cconfig.Export{}}
}

type hostExport struct {
	Host   string
	Export cconfig.Export
}

// matching lists, by host, what hosts other than the collector have stored.
func (c *exportCache) matching(wanted exportFilter, collector string) ([]hostExport, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	hosts, err := c.store.Hosts()
	hosts = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(hosts, maps.Keys(c.byHost)))))
	var found []hostExport
	for _, host := range hosts {
		if _, loaded := c.byHost[host]; host == collector {
			continue
		} else if !loaded {
			exports, err := c.store.Load(host)
			if err != nil {
				return nil, err
			}
			c.byHost[host] = exports
		}
		for _, export := range c.byHost[host] {
			if wanted.admits(export) {
				found = append(found, hostExport{host, export})
			}
		}
	}
	return found, err
}

// replace shows a dry run's exports to the other hosts of that run, and stores nothing.
func (c *exportCache) replace(host string, exports []cconfig.Export, dryRun bool) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byHost[host] = exports; dryRun {
		return nil
	}
	return c.store.Replace(host, exports)
}

// exportFilter selects exports of one type that have all of the tags.
type exportFilter struct {
	typeName string
	tags     []string
}

func (f exportFilter) admits(export cconfig.Export) bool {
	return strings.HasPrefix(string(export.Name), f.typeName+"/") &&
		!slices.ContainsFunc(f.tags, func(tag string) bool { return !hasTag(export.Tags, []string{tag}) })
}

// collected is what one `cdist collect` has seen of the other hosts.
type collected struct {
	filter exportFilter
	digest [sha256.Size]byte
}

func digestOf(exports []hostExport) [sha256.Size]byte {
	content, _ := json.Marshal(exports) // they have come from JSON
	return sha256.Sum256(content)
}

func (c collected) outdated(cache *exportCache, collector string) bool {
	exports, err := cache.matching(c.filter, exporterName(collector))
	return err != nil || digestOf(exports) != c.digest
}

// exporterName leaves out the user, who is no part of a host's identity.
func exporterName(host string) string {
	if at := strings.LastIndexByte(host, '@'); at > 0 {
		return host[at+1:]
	}
	return host
}

// collection is a `cdist collect`. It stands for the rest of the run, so that it
// also gets the host's own exports that are declared after it.
type collection struct {
	collected
	declarer *node
	call     cconfig.Declaration
	kind     *types.Type
}

type ownExport struct {
	declarer *node
	export   cconfig.Export
	// collectedAs holds what the host's own collections have made of it.
	collectedAs []*cconfig.Declaration
}

type exporting struct {
	ownExports  []*ownExport
	collections []*collection
	// formerlyCollected holds, in the second visit, the first one's collectedNames.
	formerlyCollected map[cconfig.Name]bool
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

func (r *run) withdrawExports(declarer *node) (err error) {
	var void []*cconfig.Declaration
	r.ownExports = slices.DeleteFunc(r.ownExports, func(own *ownExport) bool {
		if own.declarer == declarer {
			void = append(void, own.collectedAs...)
		}
		return own.declarer == declarer
	})
	r.collections = slices.DeleteFunc(r.collections, func(c *collection) bool { return c.declarer == declarer })
	for _, d := range void {
		err = firstError(err, r.undeclare(d))
	}
	return err
}

// storeExports follows a run that has succeeded. Under --only and --skip all
// manifests have still run, so the exports are whole. A one-off manifest that
// exports nothing leaves those of the site alone.
func (r *run) storeExports() error {
	if len(r.unseen) > 0 || r.InitialManifest != "" && len(r.ownExports) == 0 {
		return nil
	}
	var exports []cconfig.Export
	stored := map[[sha256.Size]byte]bool{}
	for _, own := range r.ownExports {
		if digest := digestOf([]hostExport{{Export: own.export}}); !stored[digest] {
			stored[digest], exports = true, append(exports, own.export)
		}
	}
	return r.exports.replace(exporterName(r.host.Name), exports, r.DryRun)
}

// export keeps what the call says and what this host's data adds; defaults are
// left to the collector.
func (r *run) export(declarer *node, d *cconfig.Declaration, kind *types.Type) error {
	values := d.Values()
	for name := range d.Implied {
		if d.Origins[name] == "" {
			delete(values.Parameters, name)
		}
	}
	if values.Parameters.Has("template") && kind.Attribute("source") != nil {
		content, err := r.contentOf(d, kind)
		if err != nil {
			return err
		}
		delete(values.Parameters, "template")
		values.Parameters["source"], values.Stdin = []string{"-"}, cconfig.NewContent(content)
	}
	tags := (&cconfig.Object{Name: d.Name, Declarations: []*cconfig.Declaration{d}}).Tags()
	export, err := cconfig.NewExport(d, values, tags)
	if err != nil {
		return err
	}
	export.Files = r.runFilesIn(values.Parameters)
	own := &ownExport{declarer: declarer, export: export}
	r.ownExports = append(r.ownExports, own)
	for _, c := range r.collections {
		if err := r.collectOwn(c, own); err != nil {
			return err
		}
	}
	return nil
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

// runFilesIn reads the files under $__global that parameters name, since the
// host's next run replaces them.
func (r *run) runFilesIn(parameters cconfig.Parameters) map[string]cconfig.Text {
	files := map[string]cconfig.Text{}
	for name := range parameters {
		if path := parameters.Get(name); strings.HasPrefix(path, r.dir.Global+"/") {
			if content, err := os.ReadFile(path); err == nil {
				files[name] = cconfig.Text(content)
			}
		}
	}
	return files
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

// ExportingHosts lists the hosts whose exports are stored.
func ExportingHosts(options Options) ([]string, error) { return options.exportStore().Hosts() }

// ForgetExports removes the exports of a host that is retired.
func ForgetExports(options Options, host string) error {
	store := options.exportStore()
	hosts, err := store.Hosts()
	if err == nil && !slices.Contains(hosts, exporterName(host)) {
		err = fmt.Errorf("%s holds no exports of %s; `cdist exports list` shows the hosts", store, host)
	}
	if err != nil {
		return err
	}
	return store.Replace(exporterName(host), nil)
}
