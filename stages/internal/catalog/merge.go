package catalog

import (
	"cmp"
	"fmt"
	"maps"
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

// Add merges a declaration into the tree, in memory and on disk; declarer is nil
// for the initial manifest. If the declaration is refused, nothing of it stays.
func (c *Catalog) Add(declarer *Object, d *cconfig.Declaration, kind *types.Type) (o *Object, err error) {
	from := cmp.Or(declarer, &c.top)
	if o = c.objects[d.Name]; o == nil {
		o, err = c.create(from, d, kind)
	} else if o.Type.Hidden != kind.Hidden {
		err = fmt.Errorf("conflict: the call at %s gives this object to %s, and this one to %s; give both the same parameters",
			o.Declarations[0].Position, o.Type.Dir, kind.Dir)
	} else if err = c.redeclare(o, d); err != nil && !c.provisional(d) {
		// The declarations that it contradicts may never come true.
		if withdrawn, withdrawErr := c.WithdrawProvisional(o); withdrawn && withdrawErr == nil {
			return c.Add(declarer, d, kind)
		}
	}
	if err != nil {
		return nil, err
	}
	c.version++
	from.calls = append(from.calls, call{d, o})
	if o.declarers[declarer]++; d.Meta.ConflictHandler != o.commonHandler {
		o.commonHandler = ""
	}
	first := o.declarers[declarer] == 1
	if len(o.Declarations) > 1 {
		o.storeDeclaration(d, first)
	}
	if first && declarer != nil {
		declarer.children = append(declarer.children, o)
	}
	c.Edges.addDeclared(o, d)
	for _, name := range d.Meta.RequiredBy {
		if other := c.Edges.find(name); other != nil && other.state == Generated && other.HasCode() && !o.Over() && !c.provisional(d) {
			c.config.Warn(fmt.Sprintf("%s: %s has had its turn, so --required-by cannot put %s before it; declare this first", d.Position, name, o.Name))
		}
	}
	if first && (declarer == nil || declarer.wasOpened) {
		c.Schedule.enter(declarer, len(from.calls)-1)
	}
	return o, nil
}

func (c *Catalog) create(from *Object, d *cconfig.Declaration, kind *types.Type) (*Object, error) {
	o := &Object{
		Object: &cconfig.Object{Name: d.Name, Schema: plan.Schema{Type: kind}, Declarations: []*cconfig.Declaration{d}, Values: d.Values()},
		Type:   kind, Selected: !kind.Install, commonHandler: d.Meta.ConflictHandler,
		order: append(slices.Clip(from.order), len(from.calls)), declarers: map[*Object]int{},
	}
	if len(o.order) > deepestNesting {
		path := d.Path()
		return nil, &report.Failure{
			Message: fmt.Sprintf("objects are nested deeper than the limit of %d: %s > ... > %s", deepestNesting, path[:2], path[max(len(path)-2, 0):]),
			Hint:    "a type that declares itself needs a condition that ends it",
		}
	}
	if len(c.objects) >= mostObjects {
		return nil, fmt.Errorf("the host has more objects than the limit of %d", mostObjects)
	}
	if former := c.formerFindings[d.Name]; former != nil && maps.EqualFunc(former.Parameters, o.Parameters, slices.Equal) {
		o.Findings = former.Findings
	}
	o.Dir = c.config.Tree.Dir(string(cconfig.DirOf("", d.Name)))
	o.rewrite()
	c.objects[d.Name] = o
	c.Edges.byType[kind.Name] = append(c.Edges.byType[kind.Name], o)
	c.renew(o, false)
	return o, nil
}

func (c *Catalog) redeclare(o *Object, d *cconfig.Declaration) error {
	if o.Merged != nil && !slices.ContainsFunc(o.Merged, func(merged cconfig.Declaration) bool { return d.Same(&merged) }) {
		return TooLate(o)
	}
	contributes := o.commonHandler != "" && d.Meta.ConflictHandler == o.commonHandler && !d.Override
	if o.Merged != nil || (contributes || o.Repeats(d)) && (o.View.Sensitive || !d.Meta.Sensitive) {
		o.Declarations = append(o.Declarations, d)
		return nil
	}
	o.Declarations = append(o.Declarations, d)
	values, err := o.Merge()
	o.Declarations = o.Declarations[:len(o.Declarations)-1]
	begun := o.wasOpened || o.Over() || d.Declarer != nil && slices.Contains(d.Declarer.Lineage(), o.Object)
	switch {
	case err != nil:
		return err
	case !begun:
		if err := c.SetValues(o, values, d.Meta.Sensitive); err != nil {
			return err
		}
	case o.Equal(values):
	case d.Override:
		c.config.Warn(fmt.Sprintf("%s: %s has already started, so CDIST_OVERRIDE has no effect on this run", d.Position, o.Name))
		d.Override, d.Given, d.Implied, d.Stdin = false, o.Parameters, nil, o.Stdin
	default:
		return &report.Failure{
			Message: "the object cannot be overridden: its code has been generated already",
			Hint:    "declare the heir before its parent, or give the parent the same requirements as its heir",
		}
	}
	o.Declarations = append(o.Declarations, d)
	return nil
}

// TooLate refuses a contribution that the object's conflict handler has not seen.
func TooLate(o *Object) *report.Failure {
	return &report.Failure{
		Message: fmt.Sprintf("this declaration comes too late for --conflicthandler %s: the object had to be generated first, "+
			"so the host has it without this part", o.Merged[0].Meta.ConflictHandler),
		Hint: "the object that declares this one must not require it, directly or not, unless its manifest is pure",
	}
}

// SetValues takes back all that followed from the old values.
func (c *Catalog) SetValues(o *Object, values cconfig.Values, sensitive bool) error {
	sameStdin := o.Stdin.Equal(values.Stdin) && (o.Stdin == nil) == (values.Stdin == nil)
	if o.Equal(values) && sameStdin && (o.View.Sensitive || !sensitive) {
		return nil
	}
	o.Values, o.Findings = values, nil
	err := c.dropCalls(o, 0)
	c.retract(o)
	c.renew(o, sensitive)
	o.rewrite()
	return err
}

func (c *Catalog) renew(o *Object, sensitive bool) {
	o.View = &plan.Object{
		Name: o.Name, Type: o.Type, Dir: o.Dir.String(), Files: o.Dir, Identity: o.Type.Identity(o.Name.ID, o.Parameters),
		Parameters: o.Parameters, Order: o.order,
		Sensitive: sensitive || slices.ContainsFunc(o.Declarations, func(d *cconfig.Declaration) bool { return d.Meta.Sensitive }),
	}
	for _, name := range o.aliases() {
		c.Edges.aliases[name] = o
	}
	c.unadmitted = append(c.unadmitted, o)
	c.Move(o, Declared)
}

// NextUnadmitted takes a new or changed object off their list; nil if there is none.
func (c *Catalog) NextUnadmitted() *Object {
	for len(c.unadmitted) > 0 {
		o := c.unadmitted[0]
		if c.unadmitted = c.unadmitted[1:]; o.state == Declared {
			return o
		}
	}
	return nil
}

// Readmit has an object that was refused, and has lost declarations since, checked again.
func (c *Catalog) Readmit(o *Object) {
	if o.state != Withdrawn {
		c.retract(o)
		c.renew(o, o.View.Sensitive)
	}
}

func (c *Catalog) retract(o *Object) {
	for _, claim := range o.Relations.Claims {
		c.Edges.claims[claim.Key] = slices.DeleteFunc(c.Edges.claims[claim.Key], func(owner *Object) bool { return owner == o })
	}
	c.Edges.drop(o, nil)
	c.config.Retract(o.View)
	o.Relations = plan.Relations{}
}

// Withdraw takes back what the object's manifest has declared and written.
func (c *Catalog) Withdraw(o *Object) error {
	keep := 0
	if o.Inherited != nil {
		keep = 1
	}
	err := c.dropCalls(o, keep)
	if o.state == Expanded {
		c.Move(o, Admitted)
	}
	o.rewrite()
	return err
}

// WithdrawProvisional takes back the expansions that declare the object and may
// not come true, and reports whether there were any. They run again in their turn.
func (c *Catalog) WithdrawProvisional(o *Object) (withdrawn bool, err error) {
	for err == nil && o.state != Withdrawn {
		i := slices.IndexFunc(o.Declarations, c.provisional)
		if i < 0 {
			break
		}
		if declarer := c.Of(o.Declarations[i].Declarer); declarer.inherits(o.Declarations[i]) {
			_, err = c.WithdrawProvisional(declarer)
		} else {
			err = c.Withdraw(declarer)
		}
		withdrawn = true
	}
	return withdrawn, err
}

// dropCalls takes back all but the first keep of the object's declarations of others.
func (c *Catalog) dropCalls(o *Object, keep int) (err error) {
	calls := o.calls[keep:]
	o.calls, o.children, o.Certain = slices.Clip(o.calls[:keep]), slices.Clip(o.children[:keep]), false
	if keep == 0 {
		o.Inherited = nil
	}
	for _, call := range calls {
		child := call.object
		child.Declarations = slices.DeleteFunc(child.Declarations, func(d *cconfig.Declaration) bool { return d == call.declaration })
		c.Edges.drop(child, call.declaration)
		if child.declarers[o]--; child.declarers[o] == 0 {
			delete(child.declarers, o)
		}
	}
	for _, call := range calls {
		err = cmp.Or(err, c.mergeRest(call.object))
	}
	c.version++
	return err
}

// mergeRest follows the loss of declarations.
func (c *Catalog) mergeRest(o *Object) error {
	switch {
	case o.state == Withdrawn:
		return nil
	case len(o.Declarations) == 0:
		err := c.dropCalls(o, 0)
		c.retract(o)
		delete(c.objects, o.Name)
		if c.Move(o, Withdrawn); o.Findings != nil {
			c.formerFindings[o.Name] = o
		}
		return cmp.Or(err, o.Dir.Remove())
	case !o.wasOpened && !o.Over() && o.Merged == nil:
		values, err := o.Merge()
		if err != nil {
			return err
		} else if !o.Equal(values) {
			return c.SetValues(o, values, false)
		}
	}
	o.lostDeclarations = true
	o.storeDeclarations()
	return nil
}
