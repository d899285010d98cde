package catalog

import (
	"cmp"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
)

// Relation says why one object comes after another.
type Relation string

// The relations, as `cdist explain` shows them.
const (
	Requires      Relation = "require"
	Automatically Relation = "autorequire"
	NotifiedBy    Relation = "notify"
)

// Dependency is an object that another comes after.
type Dependency struct {
	On       *Object
	Relation Relation
	// Soft ones are dropped where they would close a cycle.
	Soft bool
}

// link is an edge as its owner states it. The other end may not be declared yet,
// so links are looked up when they are needed, and no graph is kept.
type link struct {
	owner *Object
	// key is an object's name, a claim, or a type's name.
	key      string
	relation Relation
	// reversed is set if the other end comes after the owner.
	reversed bool
	// from is nil for a link that the type has made.
	from *cconfig.Declaration
	// needed is set if the other end must exist, and dropped once it is taken back.
	needed, dropped bool
	// listens is set on a requirement of an object with the role listen.
	listens bool
}

// Edges finds the objects that an object is related to.
type Edges struct {
	catalog *Catalog
	claims  map[string][]*Object
	// aliases holds further names of objects: under a provider's alias, and by namevar.
	aliases map[cconfig.Name]*Object
	byType  map[string][]*Object
	// incoming holds, by key, the links that their other end must know of.
	incoming map[string][]*link
}

func (o *Object) aliases() (names []cconfig.Name) {
	if o.View.Identity != o.Name.ID {
		if id, err := cconfig.CleanID(o.View.Identity); err == nil {
			names = append(names, cconfig.Name{Type: o.Name.Type, ID: id})
		}
	}
	for _, provider := range o.Type.Providers {
		if provider.Alias != "" && provider.Alias != o.Name.Type {
			names = append(names, cconfig.Name{Type: provider.Alias, ID: o.Name.ID})
		}
	}
	return names
}

func (e *Edges) add(l link) {
	l.owner.links = append(l.owner.links, &l)
	if l.reversed || l.relation == NotifiedBy || l.listens {
		e.incoming[l.key] = append(e.incoming[l.key], &l)
	}
}

func (e *Edges) addDeclared(o *Object, d *cconfig.Declaration) {
	// What a collected object names need not exist on this host.
	own := d.Exporter == ""
	listens := d.Given.Has(o.Type.Roles().Listen) || d.Implied.Has(o.Type.Roles().Listen)
	for _, kind := range []struct {
		names []cconfig.Name
		link
	}{
		{d.Require, link{relation: Requires, needed: true, listens: listens}},
		{d.After, link{relation: Requires}},
		{d.Meta.RequiredBy, link{relation: Requires, reversed: true, needed: own}},
		{d.Meta.Subscribe, link{relation: NotifiedBy, needed: own}},
		{d.Meta.Notify, link{relation: NotifiedBy, reversed: true, needed: own}},
	} {
		for _, name := range kind.names {
			kind.owner, kind.key, kind.from = o, name.String(), d
			e.add(kind.link)
		}
	}
}

func (e *Edges) drop(o *Object, from *cconfig.Declaration) {
	o.links = slices.DeleteFunc(o.links, func(l *link) bool {
		l.dropped = l.from == from
		return l.dropped
	})
	e.catalog.Schedule.wake(o)
}

// Rival gives an object that holds one of the claims and wants something else of
// it, with the conflict; nil if there is none.
func (e *Edges) Rival(o *Object, claims []plan.Claim, hidden string) (*Object, *cconfig.Conflict) {
	side := func(o *Object, want string) cconfig.Side {
		if o.View.HoldsSecret() {
			want = hidden
		}
		return cconfig.Side{Declaration: o.Declarations[0], Want: cmp.Or(want, "as it is")}
	}
	for _, claim := range claims {
		if owners := e.claims[claim.Key]; len(owners) > 0 {
			held := owners[0].Relations.Claims
			if want := held[slices.IndexFunc(held, func(c plan.Claim) bool { return c.Key == claim.Key })].Want; want != claim.Want {
				return owners[0], &cconfig.Conflict{Subject: claim.Key, Sides: [2]cconfig.Side{side(owners[0], want), side(o, claim.Want)}}
			}
		}
	}
	return nil, nil
}

// Admit records what the object's type says about it. The keys in notify and
// subscribe are soft, like those of the relations.
func (c *Catalog) Admit(o *Object, relations plan.Relations, notify, subscribe []string) {
	o.Relations = relations
	for _, claim := range relations.Claims {
		c.Edges.claims[claim.Key] = append(c.Edges.claims[claim.Key], o)
	}
	for _, key := range relations.Before {
		c.Edges.add(link{owner: o, key: normalKey(key), relation: Automatically, reversed: true})
	}
	for _, key := range notify {
		c.Edges.add(link{owner: o, key: key, relation: NotifiedBy, reversed: true})
	}
	for _, key := range subscribe {
		c.Edges.add(link{owner: o, key: key, relation: NotifiedBy})
	}
	c.Move(o, Admitted)
}

func parseKey(key string) (name cconfig.Name, isName bool) {
	typeName, id, found := strings.Cut(key, "/")
	return cconfig.Name{Type: typeName, ID: strings.TrimPrefix(id, "/")}, found && strings.HasPrefix(key, "__")
}

func normalKey(key string) string {
	if name, isName := parseKey(key); isName {
		return name.String()
	}
	return key
}

func (e *Edges) find(name cconfig.Name) *Object {
	if o := cmp.Or(e.catalog.objects[name], e.aliases[name]); o != nil && o.state != Withdrawn {
		return o
	}
	return nil
}

// each visits the objects that a key of the owner's stands for. An install object
// and an ordinary one are nothing to each other.
func (e *Edges) each(owner *Object, key string, visit func(*Object)) {
	var found []*Object
	if name, isName := parseKey(key); isName {
		found = []*Object{e.find(name)}
	} else if strings.HasPrefix(key, "__") {
		found = e.byType[key]
	} else {
		found = e.claims[key]
	}
	for _, o := range found {
		if o != nil && o.state != Withdrawn && o.Type.Install == owner.Type.Install {
			visit(o)
		}
	}
}

// eachIncoming visits the links of other objects that name this one.
func (e *Edges) eachIncoming(o *Object, visit func(*link)) {
	if len(e.incoming) == 0 {
		return
	}
	keys := []string{o.Name.String()}
	for _, name := range o.aliases() {
		if e.find(name) == o {
			keys = append(keys, name.String())
		}
	}
	for _, claim := range o.Relations.Claims {
		keys = append(keys, claim.Key)
	}
	for _, key := range keys {
		for _, l := range e.incoming[key] {
			if !l.dropped && l.owner.Type.Install == o.Type.Install {
				visit(l)
			}
		}
	}
}

// Dependencies lists what the object comes after, without the soft edges that
// have been dropped.
func (e *Edges) Dependencies(o *Object) (dependencies []Dependency) {
	add := func(on *Object, relation Relation, from *cconfig.Declaration) {
		soft := from == nil || !e.binds(o, from)
		if from != nil && relation == NotifiedBy && e.catalog.provisional(from) && from.Name == o.Name {
			relation = Automatically // A subscription that may not come true only orders.
		}
		if !soft || on != o && (relation == NotifiedBy || !o.schedule.dropped[on]) {
			dependencies = append(dependencies, Dependency{on, relation, soft})
		}
	}
	for _, l := range o.links {
		if !l.reversed {
			e.each(o, l.key, func(on *Object) { add(on, l.relation, l.from) })
		}
	}
	e.eachIncoming(o, func(l *link) {
		if l.reversed {
			add(l.owner, l.relation, l.from)
		}
	})
	for _, key := range o.Relations.After {
		e.each(o, key, func(on *Object) { add(on, Automatically, nil) })
	}
	return dependencies
}

// binds keeps a manifest that ran ahead from making a cycle that it would not make
// in its turn: by then the waiting object might have run on its own.
func (e *Edges) binds(waiting *Object, d *cconfig.Declaration) bool {
	declarer := e.catalog.Of(d.Declarer)
	return declarer == nil || declarer.wasOpened || len(waiting.declarers) == 1 && waiting.declarers[declarer] > 0
}

// Notified lists the objects that a change of this one refreshes.
func (e *Edges) Notified(o *Object) (targets []*Object) {
	for _, l := range o.links {
		if l.reversed && l.relation == NotifiedBy {
			e.each(o, l.key, func(target *Object) { targets = append(targets, target) })
		}
	}
	e.eachIncoming(o, func(l *link) {
		if !l.reversed && !l.listens && (l.from == nil || !e.catalog.provisional(l.from)) {
			targets = append(targets, l.owner)
		}
	})
	return targets
}

// Listeners lists the objects that require this one and listen to it.
func (e *Edges) Listeners(o *Object) (listeners []*Object) {
	e.eachIncoming(o, func(l *link) {
		if l.listens {
			listeners = append(listeners, l.owner)
		}
	})
	return listeners
}

// ListensTo is the reverse of Listeners.
func (e *Edges) ListensTo(o *Object) (sources []*Object) {
	for _, l := range o.links {
		if l.listens {
			e.each(o, l.key, func(source *Object) { sources = append(sources, source) })
		}
	}
	return sources
}

// missing lists the links whose other end must exist and does not.
func (e *Edges) missing(o *Object) (links []*link) {
	for _, l := range o.links {
		found := !l.needed || o.Type.Install
		if e.each(o, l.key, func(*Object) { found = true }); !found {
			links = append(links, l)
		}
	}
	return links
}

// UndeclaredTargets lists the names that the object notifies and nothing has yet.
func (e *Edges) UndeclaredTargets(o *Object) (names []string) {
	for _, l := range e.missing(o) {
		if l.reversed && l.relation == NotifiedBy {
			names = append(names, l.key)
		}
	}
	return names
}

// contains holds for a child, unless that is declared to come after its declarer.
func (e *Edges) contains(declarer, child *Object) bool {
	names := func(owner, other *Object, reversed bool) bool {
		return slices.ContainsFunc(owner.links, func(l *link) bool {
			name, _ := parseKey(l.key)
			return l.from != nil && l.reversed == reversed && e.find(name) == other
		})
	}
	return child != declarer && !names(child, declarer, false) && !names(declarer, child, true)
}

// Contents lists the children that the object waits for.
func (e *Edges) Contents(o *Object) []*Object {
	return slices.DeleteFunc(slices.Clone(o.children), func(child *Object) bool { return !e.contains(o, child) })
}

// Containers is the reverse of Contents.
func (e *Edges) Containers(o *Object) (containers []*Object) {
	for declarer := range o.declarers {
		if declarer != nil && e.contains(declarer, o) {
			containers = append(containers, declarer)
		}
	}
	slices.SortFunc(containers, byOrder)
	return containers
}
