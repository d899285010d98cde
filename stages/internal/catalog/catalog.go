// Package catalog holds one host's objects: their merged values and their tree on
// disk, their states, claims and edges, which of them are selected, and whose
// turn it is. It runs no script.
package catalog

import (
	"iter"
	"maps"
	"slices"

	"cdist/cconfig"
	"cdist/internal/lazydir"
	"cdist/internal/plan"
)

// Config connects a catalog to its run.
type Config struct {
	// Tree gets a directory for each object.
	Tree *lazydir.Tree
	Warn func(text string)
	// Retract tells an admitted object's driver that this version of it is gone.
	Retract   func(*plan.Object)
	Selection Selection
}

// Catalog is used from one goroutine at a time.
type Catalog struct {
	Edges    Edges
	Schedule Schedule
	Selector Selector

	config  Config
	objects map[cconfig.Name]*Object
	// top stands for the initial manifest, and has only calls.
	top Object
	// unadmitted holds the new objects and those whose values have changed.
	unadmitted []*Object
	// unexpanded holds the objects whose manifest has not run, and unsettled those
	// too whose manifest may yet declare something else.
	unexpanded, unsettled map[*Object]bool
	// formerFindings saves a request when a manifest declares an object once more.
	formerFindings map[cconfig.Name]*Object
	// version advances with every change to the declarations.
	version int
}

// New returns a catalog without objects.
func New(config Config) *Catalog {
	c := &Catalog{
		config: config, objects: map[cconfig.Name]*Object{}, formerFindings: map[cconfig.Name]*Object{},
		unexpanded: map[*Object]bool{}, unsettled: map[*Object]bool{},
	}
	c.Edges = Edges{
		catalog: c, claims: map[string][]*Object{}, aliases: map[cconfig.Name]*Object{},
		byType: map[string][]*Object{}, incoming: map[string][]*link{},
	}
	c.Schedule = Schedule{catalog: c, forName: map[string][]*turn{}}
	c.Selector = Selector{catalog: c, Selection: config.Selection}
	return c
}

// Of gives the catalog's object for a declarer, and nil for the initial manifest.
func (c *Catalog) Of(object *cconfig.Object) *Object {
	if object == nil {
		return nil
	}
	return c.objects[object.Name]
}

// Len counts the objects.
func (c *Catalog) Len() int { return len(c.objects) }

// Objects lists all objects in the order of their declaration.
func (c *Catalog) Objects() []*Object { return inOrder(maps.Values(c.objects)) }

func inOrder(objects iter.Seq[*Object]) []*Object { return slices.SortedFunc(objects, byOrder) }

func byOrder(a, b *Object) int { return slices.Compare(a.order, b.order) }

// From yields the objects from the turn of one on, as the manifests have them,
// and from the start for nil. It ignores edges, so it only suits looking ahead.
func (c *Catalog) From(start *Object) iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		seen := map[*Object]bool{}
		var walk func(declarer *Object, place []int) bool
		walk = func(declarer *Object, place []int) bool {
			first := 0
			if len(place) > 0 {
				first, place = place[0], place[1:]
			}
			for i := first; i < len(declarer.calls); i, place = i+1, nil {
				if o := declarer.calls[i].object; !seen[o] && !o.Over() {
					if seen[o] = true; len(place) == 0 && !yield(o) || !walk(o, place) {
						return false
					}
				}
			}
			return true
		}
		var place []int
		if start != nil && start.schedule.turn != nil {
			place = start.schedule.turn.place
		}
		walk(&c.top, place)
	}
}

// CallOrder lists the name of every type call, each manifest's before its children's.
func (c *Catalog) CallOrder() (names []string) {
	for _, declarer := range append([]*Object{&c.top}, c.Objects()...) {
		for _, call := range declarer.calls {
			names = append(names, call.object.Name.String())
		}
	}
	return names
}

// Known reports whether every manifest has run, in its turn or ahead of it.
func (c *Catalog) Known() bool { return len(c.unexpanded) == 0 }

// Unsettled lists the objects whose manifests may still change the tree.
func (c *Catalog) Unsettled() []*Object { return inOrder(maps.Keys(c.unsettled)) }

// SettledBut reports whether no manifest, other than the object's, can change the tree.
func (c *Catalog) SettledBut(o *Object) bool {
	return len(c.unsettled) == 0 || len(c.unsettled) == 1 && c.unsettled[o]
}

// Settled reports whether no manifest can change the tree any more.
func (c *Catalog) Settled() bool { return len(c.unsettled) == 0 }

func (c *Catalog) recount(o *Object) {
	open := o.state != Withdrawn && o.HasManifest() && !o.wasOpened
	set := func(objects map[*Object]bool, member bool) {
		if member {
			objects[o] = true
		} else {
			delete(objects, o)
		}
	}
	// An heir has yet to declare its parent until it is admitted.
	heir := o.state == Declared && o.Expands()
	set(c.unexpanded, heir || open && o.state != Expanded)
	set(c.unsettled, heir || open && (o.state != Expanded || !o.Certain))
}

// Provisional reports whether only expansions that may be taken back declare the object.
func (c *Catalog) Provisional(o *Object) bool {
	return !o.wasOpened && !slices.ContainsFunc(o.Declarations, func(d *cconfig.Declaration) bool { return !c.provisional(d) })
}

func (c *Catalog) provisional(d *cconfig.Declaration) bool {
	switch declarer := c.Of(d.Declarer); {
	case declarer == nil || declarer.Certain:
		return false
	case declarer.inherits(d):
		return c.Provisional(declarer)
	}
	return true
}

// inherits reports whether d is the heir's declaration of its parent type's object.
func (o *Object) inherits(d *cconfig.Declaration) bool {
	return o.Inherited != nil && o.calls[0].declaration == d
}

// Claimed reports whether any object holds the claim.
func (c *Catalog) Claimed(key string) bool { return len(c.Edges.claims[key]) > 0 }

// OfType lists the objects of a type, in no order.
func (c *Catalog) OfType(typeName string) (objects []*plan.Object) {
	for _, o := range c.objects {
		if o.View != nil && o.Type.Name == typeName {
			objects = append(objects, o.View)
		}
	}
	return objects
}

// Asker is the object whose parameters a declaration's template reads: its
// declarer, as for `cdist render` in the same manifest, or else the object itself.
func (c *Catalog) Asker(d *cconfig.Declaration, itself *plan.Object) *plan.Object {
	if declarer := c.Of(d.Declarer); declarer != nil {
		return declarer.View
	}
	return itself
}

// TemplateAskers gives the Asker of each declaration that names the object's template.
func (c *Catalog) TemplateAskers(object *plan.Object) (askers []*plan.Object) {
	template := object.Type.Roles().Template
	for _, d := range c.objects[object.Name].Declarations {
		if d.Values().Parameters.Get(template) != object.Parameters.Get(template) {
			continue
		}
		if d.Override {
			askers = nil
		}
		askers = append(askers, c.Asker(d, object))
	}
	if askers == nil {
		return []*plan.Object{object}
	}
	return slices.Compact(askers)
}
