package types

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cdist/cconfig"
)

// Evaluator runs the shell code of Munge, Validate and Default-Command. A value
// arrives on stdin with a final newline. Where the Evaluator is nil, whatever
// depends on such code is left unchecked or unset.
type Evaluator func(code, stdin string) (stdout string, err error)

// Normalize checks the given values and returns them as they are stored and
// compared. Each passes Alias, Munge, Kind, Choices or Pattern, and Validate. A
// refusal is a *ValueError. Names that are not attributes pass unchanged.
func (t *Type) Normalize(given cconfig.Parameters, evaluate Evaluator) (cconfig.Parameters, error) {
	normal := make(cconfig.Parameters, len(given))
	maps.Copy(normal, given)
	for _, a := range t.Attributes {
		if values, ok := given[a.Name]; ok {
			var err error
			if normal[a.Name], err = a.normalizeAll(t.Name, values, evaluate); err != nil {
				return nil, err
			}
		}
	}
	return normal, nil
}

func (a *Attribute) normalizeAll(typeName string, values []string, evaluate Evaluator) ([]string, error) {
	if len(values) > 1 && !a.Multiple {
		return nil, fmt.Errorf("%s: --%s takes one value, not a list of %d", typeName, a.Name, len(values))
	}
	normal := slices.Clone(values)
	for i, value := range values {
		var refusal *ValueError
		if normal[i], refusal = a.normalize(value, evaluate); refusal != nil {
			refusal.typeName, refusal.parameter, refusal.value, refusal.Sensitive = typeName, a.Name, value, a.Sensitive
			return nil, refusal
		}
	}
	return normal, nil
}

func (a *Attribute) normalize(value string, evaluate Evaluator) (string, *ValueError) {
	if meant, ok := a.Aliases[value]; ok {
		value = meant
	}
	if a.Munge != "" {
		if evaluate == nil {
			return value, nil
		}
		munged, err := evaluate(a.Munge, value+"\n")
		if err != nil {
			return "", &ValueError{reason: fmt.Sprintf("Munge (%s) failed", a.Munge), cause: err}
		}
		value = strings.TrimRight(munged, "\n")
	}
	value, ok := a.Kind.normalize(value)
	if !ok {
		return "", &ValueError{reason: "give " + a.Kind.describe()}
	}
	if !a.allows(value) {
		return "", &ValueError{reason: a.describeAllowed(value)}
	}
	if a.Validate != "" && evaluate != nil {
		if _, err := evaluate(a.Validate, value+"\n"); err != nil {
			return "", &ValueError{reason: fmt.Sprintf("Validate (%s) refused it", a.Validate), cause: err}
		}
	}
	return value, nil
}

// allows takes a value that is one of the choices or matches the pattern.
func (a *Attribute) allows(value string) bool {
	if a.Pattern != nil {
		return a.Pattern.MatchString(value) || slices.Contains(a.Choices, value)
	}
	return len(a.Choices) == 0 || slices.Contains(a.Choices, value)
}

func (a *Attribute) describeAllowed(value string) string {
	switch {
	case len(a.Choices) == 0:
		return "it must match " + a.Pattern.String()
	case a.Pattern != nil:
		return fmt.Sprintf("it must match %s or be one of %s", a.Pattern, strings.Join(a.Choices, ", "))
	case a.Sensitive:
		return choose("", a.Choices)
	}
	return choose(value, a.Choices)
}

// Defaults returns, normalised, the values that have lacks: from Default, from
// Default-Command unless that prints nothing, and the id for the namevar.
func (t *Type) Defaults(id string, have cconfig.Parameters, evaluate Evaluator) (cconfig.Parameters, error) {
	added := cconfig.Parameters{}
	for _, a := range t.Attributes {
		if have.Has(a.Name) {
			continue
		}
		values, err := a.defaults(t.Name, id, evaluate)
		switch {
		case err != nil:
			return nil, err
		case values == nil:
		case len(values) == 1 && values[0] == "":
			added[a.Name] = []string{""} // It stands for "not set", whatever the kind.
		default:
			if added[a.Name], err = a.normalizeAll(t.Name, values, evaluate); err != nil {
				return nil, fmt.Errorf("%w (the call has no --%s, so this is its default)", err, a.Name)
			}
		}
	}
	return added, nil
}

func (a *Attribute) defaults(typeName, id string, evaluate Evaluator) ([]string, error) {
	if a.Default != nil {
		return a.Default, nil
	}
	if a.DefaultCommand != "" && evaluate != nil {
		output, err := evaluate(a.DefaultCommand, "")
		if err != nil && a.Sensitive {
			err = errors.New("its output is not shown")
		}
		switch output = strings.TrimRight(output, "\n"); {
		case err != nil:
			return nil, fmt.Errorf("%s: the Default-Command of --%s (%s) failed: %w", typeName, a.Name, a.DefaultCommand, err)
		case output != "" && a.Multiple:
			return strings.Split(output, "\n"), nil
		case output != "":
			return []string{output}, nil
		}
	}
	switch {
	case !a.Namevar || id == "":
		return nil, nil
	case a.Kind == KindPath:
		return []string{"/" + id}, nil // An id has lost its leading slash.
	}
	return []string{id}, nil
}

// CheckRequired returns a *UsageError that names all missing parameters.
func (t *Type) CheckRequired(p cconfig.Parameters) error {
	var missing []string
	for _, a := range t.Attributes {
		if (a.Required || a.RequiredUnlessAbsent && p.Get("state") != "absent") && !p.Has(a.Name) {
			missing = append(missing, "--"+a.Name)
		}
	}
	switch len(missing) {
	case 0:
		return nil
	case 1:
		return t.usage("the required parameter %s is missing", missing[0])
	}
	return t.usage("the required parameters %s are missing", strings.Join(missing, ", "))
}
