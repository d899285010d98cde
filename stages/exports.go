package stages

import (
	"crypto/sha256"
	"os"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types"
)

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
