package native

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/glob"
	"cdist/internal/plan"
	"cdist/types"
)

// purgeDriver removes the records of another type that no object claims, through
// that type's own driver.
type purgeDriver struct {
	host     plan.Host
	progress map[*plan.Object]*purgeProgress
}

// purgeProgress lets a purge go on where a need has stopped it.
type purgeProgress struct {
	// handled holds the claims of the records that have been dealt with.
	handled map[string]bool
	outcome plan.Outcome
}

// purge is what one object asks for.
type purge struct {
	kind   *types.Type
	driver plan.Driver
	filter cconfig.Parameters
}

func (d *purgeDriver) read(object *plan.Object) (p purge, err error) {
	if p.kind, p.driver, err = d.host.Load("__" + strings.TrimPrefix(object.Parameters.Get("type"), "__")); err != nil {
		return p, err
	}
	if !p.kind.HasRecords() {
		return p, fmt.Errorf("%s has neither a mapper nor providers, so it has no records to purge", p.kind.Name)
	}
	p.filter = cconfig.Parameters{}
	for name, values := range object.Parameters {
		if name == "type" || name == "keep" {
			continue
		}
		if p.kind.Attribute(name) == nil {
			return p, fmt.Errorf("%s takes no --%s", p.kind.Name, name)
		}
		p.filter[name] = values
	}
	p.filter = plan.Filter(p.kind, p.filter)
	return p, nil
}

func (d *purgeDriver) declare(object *plan.Object) (plan.Relations, error) {
	p, err := d.read(object)
	if err != nil {
		return plan.Relations{}, err
	}
	return plan.Relations{After: []string{p.kind.Name}}, nil
}

// checkAllClaim refuses objects that a fallback dir's type has taken over: they
// claim nothing, so their records would be purged.
func (d *purgeDriver) checkAllClaim(kind *types.Type) error {
	objects := d.host.OfType(kind.Name)
	for _, provider := range kind.Providers {
		objects = append(objects, d.host.OfType(provider.Alias)...)
	}
	if i := slices.IndexFunc(objects, func(o *plan.Object) bool { return o.Type.Hidden }); i >= 0 {
		return fmt.Errorf("refusing to purge, since the record of %s cannot be told from others: it has a parameter that only %s takes; leave that out",
			objects[i].Name, objects[i].Type.Dir)
	}
	return nil
}

func (d *purgeDriver) generate(object *plan.Object, queue plan.Queue) (plan.Outcome, error) {
	p, err := d.read(object)
	if err == nil {
		err = queue.AwaitTree()
	}
	if err == nil {
		err = queue.Await(p.noticed())
	}
	if err == nil {
		err = d.checkAllClaim(p.kind)
	}
	if err != nil {
		return plan.Outcome{}, err
	}
	listings, err := p.driver.List(p.kind, p.filter)
	if err != nil {
		return plan.Outcome{}, err
	}
	if d.progress[object] == nil {
		d.progress[object] = &purgeProgress{handled: map[string]bool{}}
	}
	progress := d.progress[object]
	for _, listing := range listings {
		if listing.Needed || p.keeps(listing, object.Parameters["keep"]) || progress.handled[listing.Key] || d.host.Claimed(listing.Key) {
			continue
		}
		if !queue.TreeKnown() {
			return plan.Outcome{}, &plan.MissingError{Err: fmt.Errorf("refusing to remove %s: a manifest that waits for this purge has not run, and may declare it; "+
				"let no object with an impure manifest require the purge", listing.ID)}
		}
		stray, err := p.stray(object, listing, len(progress.handled)+1)
		if err != nil {
			return plan.Outcome{}, err
		}
		removal, err := p.driver.Generate(stray, withinObject{queue})
		if err != nil {
			return plan.Outcome{}, err
		}
		if progress.handled[listing.Key] = true; len(removal.Actions) > 0 {
			progress.outcome.Actions = append(progress.outcome.Actions, "remove "+stray.Name.String())
			progress.outcome.Messages = append(progress.outcome.Messages, "removed "+listing.ID)
		}
	}
	return progress.outcome, nil
}

// noticed is the pending code that could change the listing.
func (p purge) noticed() plan.Pending {
	if p.kind.MapperDir != "" {
		return plan.UnpredictedCode
	}
	return plan.AnyCode
}

// withinObject keeps the removals of one purge from waiting for each other.
type withinObject struct{ plan.Queue }

func (withinObject) Await(plan.Pending) error { return nil }

// keeps also matches the record's own name, which its id may only be made from.
// Either side may have a leading slash.
func (p purge) keeps(listing plan.Listing, patterns []string) bool {
	names := slices.Concat([]string{listing.ID, p.kind.Identity(listing.ID, listing.Parameters)}, listing.Parameters["name"], listing.Parameters["key"])
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return glob.Match(strings.TrimPrefix(pattern, "/"), strings.TrimPrefix(name, "/"))
		})
	})
}

// stray makes the object that declares a record absent.
func (p purge) stray(owner *plan.Object, listing plan.Listing, number int) (*plan.Object, error) {
	parameters := maps.Clone(p.filter)
	maps.Copy(parameters, listing.Parameters)
	defaults, err := p.kind.Defaults(listing.ID, parameters, nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(parameters, defaults)
	plan.MakeAbsent(parameters)
	schema, shown := plan.Schema{Type: p.kind}, maps.Clone(parameters)
	maps.DeleteFunc(shown, func(name string, _ []string) bool { return schema.Sensitive(name) })
	dir := cconfig.Dir(owner.Dir + "/purged/" + strconv.Itoa(number))
	return &plan.Object{
		Name: cconfig.Name{Type: p.kind.Name, ID: listing.ID}, Type: p.kind, Dir: string(dir), Order: owner.Order,
		Identity: p.kind.Identity(listing.ID, parameters), Parameters: parameters, Sensitive: owner.Sensitive,
	}, cmp.Or(owner.Files.Flush(), dir.Create(schema, cconfig.Values{Parameters: shown}))
}
