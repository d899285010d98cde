package declare

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"cdist/cconfig"
	"cdist/conf/secrets"
	"cdist/internal/plan"
	"cdist/stages/internal/host"
	"cdist/types"
)

// Exports is what a host exports and collects in one run.
type Exports struct {
	declarer    *Declarer
	cache       *ExportCache
	own         []cconfig.Export
	collections []*collection
}

// Store follows a run that has succeeded. Under --only and --skip all manifests
// have still run, unless one could not. A one-off manifest that exports nothing
// leaves those of the site alone.
func (e *Exports) Store() error {
	h := e.declarer.host
	if len(e.declarer.catalog.Schedule.Unseen()) > 0 || h.InitialManifest != "" && len(e.own) == 0 {
		return nil
	}
	var exports []cconfig.Export
	stored := map[[sha256.Size]byte]bool{}
	for _, export := range e.own {
		// Only now are all of the host's secrets known.
		export.Sensitive = export.Sensitive || holdsSecret(export, &h.Secrets)
		if digest := digestOf([]hostExport{{Export: export}}); !stored[digest] {
			stored[digest], exports = true, append(exports, export)
		}
	}
	sealed, err := seal(h.Site, exports)
	if err != nil {
		return err
	}
	return e.cache.replace(exporterName(h.Name), exports, sealed, h.DryRun)
}

// seal encrypts the exports that have a secret, if the site has recipients.
func seal(site *host.Site, exports []cconfig.Export) ([]cconfig.Export, error) {
	recipients := sync.OnceValues(func() (*secrets.Recipients, error) { return secrets.SiteRecipients(site.Conf.OwnDirs()) })
	sealed := slices.Clone(exports)
	for i, export := range exports {
		if !export.Sensitive && !hasSensitiveParameter(site.Library, export) {
			continue
		}
		keys, err := recipients()
		if keys != nil {
			sealed[i], err = export.Seal(keys.EncryptValue)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot encrypt the export %s: %w", export.Name, err)
		}
	}
	return sealed, nil
}

func hasSensitiveParameter(library *types.Library, export cconfig.Export) bool {
	typeName, _, _ := strings.Cut(string(export.Name), "/")
	kind, err := library.Load(typeName)
	return err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(export.Parameters)), plan.Schema{Type: kind}.Sensitive)
}

func holdsSecret(export cconfig.Export, known *host.Secrets) bool {
	texts := slices.AppendSeq([]cconfig.Text{export.Stdin}, maps.Values(export.Files))
	for _, values := range export.Parameters {
		texts = append(texts, values...)
	}
	return slices.ContainsFunc(texts, func(text cconfig.Text) bool { return known.Holds(string(text)) })
}

// export keeps what the call says and what this host's data adds; defaults are
// left to the collector. A template is rendered here, where its data is.
func (e *Exports) export(call typeCall) error {
	d, values, roles := call.declaration, call.declaration.Values(), call.kind.Roles()
	if values.Parameters.Has(roles.Template) && roles.ContentFile != "" {
		asker := e.declarer.catalog.Asker(d, &plan.Object{Name: d.Name, Type: call.kind, Parameters: d.Values().Parameters})
		content, err := e.declarer.host.Data.Content(d.Name, values, roles, asker)
		if err != nil {
			return err
		}
		delete(values.Parameters, roles.Template)
		values.Parameters[roles.ContentFile], values.Stdin = []string{"-"}, cconfig.NewContent(content)
		d.Meta.Sensitive = d.Meta.Sensitive || e.declarer.host.Secrets.Marked(d.Name)
	}
	for name := range d.Implied {
		if d.Origins[name] == "" {
			delete(values.Parameters, name)
		}
	}
	tags := (&cconfig.Object{Name: d.Name, Declarations: []*cconfig.Declaration{d}}).Tags()
	export, err := cconfig.NewExport(d, values, tags)
	if err != nil {
		return err
	}
	export.Files = e.runFilesIn(values.Parameters)
	e.own = append(e.own, export)
	for _, c := range e.collections {
		if err := e.collectOwn(c, export); err != nil {
			return err
		}
	}
	return nil
}

// runFilesIn reads the files under $__global that parameters name, since the
// host's next run replaces them.
func (e *Exports) runFilesIn(parameters cconfig.Parameters) map[string]cconfig.Text {
	files := map[string]cconfig.Text{}
	for name := range parameters {
		if path := parameters.Get(name); strings.HasPrefix(path, e.declarer.host.Dir.Global+"/") {
			if content, err := os.ReadFile(path); err == nil {
				files[name] = cconfig.Text(content)
			}
		}
	}
	return files
}
