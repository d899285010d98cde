// Package lastrun writes what a run leaves for people beside its tree, and reads
// it again for `cdist explain` and `cdist graph`.
package lastrun

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"sync"

	"cdist/cconfig"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
)

// indexFile, in $__global, holds a line of JSON for each object: what the tree's
// files do not say. Its format is part of the state directory's.
const indexFile = "objects.jsonl"

type indexEntry struct {
	Name         cconfig.Text       `json:"name"`
	Status       report.Status      `json:"status,omitempty"`
	Left         bool               `json:"left_out,omitempty"`
	Sensitive    bool               `json:"sensitive,omitempty"`
	Tags         []string           `json:"tags"`
	Declarations []indexDeclaration `json:"declarations"`
	Values       []indexValue       `json:"values,omitempty"`
	Edges        []indexEdge        `json:"edges,omitempty"`
	Providers    []string           `json:"providers,omitempty"`
	Found        []string           `json:"found,omitempty"`
}

type indexDeclaration struct {
	Path     cconfig.Path `json:"path"`
	Exporter string       `json:"exporter,omitempty"`
}

type indexValue struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
	Origin string   `json:"origin"`
}

// indexEdge says that the entry's object comes after another.
type indexEdge struct {
	Relation catalog.Relation `json:"relation"`
	Object   cconfig.Text     `json:"object"`
}

const declares catalog.Relation = "declares"

// Write ends a run: it takes the secrets out of the tree, and writes the index.
func Write(h *host.Host, c *catalog.Catalog, succeeded bool) (err error) {
	defer h.Timer.Phase("finish")()
	objects := c.Objects()
	hidden := map[string]bool{}
	var whole []*catalog.Object
	for _, o := range objects {
		o.StoreContext()
		allValues := hidesValues(o, &h.Secrets)
		if allValues || h.Secrets.Marked(o.Name) {
			hidden[o.Name.String()] = true
		} else if !o.View.HoldsSecret() {
			whole = append(whole, o)
			continue
		}
		wipe(o, allValues)
	}
	var flushing sync.WaitGroup
	flushing.Go(func() { err = h.Tree.Flush() })
	indexErr := writeIndex(h, c, objects)
	flushing.Wait()
	err = cmp.Or(err, indexErr, h.Messages.Flush(), maskMessages(h, hidden), maskTree(h, whole), h.Global.Append("typeorder", c.CallOrder()...))
	if h.DryRun {
		return err
	}
	return cmp.Or(err, h.SecretFiles.Store(succeeded && h.InitialManifest == "" && len(h.Only)+len(h.Skip) == 0))
}

func writeIndex(h *host.Host, c *catalog.Catalog, objects []*catalog.Object) error {
	file, err := os.OpenFile(h.Global.Path(indexFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	for i := 0; i < len(objects) && err == nil; i++ {
		entry := entryOf(objects[i], &c.Edges, &h.Secrets)
		entry.Providers, entry.Found = h.Transcripts.Provision(objects[i].View)
		err = encoder.Encode(entry)
	}
	return errors.Join(err, buffer.Flush(), file.Close())
}

func entryOf(o *catalog.Object, edges *catalog.Edges, secrets *host.Secrets) indexEntry {
	allValues := hidesValues(o, secrets)
	entry := indexEntry{
		Name: cconfig.Text(o.Name.String()), Status: o.Status(), Left: !o.Selected, Sensitive: allValues || secrets.Covers(o.View), Tags: o.Tags(),
	}
	for _, d := range o.Declarations {
		entry.Declarations = append(entry.Declarations, indexDeclaration{d.Path(), d.Exporter})
	}
	for _, name := range o.Parameters.Names() {
		values := secrets.MaskAll(o.Parameters[name])
		if allValues || o.Schema.Sensitive(name) {
			values = []string{host.Hidden}
		}
		entry.Values = append(entry.Values, indexValue{name, values, origin(o, name)})
	}
	seen := map[*catalog.Object]bool{}
	for _, dependency := range edges.Dependencies(o) {
		if !seen[dependency.On] || dependency.Relation == catalog.NotifiedBy {
			entry.Edges = append(entry.Edges, indexEdge{dependency.Relation, cconfig.Text(dependency.On.Name.String())})
		}
		seen[dependency.On] = true
	}
	for _, child := range edges.Contents(o) {
		entry.Edges = append(entry.Edges, indexEdge{declares, cconfig.Text(child.Name.String())})
	}
	return entry
}

func origin(o *catalog.Object, parameter string) string {
	value := o.Parameters[parameter]
	for _, d := range slices.Backward(o.Declarations) {
		if given, ok := d.Given[parameter]; ok && slices.Equal(given, value) {
			return "given at " + d.Position.String()
		} else if ok && slices.Contains(d.Meta.Append, parameter) {
			return "appended to at " + d.Position.String()
		}
	}
	for _, d := range o.Declarations {
		if implied, ok := d.Implied[parameter]; ok && slices.Equal(implied, value) {
			return cmp.Or(d.Origins[parameter], "default")
		}
	}
	return "merged by --conflicthandler " + o.Handler()
}
