package cconfig

import (
	"fmt"
	"slices"
	"strings"
)

// stdinName stands for stdin among the parameters; no parameter can be so named.
const stdinName = ""

// Merge combines the object's declarations. They must be equal, except that an
// heir's may override single parameters. Under a conflict handler the result
// is only provisional, until one of the handlers' functions replaces it.
func (o *Object) Merge() (Values, error) {
	declarations := o.standing()
	if len(declarations) == 1 || o.Handler() != "" {
		return declarations[0].Values(), nil
	}
	stances := takeStances(declarations)
	merged := Values{Parameters: Parameters{}}
	for _, name := range parameterNames(stances) {
		if err := o.joinAppended(stances, name); err != nil {
			return Values{}, err
		}
		winner, err := o.settle(stances, name)
		if err != nil {
			return Values{}, err
		}
		if winner != nil && winner.Parameters.Has(name) {
			merged.Parameters[name] = winner.Parameters[name]
		}
	}
	if !merged.Parameters.ReadStdin() {
		for _, d := range declarations {
			if merged.Stdin.empty() || !d.Stdin.empty() {
				merged.Stdin = d.Stdin
			}
		}
		return merged, nil
	}
	winner, err := o.settle(stances, stdinName)
	if winner != nil {
		merged.Stdin = winner.Stdin
	}
	return merged, err
}

// Repeats reports whether a further declaration would leave the merged values
// as they are. It spares Merge where one object is declared many times.
func (o *Object) Repeats(d *Declaration) bool {
	plain := func(m *Meta) bool { return m.ConflictHandler == "" && len(m.Append) == 0 }
	return !d.Override && plain(&d.Meta) && plain(&o.Declarations[0].Meta) && o.Equal(d.Values()) && (d.Stdin.empty() || d.Stdin.Equal(o.Stdin))
}

// stance is what one declaration insists on.
type stance struct {
	Values
	declaration *Declaration
	// A partial stance says nothing about the parameters that it neither gives nor unsets.
	partial      bool
	overriddenBy []*stance
}

func takeStances(declarations []*Declaration) []*stance {
	stances := make([]*stance, len(declarations))
	for i, d := range declarations {
		stances[i] = &stance{Values: d.Values(), declaration: d}
	}
	for _, heir := range stances {
		if declarer := heir.declaration.Declarer; declarer == nil || declarer.Inherited == nil {
			continue
		}
		for _, other := range stances {
			if heir.declaration.Overrides(other.declaration) {
				heir.partial, heir.Parameters = true, heir.declaration.changes()
				other.overriddenBy = append(other.overriddenBy, heir)
			}
		}
	}
	return stances
}

func (s *stance) speaksOn(name string) bool {
	if name == stdinName {
		return s.Parameters.ReadStdin()
	}
	return !s.partial || s.Parameters.Has(name) || slices.Contains(s.declaration.Meta.Unset, name)
}

func (s *stance) agrees(other *stance, name string) bool {
	if name == stdinName {
		return s.Stdin.Equal(other.Stdin)
	}
	return s.Parameters.Has(name) == other.Parameters.Has(name) &&
		slices.Equal(s.Parameters[name], other.Parameters[name])
}

// settle finds the stance that decides one parameter.
func (o *Object) settle(stances []*stance, name string) (*stance, error) {
	speaks := func(s *stance) bool { return s.speaksOn(name) }
	var winner *stance
	for _, s := range stances {
		switch {
		case !speaks(s) || slices.ContainsFunc(s.overriddenBy, speaks):
		case winner == nil:
			winner = s
		case !winner.agrees(s, name):
			// Two that share a handler differ by right; the fault lies with one that lacks it.
			handler := s.declaration.Meta.ConflictHandler
			odd := slices.IndexFunc(stances, func(other *stance) bool { return speaks(other) && other.declaration.Meta.ConflictHandler != handler })
			if odd >= 0 && handler != "" && handler == winner.declaration.Meta.ConflictHandler {
				if winner.agrees(stances[odd], name) {
					winner = s
				}
				s = stances[odd]
			}
			return nil, o.conflict(winner, s, name)
		}
	}
	return winner, nil
}

func parameterNames(stances []*stance) []string {
	var names []string
	for _, s := range stances {
		names = append(names, s.Parameters.Names()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Conflict is a disagreement between two declarations.
type Conflict struct {
	// Subject is the object, or the thing that two objects claim.
	Subject string
	Sides   [2]Side
}

// Side is what one of the two declarations wants.
type Side struct {
	Declaration *Declaration
	Want        string
}

func (c *Conflict) Error() string {
	text := "conflict: " + c.Subject + " is declared in two different ways"
	for _, side := range c.Sides {
		text += "\n  " + side.Want + "\n    by " + side.Declaration.Path().String()
		if side.Declaration.Exporter != "" {
			text += ", exported by " + side.Declaration.Exporter
		}
	}
	return text
}

// conflict shows every parameter on which the two differ, not just the first.
func (o *Object) conflict(first, second *stance, cause string) *Conflict {
	pair := []*stance{first, second}
	names := slices.DeleteFunc(parameterNames(pair), func(name string) bool {
		return !first.speaksOn(name) || !second.speaksOn(name) || first.agrees(second, name)
	})
	if cause == stdinName {
		names = []string{stdinName}
	}
	hidden := first.declaration.Meta.Sensitive || second.declaration.Meta.Sensitive
	conflict := &Conflict{Subject: o.Name.String()}
	for i, s := range pair {
		var wants []string
		for _, name := range names {
			wants = append(wants, s.describe(name, pair[1-i], hidden || o.Schema.Sensitive(name)))
		}
		if handler := s.declaration.Meta.ConflictHandler; handler != pair[1-i].declaration.Meta.ConflictHandler && handler != "" {
			wants = append(wants, "--conflicthandler "+handler)
		}
		conflict.Sides[i] = Side{s.declaration, strings.Join(wants, ", ")}
	}
	return conflict
}

func (s *stance) describe(name string, other *stance, hidden bool) string {
	switch {
	case name == stdinName && hidden:
		return "its own content on stdin"
	case name == stdinName:
		return "content on stdin with " + firstDifferentLine(s.Stdin, other.Stdin)
	case !s.Parameters.Has(name):
		return "no --" + name
	case hidden:
		return "--" + name + " [sensitive]"
	}
	text := "--" + name
	for _, value := range s.Parameters[name] {
		text += fmt.Sprintf(" %q", value)
	}
	if !s.declaration.Given.Has(name) {
		text += " (not given in the call)"
	}
	return text
}

func firstDifferentLine(content, other *Content) string {
	ours, ourErr := content.Bytes()
	theirs, theirErr := other.Bytes()
	if ourErr != nil || theirErr != nil {
		return "other bytes"
	}
	ourLines, theirLines := strings.SplitAfter(string(ours), "\n"), strings.SplitAfter(string(theirs), "\n")
	i := 0
	for i < len(ourLines)-1 && i < len(theirLines) && ourLines[i] == theirLines[i] {
		i++
	}
	return fmt.Sprintf("line %d %.80q", i+1, ourLines[i])
}
