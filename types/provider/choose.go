package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/types"
)

// everything is the identity that stands for all records.
const everything = ""

// stateMark parts an identity from a state that the listing is to test it for.
// No identity holds it.
const stateMark = "\n"

// stateKey has the directory, so that types which share a provider share its records.
type stateKey struct {
	dir string
	// unconfined is set where --provider overrules tests on the target.
	unconfined bool
}

// state is what one round knows of a provider.
type state struct {
	*types.Provider
	unconfined bool
	// kinds are the types that share it.
	kinds []*types.Type
	// preference ranks a default provider by how specific its conditions are.
	preference int
	// unsuitable says which of its tests has failed on the target.
	unsuitable string

	// asked holds the identities that the last listing covered, and wanted those
	// that the next one should.
	asked, wanted map[string]bool
	// selective is set if its listing depends on $__wanted.
	selective bool
	listErr   error
	// all is the listing of everything. records holds those that answer to an
	// identity, and aliases the further identities of an id.
	all     []record.Record
	records map[string][]record.Record
	aliases map[string][]string

	// handled holds the step of each change that this round makes.
	handled map[string]plan.Step
}

type choiceKey struct {
	kind   *types.Type
	forced string
}

// choice is the ranked candidates for the objects of one type.
type choice struct {
	choiceKey
	candidates []*state
	// excluded holds the reasons of the providers that the facts rule out.
	excluded []string
	// account is what explain gives, once a candidate is chosen.
	account []string
}

func (d *driver) choose(kind *types.Type, parameters cconfig.Parameters) (*choice, error) {
	key := choiceKey{kind, parameters.Get("provider")}
	if known := d.choices[key]; known != nil {
		return known, nil
	}
	c := &choice{choiceKey: key}
	var names []string
	for _, provider := range kind.Providers {
		names = append(names, provider.Name)
		if key.forced != "" && !strings.EqualFold(key.forced, provider.Name) {
			continue
		}
		if reason := d.unmet(provider.Confine); reason != "" && key.forced == "" {
			c.excluded = append(c.excluded, provider.Name+": "+reason)
			continue
		}
		shared := stateKey{provider.Dir, key.forced != "" && len(provider.Exists)+len(provider.Tests) > 0}
		if d.states[shared] == nil {
			d.states[shared] = &state{Provider: provider, unconfined: shared.unconfined, wanted: map[string]bool{}, handled: map[string]plan.Step{}}
			if d.unmet(provider.DefaultFor) == "" {
				d.states[shared].preference = len(provider.DefaultFor)
			}
		}
		d.states[shared].kinds = append(d.states[shared].kinds, kind)
		c.candidates = append(c.candidates, d.states[shared])
	}
	if len(c.candidates) == 0 && key.forced != "" {
		return nil, fmt.Errorf("%s has no provider %q; it has %s", kind.Name, key.forced, strings.Join(names, ", "))
	} else if len(c.candidates) == 0 {
		return nil, c.noneSuitable()
	}
	slices.SortStableFunc(c.candidates, func(a, b *state) int {
		return cmp.Or(cmp.Compare(b.preference, a.preference), cmp.Compare(len(b.Confine), len(a.Confine)))
	})
	d.choices[key] = c
	return c, nil
}

// unmet describes the first condition that does not hold.
func (d *driver) unmet(conditions []types.FactCondition) string {
	for _, condition := range conditions {
		found, _ := d.host.Fact(condition.Fact)
		if !slices.ContainsFunc(condition.Values, func(value string) bool { return strings.EqualFold(value, found) }) {
			return fmt.Sprintf("%s is %q, not %s", condition.Fact, found, strings.Join(condition.Values, " or "))
		}
	}
	return ""
}

// worthAsking spares the target the other candidates while a default one may do.
func (c *choice) worthAsking() []*state {
	open := slices.DeleteFunc(slices.Clone(c.candidates), func(s *state) bool { return s.unsuitable != "" })
	if len(open) > 0 && open[0].preference > 0 {
		return open[:1]
	}
	return open
}

func (c *choice) noneSuitable() error {
	reasons := slices.Clone(c.excluded)
	for _, s := range c.candidates {
		reasons = append(reasons, s.Name+": "+s.unsuitable)
	}
	slices.Sort(reasons)
	return errors.New("no provider of " + c.kind.Name + " suits this host:\n  " + strings.Join(reasons, "\n  "))
}

// explain says why a candidate serves, and why each other provider does not.
func (c *choice) explain(chosen *state) []string {
	if c.account != nil {
		return c.account
	}
	why := "it is the first that suits the host"
	if c.forced != "" {
		why = "--provider names it"
	} else if chosen.preference > 0 {
		why = "it is the default for the host"
	}
	others := slices.Clone(c.excluded)
	for _, s := range c.candidates {
		if s != chosen {
			others = append(others, s.Name+": "+cmp.Or(s.unsuitable, "it ranks after "+chosen.Name))
		}
	}
	slices.Sort(others)
	c.account = append([]string{chosen.Name + " is chosen: " + why}, others...)
	return c.account
}

// find gives the provider that serves an object, with its records.
func (d *driver) find(kind *types.Type, parameters cconfig.Parameters, identity string) (*state, error) {
	c, err := d.choose(kind, parameters)
	if err != nil {
		return nil, err
	}
	r, err := d.rulesOf(kind)
	if err != nil {
		return nil, err
	}
	question := identity
	if state := parameters.Get("state"); identity != everything && slices.Contains(r.states, state) {
		question += stateMark + state
	}
	for _, s := range c.candidates {
		if s.unsuitable != "" {
			continue
		}
		if s.asked != nil && (!s.selective || s.asked[question]) {
			return s, s.listErr
		}
		for _, candidate := range c.candidates {
			candidate.wanted[identity], candidate.wanted[question] = true, true
		}
		if !slices.Contains(d.noted, c) {
			d.noted = append(d.noted, c)
		}
		return nil, plan.ErrUnexplored
	}
	return nil, &plan.MissingError{Err: c.noneSuitable()}
}
