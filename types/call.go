package types

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/suggest"
)

// Call is the command line of one type call.
type Call struct {
	ID    string
	Given cconfig.Parameters
	Meta  cconfig.Meta
}

// options are a type's attributes, as a command line names them.
type options []*Attribute

// ParseCall reads a call's arguments as cdist 7 does, and the metaparameters.
// It applies no defaults and checks neither values nor required parameters.
func (t *Type) ParseCall(args []string) (Call, error) {
	call, own := Call{Given: cconfig.Parameters{}}, options(t.Attributes)
	var ids []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			ids = append(ids, args[i+1:]...)
			break
		}
		spelling, value, attached := strings.Cut(arg, "=")
		a := own.find(spelling)
		switch {
		case a == nil && own.isValue(arg):
			ids = append(ids, arg)
			continue
		case a == nil:
			return Call{}, t.unknownOption(spelling)
		case attached && a.Kind == KindFlag:
			return Call{}, t.usage("--%s is a flag and takes no value", a.Name)
		case !attached && a.Kind != KindFlag:
			if i++; i == len(args) {
				return Call{}, t.usage("--%s needs a value", a.Name)
			}
			if value = args[i]; !own.isValue(value) {
				return Call{}, t.usage("--%s needs a value; one that starts with a dash is written --%[1]s=VALUE", a.Name)
			}
		}
		switch {
		case a.meta:
			if err := setMeta(&call.Meta, a.Name, value); err != nil {
				return Call{}, fmt.Errorf("%s: --%s: %w", t.Name, a.Name, err)
			}
		case a.Kind == KindFlag:
			call.Given[a.Name] = nil
		case a.Multiple:
			call.Given[a.Name] = append(call.Given[a.Name], value)
		default:
			call.Given[a.Name] = []string{value}
		}
	}
	err := call.setID(t, ids)
	if err = cmp.Or(err, call.checkOverride(t)); err != nil {
		return Call{}, err
	}
	return call, nil
}

// find ranks the meanings of --name so that no call which cdist 7 takes changes:
// its parameters, their abbreviations, ours, the metaparameters. It gives nil for none.
func (o options) find(spelling string) *Attribute {
	name, ok := strings.CutPrefix(spelling, "--")
	if !ok {
		return nil
	}
	if meta, ok := strings.CutPrefix(name, "meta-"); ok && metaparameter(meta) != nil {
		return metaparameter(meta)
	}
	exact := o.first(func(a *Attribute) bool { return a.Name == name })
	if exact == nil || exact.Exact {
		if matches := o.abbreviated(name); len(matches) == 1 {
			return matches[0]
		}
	}
	return cmp.Or(exact, metaparameter(name))
}

func (o options) first(accept func(*Attribute) bool) *Attribute {
	if i := slices.IndexFunc(o, accept); i >= 0 {
		return o[i]
	}
	return nil
}

// takes reports whether an argument is an option, with or without a value.
func (o options) takes(arg string) bool {
	spelling, _, _ := strings.Cut(arg, "=")
	return o.find(spelling) != nil
}

// MetaOption gives the option that reaches the metaparameter of this name. It is for a
// name in data that is no attribute's, and refuses abbreviations.
func (t *Type) MetaOption(name string) (string, error) {
	if meta := strings.TrimPrefix(name, "meta-"); metaparameter(meta) != nil {
		return "--meta-" + meta, nil
	} else if matches := options(t.Attributes).abbreviated(name); len(matches) == 1 {
		return "", t.usage("unknown parameter --%s; data needs whole names, such as %s", name, matches[0].Name)
	}
	return "", t.unknownOption("--" + name)
}

// abbreviated lists the attributes that prefix may stand for.
func (o options) abbreviated(prefix string) options {
	return slices.DeleteFunc(slices.Clone(o), func(a *Attribute) bool { return a.Exact || !strings.HasPrefix(a.Name, prefix) })
}

func (o options) spellings() (names []string) {
	for _, a := range o {
		names = append(names, "--"+a.Name)
	}
	return names
}

// isValue reports whether an argument can stand as an id or a separate value.
func (o options) isValue(arg string) bool {
	if len(arg) < 2 || arg[0] != '-' {
		return true
	}
	spelling, _, _ := strings.Cut(arg, "=")
	if name, ok := strings.CutPrefix(spelling, "--"); ok && len(o.abbreviated(name)) > 0 {
		return false
	}
	return strings.Contains(arg, " ") || isUnsignedNumber(arg[1:])
}

func isUnsignedNumber(text string) bool {
	whole, fraction, dotted := strings.Cut(text, ".")
	return strings.Trim(whole+fraction, "0123456789") == "" && (!dotted || fraction != "")
}

func (t *Type) unknownOption(spelling string) error {
	own := options(t.Attributes)
	if matches := own.abbreviated(strings.TrimPrefix(spelling, "--")).spellings(); len(matches) > 1 {
		return t.usage("%s is ambiguous: it could be %s", spelling, strings.Join(matches, " or "))
	}
	names := own.spellings()
	candidates := names
	for _, meta := range metaNames() {
		candidates = append(candidates, "--"+meta)
	}
	if spelling == "--require" || spelling == "--requires" {
		return t.usage("unknown parameter %s; a requirement is a variable: require=TYPE/ID %s ...", spelling, t.Name)
	}
	if meant, ok := suggest.Closest(spelling, candidates); ok {
		return t.usage("unknown parameter %s; did you mean %s?", spelling, meant)
	}
	if len(names) == 0 {
		return t.usage("unknown parameter %s; this type has no parameters", spelling)
	}
	return t.usage("unknown parameter %s; this type takes %s", spelling, strings.Join(names, ", "))
}

func (c *Call) setID(t *Type, ids []string) (err error) {
	switch {
	case t.Singleton && len(ids) > 0:
		return t.usage("this type is a singleton and takes no id, but got %s", c.showWords(t, ids))
	case t.Singleton:
		return nil
	case len(ids) == 0:
		return t.usage("the id is missing: write %s ID [--PARAMETER VALUE]...", t.Name)
	case len(ids) > 1:
		return t.usage("a call takes one id, but got %s; does a value with spaces lack its quotes, or a flag have a value?", c.showWords(t, ids))
	}
	if c.ID, err = cconfig.CleanID(ids[0]); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	return nil
}

// showWords quotes stray arguments, unless they may be the rest of a secret.
func (c *Call) showWords(t *Type, stray []string) string {
	if c.Meta.Sensitive || slices.ContainsFunc(t.Attributes, func(a *Attribute) bool { return a.Sensitive && c.Given.Has(a.Name) }) {
		return fmt.Sprint(len(stray))
	}
	return strings.Trim(fmt.Sprintf("%q", stray), "[]")
}
