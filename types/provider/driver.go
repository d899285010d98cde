// Package provider compares objects with the records that their type's provider
// lists, and has the provider's scripts print the code that removes a
// difference. A provider is asked once a round for all of its objects, so an
// object that is as wanted costs no process.
package provider

import (
	"cmp"
	"errors"
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/types"
)

type driver struct {
	host  plan.Host
	rules map[*types.Type]*rules
	// declared holds each object's claims, and claimed counts them by key.
	declared map[*plan.Object][]plan.Claim
	claimed  map[string]int

	states  map[stateKey]*state
	choices map[choiceKey]*choice
	// noted are the choices that the next request must answer.
	noted []*choice
	// batch is the last one that was queued.
	batch *batchStep
}

// NewDriver returns the driver for all provider types on one host.
func NewDriver(host plan.Host) plan.Driver {
	d := &driver{host: host, rules: map[*types.Type]*rules{}, declared: map[*plan.Object][]plan.Claim{}, claimed: map[string]int{}}
	d.Forget()
	return d
}

func (d *driver) Forget() {
	d.states, d.choices, d.noted, d.batch = map[stateKey]*state{}, map[choiceKey]*choice{}, nil, nil
}

func (d *driver) Prefetch(object *plan.Object) {
	if _, compared := d.declared[object]; compared {
		_, _ = d.find(object.Type, object.Parameters, object.Identity) // Generate reports its errors
	}
}

func (d *driver) Generate(object *plan.Object, queue plan.Queue) (plan.Outcome, error) {
	r, err := d.rulesOf(object.Type)
	if err != nil || r.delegates(object) {
		return plan.Outcome{}, err
	}
	// While a batch is all that is pending, further objects may join it.
	pending := queue.Await(plan.AnyCode)
	if pending != nil && (d.batch == nil || !queue.CanJoin(d.batch) || hasScripts(object.Type)) {
		return plan.Outcome{}, pending
	}
	identity := object.Identity
	if d.isPurged(object) {
		identity = everything
	}
	provider, err := d.find(object.Type, object.Parameters, identity)
	if err != nil && !errors.Is(err, plan.ErrUnexplored) {
		return plan.Outcome{}, cmp.Or(pending, err)
	} else if err != nil {
		return plan.Outcome{}, err
	}
	outcome := plan.Outcome{Alias: provider.Alias}
	found := d.recordsOf(object, r, provider)
	choice := d.choices[choiceKey{object.Type, object.Parameters.Get("provider")}]
	d.host.Provided(object, plan.Provision{Choice: choice.explain(provider), Found: found})
	switch c := d.decide(object, r, found); {
	case pending != nil && c.action == "" && d.batch.provider == provider:
		// The batch may change this record too, as a package removes another.
		outcome.Recheck = plan.AfterScript
	case pending != nil && !d.batch.takes(provider, c):
		err = pending
	case c.action != "":
		err = d.apply(provider, c, queue, &outcome)
	case hasScripts(object.Type):
		err = c.store(provider)
	}
	return outcome, err
}

// hasScripts reports whether the type can look at the findings by itself.
func hasScripts(kind *types.Type) bool {
	return len(kind.GencodeRefresh)+len(kind.GencodeRemote)+len(kind.GencodeLocal) > 0
}

func (d *driver) List(kind *types.Type, filter cconfig.Parameters) ([]plan.Listing, error) {
	id := filter.Get("id")
	provider, err := d.find(kind, filter, id)
	if err != nil {
		return nil, err
	}
	found := provider.all
	if id != everything {
		r, err := d.rulesOf(kind)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(slices.Clone(provider.records[id]), func(one record.Record) bool {
			return !r.selected(&plan.Object{Type: kind, Parameters: filter}, one)
		})
		found = found[:min(len(found), 1)]
	}
	var listings []plan.Listing
	for _, one := range found {
		listing := plan.Listing{ID: one.ID, Parameters: parametersOf(kind, one), Key: d.ownerKey(kind, provider, one.ID)}
		if id != everything {
			listing.ID = id
		}
		if filter.Has("provider") {
			listing.Parameters["provider"] = filter["provider"]
		}
		listings = append(listings, listing)
	}
	return listings, nil
}

// ownerKey gives the claim under which a record is declared, maybe by an alias.
func (d *driver) ownerKey(kind *types.Type, provider *state, id string) string {
	if i := slices.IndexFunc(provider.aliases[id], func(alias string) bool { return d.claimed[recordKey(kind, alias)] > 0 }); i >= 0 {
		id = provider.aliases[id][i]
	}
	return recordKey(kind, id)
}

func parametersOf(kind *types.Type, found record.Record) cconfig.Parameters {
	parameters := cconfig.Parameters{}
	for name, values := range kind.Properties(found.Properties) {
		switch attribute := kind.Attribute(name); {
		case attribute.Kind == types.KindFlag && isOn(values):
			parameters[name] = []string{}
		case attribute.Multiple:
			parameters[name] = values
		case attribute.Kind != types.KindFlag && len(values) > 0 && (values[0] != "" || attribute.Kind == types.KindString):
			parameters[name] = values[:1]
		}
	}
	return parameters
}
