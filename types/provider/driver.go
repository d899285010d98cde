// Package provider compares objects with the records that their type's provider
// lists, and has the provider's scripts print the code that removes a
// difference. A provider is asked once a round for all of its objects, so an
// object that is as wanted costs no process.
package provider

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/types"
)

type driver struct {
	host plan.Host
	// states is by provider directory, so types that share one share its records.
	states  map[string]*state
	choices map[choiceKey]*choice
	// noted are the choices that the next request must answer.
	noted []*choice
}

// NewDriver returns the driver for all provider types on one host.
func NewDriver(host plan.Host) plan.Driver {
	d := &driver{host: host}
	d.Forget()
	return d
}

func (d *driver) Forget() {
	d.states, d.choices, d.noted = map[string]*state{}, map[choiceKey]*choice{}, nil
}

func isAbsent(parameters cconfig.Parameters) bool { return parameters.Get("state") == "absent" }

// claimKey names the record after the type that holds the providers, so that
// __package and __package_apt claim the same package.
func claimKey(kind *types.Type, identity string) string {
	return filepath.Base(filepath.Dir(filepath.Dir(kind.Providers[0].Dir))) + " " + identity
}

func (d *driver) Declare(object *plan.Object) (plan.Relations, error) {
	if _, err := d.choose(object.Type, object.Parameters); err != nil {
		return plan.Relations{}, err
	}
	want := "absent"
	if !isAbsent(object.Parameters) {
		want = "present"
		properties := object.Type.Properties(object.Parameters)
		for _, name := range properties.Names() {
			want += fmt.Sprintf(", --%s %q", name, strings.Join(properties[name], " "))
		}
	}
	return plan.Relations{Claims: []plan.Claim{{Key: claimKey(object.Type, object.Identity), Want: want}}}, nil
}

func (d *driver) Retract(*plan.Object) {}

func (d *driver) Prefetch(object *plan.Object) {
	_, _ = d.find(object.Type, object.Parameters, object.Identity) // Generate reports its errors
}

func (d *driver) Generate(object *plan.Object, queue plan.Queue) (plan.Outcome, error) {
	provider, err := d.find(object.Type, object.Parameters, object.Identity)
	if err != nil {
		return plan.Outcome{}, err
	}
	outcome := plan.Outcome{Alias: provider.Alias, Explorers: map[string]string{"provider": provider.Name}}
	found, exists := provider.records[object.Identity]
	c := change{object: object, found: found.Properties}
	switch absent := isAbsent(object.Parameters); {
	case absent && exists:
		c.action = destroy
	case absent:
	case !exists:
		c.action = create
	default:
		if c.differences = compare(object, found); len(c.differences) > 0 {
			c.action = flush
		}
	}
	if c.action == "" {
		// Only a type that has scripts of its own can look at them.
		if len(object.Type.GencodeRefresh)+len(object.Type.GencodeRemote)+len(object.Type.GencodeLocal) > 0 {
			err = c.store(provider)
		}
		return outcome, err
	}
	return outcome, d.apply(provider, c, queue, &outcome)
}

// compare lists the properties that differ after both sides are normalised.
func compare(object *plan.Object, found record.Record) []record.Difference {
	wanted := object.Type.Properties(object.Parameters)
	for name, values := range wanted {
		if len(values) == 0 {
			wanted[name] = []string{"yes"}
		}
	}
	return slices.DeleteFunc(found.Compare(wanted), func(difference record.Difference) bool {
		return agrees(object.Type, difference)
	})
}

func agrees(kind *types.Type, difference record.Difference) bool {
	attribute, found := kind.Attribute(difference.Property), difference.Old
	if attribute.Kind == types.KindFlag {
		return isOn(found)
	}
	if normal, err := kind.Normalize(cconfig.Parameters{attribute.Name: found}, nil); err == nil && len(found) > 0 {
		found = normal[attribute.Name]
	}
	if attribute.Multiple {
		return slices.Equal(found, difference.New)
	}
	// A record may spell one value in several ways, such as a name and a number.
	return slices.Contains(found, difference.New[0]) || len(found) == 0 && difference.New[0] == ""
}

func isOn(found []string) bool {
	return len(found) > 0 && !slices.Contains([]string{"no", "false", "off", "0"}, strings.ToLower(found[0]))
}

func (d *driver) List(kind *types.Type, filter cconfig.Parameters) ([]plan.Listing, error) {
	provider, err := d.find(kind, filter, filter.Get("id"))
	if err != nil {
		return nil, err
	}
	var listings []plan.Listing
	for _, id := range provider.ids {
		parameters := cconfig.Parameters{}
		for name, values := range kind.Properties(provider.records[id].Properties) {
			switch attribute := kind.Attribute(name); {
			case attribute.Kind == types.KindFlag && isOn(values):
				parameters[name] = []string{}
			case attribute.Multiple:
				parameters[name] = values
			case attribute.Kind != types.KindFlag && len(values) > 0 && (values[0] != "" || attribute.Kind == types.KindString):
				parameters[name] = values[:1]
			}
		}
		if filter.Has("provider") {
			parameters["provider"] = filter["provider"]
		}
		listings = append(listings, plan.Listing{ID: id, Parameters: parameters, Key: claimKey(kind, id)})
	}
	return listings, nil
}
