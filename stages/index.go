package stages

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"cdist/cconfig"
	"cdist/internal/report"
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
	Relation relation     `json:"relation"`
	Object   cconfig.Text `json:"object"`
}

const declares relation = "declares"

// finishTree leaves the tree as people and `cdist explain` read it.
func (r *run) finishTree() (err error) {
	defer r.timer.phase("finish")()
	nodes := r.inDeclarationOrder()
	for _, n := range nodes {
		if n.view.HoldsSecret() {
			err = firstError(err, n.wipe())
		} else if len(n.steps) > 0 {
			err = firstError(err, r.secrets.scrubFile(n.dir, "code-remote"), r.secrets.scrubFile(n.dir, "code-local"))
		}
		err = firstError(err, n.storeContext())
	}
	global := r.messages.global
	return firstError(err, r.messages.flush(), r.secrets.scrubFile(global, "messages"),
		global.Append("typeorder", r.callOrder...), r.writeIndex(nodes))
}

func (r *run) writeIndex(nodes []*node) error {
	file, err := os.OpenFile(r.messages.global.Path(indexFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = encoder.Encode(r.indexEntry(nodes[i]))
	}
	return errors.Join(err, buffer.Flush(), file.Close())
}

func (r *run) indexEntry(n *node) indexEntry {
	entry := indexEntry{
		Name: cconfig.Text(n.Name.String()), Status: n.status(), Left: !n.selected, Sensitive: n.view.HoldsSecret(), Tags: n.Tags(),
	}
	for _, d := range n.Declarations {
		entry.Declarations = append(entry.Declarations, indexDeclaration{d.Path(), d.Exporter})
	}
	for _, name := range n.Parameters.Names() {
		values := r.secrets.scrubAll(n.Parameters[name])
		if n.view.Sensitive || n.Schema.Sensitive(name) {
			values = []string{hidden}
		}
		entry.Values = append(entry.Values, indexValue{name, values, n.origin(name)})
	}
	seen := map[*node]bool{}
	for _, dependency := range n.dependencies {
		if !seen[dependency.on] || dependency.relation == notifiedBy {
			entry.Edges = append(entry.Edges, indexEdge{dependency.relation, cconfig.Text(dependency.on.Name.String())})
		}
		seen[dependency.on] = true
	}
	for _, child := range n.awaited {
		entry.Edges = append(entry.Edges, indexEdge{declares, cconfig.Text(child.Name.String())})
	}
	return entry
}

func (n *node) origin(parameter string) string {
	value := n.Parameters[parameter]
	for _, d := range slices.Backward(n.Declarations) {
		if given, ok := d.Given[parameter]; ok && slices.Equal(given, value) {
			return "given at " + d.Position.String()
		}
	}
	for _, d := range n.Declarations {
		if implied, ok := d.Implied[parameter]; ok && slices.Equal(implied, value) {
			return cmp.Or(d.Origins[parameter], "default")
		}
	}
	return "merged by --conflicthandler " + n.Handler()
}
