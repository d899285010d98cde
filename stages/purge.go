package stages

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/types"

	"mvdan.cc/sh/v3/pattern"
)

// nativePurge is the one native implementation that the engine has itself,
// since only the engine knows every object's claims.
const nativePurge = "purge"

func purgedTypeName(n *node) string { return "__" + strings.TrimPrefix(n.Parameters.Get("type"), "__") }

// purgedType gives the type whose records a purge removes, and the filter for them.
func (r *run) purgedType(n *node) (*types.Type, cconfig.Parameters, error) {
	kind, err := r.library.Load(purgedTypeName(n))
	if err != nil {
		return nil, nil, err
	}
	if !kind.HasRecords() {
		return nil, nil, fmt.Errorf("%s has neither a mapper nor providers, so it has no records to purge", kind.Name)
	}
	filter := cconfig.Parameters{}
	for name, values := range n.Parameters {
		if name == "type" || name == "keep" {
			continue
		}
		if kind.Attribute(name) == nil {
			return nil, nil, fmt.Errorf("%s takes no --%s", kind.Name, name)
		}
		filter[name] = values
	}
	return kind, withDefaults(kind, filter), nil
}

// withDefaults adds the fixed defaults of the parameters that only steer, such as the file.
func withDefaults(kind *types.Type, filter cconfig.Parameters) cconfig.Parameters {
	complete := maps.Clone(filter)
	for _, attribute := range kind.Attributes {
		if !complete.Has(attribute.Name) && !attribute.Property && attribute.Default != nil {
			complete[attribute.Name] = attribute.Default
		}
	}
	return complete
}

// purge removes the records that no object claims. It may be called again after
// an error, and then goes on where it stopped.
func (r *run) purge(n *node, queue plan.Queue) error {
	kind, filter, err := r.purgedType(n)
	if err = firstError(err, r.checkWholeTree(n)); err != nil {
		return err
	}
	driver := r.driverOf(kind)
	listings, err := driver.List(kind, filter)
	if err != nil {
		return err
	}
	if n.purged == nil {
		n.purged = map[string]bool{}
	}
	for _, listing := range listings {
		if listing.Needed || isKept(kind, listing, n.Parameters["keep"]) || n.purged[listing.Key] || len(r.claims[listing.Key]) > 0 {
			continue
		}
		stray, err := r.strayObject(n, kind, filter, listing)
		if err != nil {
			return err
		}
		outcome, err := driver.Generate(stray, queue)
		if err != nil {
			return err
		}
		n.purged[listing.Key] = true
		if len(outcome.Actions) > 0 {
			n.outcome.Actions = append(n.outcome.Actions, "remove "+stray.Name.String())
			r.messages.add(n.Name.String(), []string{"removed " + listing.ID})
		}
	}
	return nil
}

// isKept also matches the record's own name, which its id may only be made from.
func isKept(kind *types.Type, listing plan.Listing, globs []string) bool {
	names := slices.Concat([]string{listing.ID, kind.Identity(listing.ID, listing.Parameters)}, listing.Parameters["name"], listing.Parameters["key"])
	return slices.ContainsFunc(globs, func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return globMatches(glob, name) })
	})
}

func (r *run) strayObject(n *node, kind *types.Type, filter cconfig.Parameters, listing plan.Listing) (*plan.Object, error) {
	parameters := maps.Clone(filter)
	maps.Copy(parameters, listing.Parameters)
	defaults, err := kind.Defaults(listing.ID, parameters, nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(parameters, defaults)
	parameters["state"] = []string{"absent"}
	dir := cconfig.Dir(n.dir.Path("purged/" + strconv.Itoa(len(n.purged)+1)))
	return &plan.Object{
		Name: cconfig.Name{Type: kind.Name, ID: listing.ID}, Type: kind, Dir: string(dir), Order: n.order,
		Identity: kind.Identity(listing.ID, parameters), Parameters: parameters, Sensitive: n.view.Sensitive,
	}, dir.Create(schema{kind}, cconfig.Values{Parameters: withoutSecrets(kind, parameters)})
}

func withoutSecrets(kind *types.Type, parameters cconfig.Parameters) cconfig.Parameters {
	shown := maps.Clone(parameters)
	maps.DeleteFunc(shown, func(name string, _ []string) bool { return schema{kind}.Sensitive(name) })
	return shown
}

// globMatches matches as a shell's case does, so * covers slashes. An id may be
// named with its leading slash, and a glob that is not valid matches itself.
func globMatches(glob, id string) bool {
	expression, err := pattern.Regexp(strings.TrimPrefix(glob, "/"), pattern.EntireString)
	if err != nil {
		return glob == id
	}
	matches, err := regexp.MatchString(expression, strings.TrimPrefix(id, "/"))
	return matches || err != nil && glob == id
}
