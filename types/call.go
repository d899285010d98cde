package types

import (
	"fmt"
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

// option is what a --name stands for: an attribute, or else a metaparameter.
type option struct {
	attribute *Attribute
	meta      string
}

func (o option) name() string {
	if o.attribute != nil {
		return o.attribute.Name
	}
	return o.meta
}

func (o option) takesValue() bool {
	if o.attribute != nil {
		return o.attribute.Kind != KindFlag
	}
	return o.meta != "export" && o.meta != "sensitive"
}

// ParseCall reads a call's arguments as cdist 7 does, and the metaparameters.
// It applies no defaults and checks neither values nor required parameters.
func (t *Type) ParseCall(args []string) (Call, error) {
	call := Call{Given: cconfig.Parameters{}}
	var ids []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			ids = append(ids, args[i+1:]...)
			break
		}
		spelling, value, attached := strings.Cut(arg, "=")
		o, found := t.findOption(spelling)
		switch {
		case !found && t.isValue(arg):
			ids = append(ids, arg)
			continue
		case !found:
			return Call{}, t.unknownOption(spelling)
		case attached && !o.takesValue():
			return Call{}, t.usage("--%s is a flag and takes no value", o.name())
		case !attached && o.takesValue():
			if i++; i == len(args) {
				return Call{}, t.usage("--%s needs a value", o.name())
			}
			if value = args[i]; !t.isValue(value) {
				return Call{}, t.usage("--%s needs a value; one that starts with a dash is written --%[1]s=VALUE", o.name())
			}
		}
		switch a := o.attribute; {
		case a == nil:
			if err := setMeta(&call.Meta, o.meta, value); err != nil {
				return Call{}, fmt.Errorf("%s: --%s: %w", t.Name, o.meta, err)
			}
		case a.Kind == KindFlag:
			call.Given[a.Name] = nil
		case a.Multiple:
			call.Given[a.Name] = append(call.Given[a.Name], value)
		default:
			call.Given[a.Name] = []string{value}
		}
	}
	var err error
	if call.ID, err = t.soleID(ids, call); err != nil {
		return Call{}, err
	}
	if err := t.checkOverride(call); err != nil {
		return Call{}, err
	}
	return call, nil
}

// findOption ranks the meanings of --name so that no call which cdist 7 takes
// changes: its parameters, their abbreviations, ours, the metaparameters.
func (t *Type) findOption(spelling string) (option, bool) {
	name, ok := strings.CutPrefix(spelling, "--")
	if !ok {
		return option{}, false
	}
	if meta, ok := strings.CutPrefix(name, "meta-"); ok && isMeta(meta) {
		return option{meta: meta}, true
	}
	exact := t.Attribute(name)
	if exact == nil || exact.Exact {
		if matches := t.abbreviated(name); len(matches) == 1 {
			return option{attribute: matches[0]}, true
		}
	}
	if exact != nil {
		return option{attribute: exact}, true
	}
	return option{meta: name}, isMeta(name)
}

// MetaOption gives the option that reaches the metaparameter of this name. It is for a
// name in data that is no attribute's, and refuses abbreviations.
func (t *Type) MetaOption(name string) (string, error) {
	if meta := strings.TrimPrefix(name, "meta-"); isMeta(meta) {
		return "--meta-" + meta, nil
	} else if matches := t.abbreviated(name); len(matches) == 1 {
		return "", t.usage("unknown parameter --%s; data needs whole names, such as %s", name, matches[0].Name)
	}
	return "", t.unknownOption("--" + name)
}

// abbreviated lists the attributes that prefix may stand for.
func (t *Type) abbreviated(prefix string) []*Attribute {
	var matches []*Attribute
	for _, a := range t.Attributes {
		if !a.Exact && strings.HasPrefix(a.Name, prefix) {
			matches = append(matches, a)
		}
	}
	return matches
}

// isValue reports whether an argument can stand as an id or a separate value.
func (t *Type) isValue(arg string) bool {
	if len(arg) < 2 || arg[0] != '-' {
		return true
	}
	spelling, _, _ := strings.Cut(arg, "=")
	if name, ok := strings.CutPrefix(spelling, "--"); ok && len(t.abbreviated(name)) > 0 {
		return false
	}
	return strings.Contains(arg, " ") || isUnsignedNumber(arg[1:])
}

func isUnsignedNumber(text string) bool {
	whole, fraction, dotted := strings.Cut(text, ".")
	return strings.Trim(whole+fraction, "0123456789") == "" && (!dotted || fraction != "")
}

func (t *Type) unknownOption(spelling string) error {
	var matches, names []string
	for _, a := range t.abbreviated(strings.TrimPrefix(spelling, "--")) {
		matches = append(matches, "--"+a.Name)
	}
	if len(matches) > 1 {
		return t.usage("%s is ambiguous: it could be %s", spelling, strings.Join(matches, " or "))
	}
	for _, a := range t.Attributes {
		names = append(names, "--"+a.Name)
	}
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

func (t *Type) soleID(ids []string, call Call) (string, error) {
	switch {
	case t.Singleton && len(ids) > 0:
		return "", t.usage("this type is a singleton and takes no id, but got %s", t.showWords(ids, call))
	case t.Singleton:
		return "", nil
	case len(ids) == 0:
		return "", t.usage("the id is missing: write %s ID [--PARAMETER VALUE]...", t.Name)
	case len(ids) > 1:
		return "", t.usage("a call takes one id, but got %s; does a value with spaces lack its quotes, or a flag have a value?", t.showWords(ids, call))
	}
	id, err := cconfig.CleanID(ids[0])
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.Name, err)
	}
	return id, nil
}

// showWords quotes stray arguments, unless they may be the rest of a secret.
func (t *Type) showWords(stray []string, call Call) string {
	secret := call.Meta.Sensitive
	for _, a := range t.Attributes {
		secret = secret || a.Sensitive && call.Given.Has(a.Name)
	}
	if secret {
		return fmt.Sprint(len(stray))
	}
	return strings.Trim(fmt.Sprintf("%q", stray), "[]")
}
