package stages

import (
	"fmt"
	"os"
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/types"
)

// Limits on the tree, far above real use, that end a runaway expansion.
const (
	deepestNesting = 100
	mostObjects    = 50_000
)

func (r *run) expansionOf(declarer *node) *expansion {
	if declarer == nil {
		return &r.top
	}
	return &declarer.expansion
}

// add merges a declaration into the tree, in memory and on disk. If it fails,
// the tree is as before.
func (r *run) add(declarer *node, d *cconfig.Declaration, kind *types.Type) (err error) {
	from := r.expansionOf(declarer)
	n, known := r.nodes[d.Name]
	if known {
		err = r.redeclare(n, d)
	} else {
		n, err = r.create(declarer, d, kind, len(from.calls))
	}
	if err != nil {
		return err
	}
	n.declarers[d.Declarer]++
	firstByDeclarer := n.declarers[d.Declarer] == 1
	from.calls = append(from.calls, d)
	r.changed = true
	r.callOrder = append(r.callOrder, d.Name.String())
	if declarer != nil && firstByDeclarer {
		from.children = append(from.children, n)
	}
	return n.dir.Note(d, firstByDeclarer)
}

func (r *run) create(declarer *node, d *cconfig.Declaration, kind *types.Type, place int) (*node, error) {
	n := &node{
		Object: &cconfig.Object{Name: d.Name, Schema: schema{kind}, Declarations: []*cconfig.Declaration{d}, Values: d.Values()},
		kind:   kind, dir: cconfig.DirOf(r.dir.Global+"/object", d.Name), order: []int{place}, declarers: map[*cconfig.Object]int{},
	}
	if declarer != nil {
		n.order = append(slices.Clip(declarer.order), place)
	}
	if len(n.order) > deepestNesting {
		path := d.Path()
		return nil, &report.Failure{
			Message: fmt.Sprintf("objects are nested deeper than the limit of %d: %s > ... > %s", deepestNesting, path[:2], path[max(len(path)-2, 0):]),
			Hint:    "a type that declares itself needs a condition that ends it",
		}
	}
	if len(r.nodes) >= mostObjects {
		return nil, fmt.Errorf("the host has more objects than the limit of %d", mostObjects)
	}
	if err := n.dir.Create(n.Schema, n.Values); err != nil {
		return nil, err
	}
	r.nodes[d.Name] = n
	r.renewView(n)
	return n, nil
}

func (r *run) redeclare(n *node, d *cconfig.Declaration) error {
	if n.merged != nil {
		return r.redeclareMerged(n, d)
	}
	if n.Repeats(d) && (n.view.Sensitive || !d.Meta.Sensitive) {
		n.Declarations = append(n.Declarations, d)
		return nil
	}
	n.Declarations = append(n.Declarations, d)
	values, err := n.Merge()
	n.Declarations = n.Declarations[:len(n.Declarations)-1]
	switch {
	case err != nil:
		return err
	case !n.Equal(values) && n.begun() && d.Override:
		r.log(report.Warning, fmt.Sprintf("%s: %s has already started, so CDIST_OVERRIDE has no effect on this run", d.Position, n.Name))
		d.Override, d.Given, d.Implied, d.Stdin = false, n.Parameters, nil, n.Stdin
	case !n.Equal(values) && n.begun():
		return &report.Failure{
			Message: "the object cannot be overridden: its code has been generated already",
			Hint:    "give the parent object the same requirements as its heir, or let the heir's manifest need no explorer",
		}
	case !n.begun():
		if err := r.setValues(n, values, d.Meta.Sensitive); err != nil {
			return err
		}
	}
	n.Declarations = append(n.Declarations, d)
	return nil
}

// begun reports whether the object's values have had an effect that stays.
func (n *node) begun() bool {
	if n.compared || n.generated && !n.passedOver {
		return true
	}
	return n.opened && slices.ContainsFunc(n.children, func(child *node) bool { return len(child.declarers) == 1 && child.begun() })
}

// setValues takes back all that followed from the old values.
func (r *run) setValues(n *node, values cconfig.Values, sensitive bool) error {
	sameStdin := n.Stdin.Equal(values.Stdin) && (n.Stdin == nil) == (values.Stdin == nil)
	if n.Equal(values) && sameStdin && (n.view.Sensitive || !sensitive) {
		return nil
	}
	n.Values = values
	n.findings = findings{}
	r.renewView(n)
	n.view.Sensitive = n.view.Sensitive || sensitive
	return r.revoke(n)
}

func (r *run) renewView(n *node) {
	r.retract(n)
	n.view = &plan.Object{
		Name: n.Name, Type: n.kind, Dir: string(n.dir), Identity: n.kind.Identity(n.Name.ID, n.Parameters),
		Parameters: n.Parameters, Order: n.order,
		Sensitive: slices.ContainsFunc(n.Declarations, func(d *cconfig.Declaration) bool { return d.Meta.Sensitive }),
	}
	n.checked = false
	r.unadmitted = append(r.unadmitted, n)
	r.changed = true
}

// revoke takes back an object's expansion, and whatever its scripts wrote.
func (r *run) revoke(n *node) error {
	if err := r.withdraw(n); err != nil {
		return err
	}
	if err := n.dir.Reset(n.Object); err != nil {
		return err
	}
	n.context = ""
	return n.storeFindings()
}

func (r *run) withdraw(n *node) error {
	children := n.children
	n.expansion = expansion{attempts: n.attempts}
	n.Inherited, n.opened = nil, false
	r.changed = true
	if err := r.withdrawExports(n); err != nil {
		return err
	}
	for _, child := range children {
		delete(child.declarers, n.Object)
		if err := r.dropDeclarations(child, n); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) dropDeclarations(n, declarer *node) error {
	if r.nodes[n.Name] != n {
		return nil
	}
	if n.begun() {
		// Its values stay, so they must remain declared.
		for _, d := range n.Declarations {
			if d.Declarer == declarer.Object {
				d.Declarer, d.Require = nil, nil
				n.declarers[nil]++
			}
		}
		return nil
	}
	n.Declarations = slices.DeleteFunc(n.Declarations, func(d *cconfig.Declaration) bool { return d.Declarer == declarer.Object })
	return r.mergeRest(n)
}

// undeclare takes back one declaration, unless it is gone or has had an effect.
func (r *run) undeclare(d *cconfig.Declaration) error {
	n := r.nodes[d.Name]
	if n == nil || n.begun() || !slices.Contains(n.Declarations, d) {
		return nil
	}
	if n.declarers[d.Declarer]--; n.declarers[d.Declarer] <= 0 {
		delete(n.declarers, d.Declarer)
		from := r.expansionOf(r.nodeOf(d.Declarer))
		from.children = slices.DeleteFunc(from.children, func(child *node) bool { return child == n })
	}
	n.Declarations = slices.DeleteFunc(n.Declarations, func(other *cconfig.Declaration) bool { return other == d })
	return r.mergeRest(n)
}

// mergeRest follows the loss of declarations.
func (r *run) mergeRest(n *node) error {
	if len(n.Declarations) == 0 {
		delete(r.nodes, n.Name)
		r.retract(n)
		return firstError(r.withdraw(n), n.dir.Remove(r.dir.Global+"/object"))
	}
	values, err := n.Merge()
	if err != nil {
		return err
	}
	if n.Equal(values) && n.merged == nil {
		return n.rewriteLists()
	}
	n.merged, n.insisted = nil, false
	return r.setValues(n, values, false)
}

func (n *node) rewriteLists() error {
	for _, list := range []string{"source", "require", "parents", "meta"} {
		if err := os.RemoveAll(n.dir.Path(list)); err != nil {
			return err
		}
	}
	n.context = ""
	return n.dir.NoteAll(n.Object)
}
