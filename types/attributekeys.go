package types

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cdist/internal/suggest"
)

func attributeKeys() []string {
	return []string{
		"Required", "Multiple", "Kind", "Default", "Default-Command", "Choices", "Pattern", "Alias",
		"Munge", "Validate", "Property", "Namevar", "Sensitive", "Deprecated", "Exact", "Role",
	}
}

// mayContinue reports whether a key's value goes on in indented lines.
func mayContinue(key string) bool {
	return slices.Contains([]string{"Default-Command", "Munge", "Validate", "Choices", "Alias", "Deprecated"}, key)
}

func (a *Attribute) applyKeys(file string, fields []field) error {
	lineOf := map[string]int{}
	for _, f := range fields {
		first, repeated := lineOf[f.key]
		switch {
		case f.key == "":
			return broken(file, f.number, "this line stands among the keys but is not \"Key: value\"; put a blank line between the description and the keys")
		case !f.known:
			return broken(file, f.number, "unknown key %s; %s", f.key, choose(f.key, attributeKeys()))
		case repeated && f.key != "Default" && f.key != "Alias" && f.key != "Choices":
			return broken(file, f.number, "%s is already set in line %d", f.key, first)
		case !repeated && f.key == "Default":
			a.Default = nil // Replaces the one from parameter/default/.
		}
		lineOf[f.key] = f.number
		if err := a.applyKey(f.key, f.value); err != nil {
			return broken(file, f.number, "%s: %v", f.key, err)
		}
	}
	if a.Kind == KindFlag {
		for _, key := range []string{"Default", "Default-Command", "Choices", "Pattern", "Alias", "Munge", "Validate"} {
			if number, ok := lineOf[key]; ok {
				return broken(file, number, "a flag has no value, so it takes no %s; use \"Kind: boolean\" for yes or no", key)
			}
		}
	}
	switch {
	case a.Kind == KindFlag && a.Multiple:
		return broken(file, lineOf["Multiple"], "a flag cannot be Multiple")
	case a.role == roleReboot && (a.Kind != KindSeconds || len(a.Default) == 0):
		return broken(file, lineOf["Role"], "the role reboot needs \"Kind: seconds\" and a Default")
	case a.Namevar && (a.Multiple || a.Kind == KindFlag):
		return broken(file, lineOf["Namevar"], "a namevar must have exactly one value")
	case len(a.Default) > 1 && !a.Multiple:
		return broken(file, lineOf["Default"], "several defaults need \"Multiple: yes\"")
	case a.Default != nil && a.DefaultCommand != "":
		return broken(file, lineOf["Default-Command"], "give Default or Default-Command, not both")
	case a.Multiple && slices.Equal(a.Default, []string{""}):
		a.Default = nil
	}
	// Values are normalised before they meet the choices, so these are too.
	for i, choice := range a.Choices {
		var ok bool
		if a.Choices[i], ok = a.Kind.normalize(choice); !ok {
			return broken(file, lineOf["Choices"], "the choice %q is not %s", choice, a.Kind.describe())
		}
	}
	return nil
}

func (a *Attribute) applyKey(key, value string) (err error) {
	if value == "" && key != "Default" && key != "Deprecated" {
		return errors.New("the value is missing")
	}
	switch key {
	case "Required":
		a.Required, a.RequiredUnlessAbsent = false, strings.EqualFold(value, "unless-absent")
		if !a.RequiredUnlessAbsent {
			a.Required, err = parseYes(value)
		}
	case "Multiple", "Property", "Namevar", "Sensitive", "Exact":
		*a.switches()[key], err = parseYes(value)
	case "Kind":
		if a.Kind = Kind(strings.ToLower(value)); !slices.Contains(kindNames(), string(a.Kind)) {
			return fmt.Errorf("%q is no kind; %s", value, choose(value, kindNames()))
		}
	case "Role":
		if a.role = role(strings.ToLower(value)); !slices.Contains(roleNames(), string(a.role)) {
			return fmt.Errorf("%q is no role; %s", value, choose(value, roleNames()))
		}
	case "Default":
		a.Default = append(a.Default, value)
	case "Default-Command":
		a.DefaultCommand = value
	case "Munge":
		a.Munge = value
	case "Validate":
		a.Validate = value
	case "Choices":
		a.Choices = append(a.Choices, words(value)...)
	case "Pattern":
		a.Pattern, err = regexp.Compile(value)
	case "Alias":
		return a.addAliases(value)
	case "Deprecated":
		a.Deprecated = &Deprecation{Advice: strings.ReplaceAll(value, "\n", " ")}
		if yes, ok := parseBoolean(value); ok && yes {
			a.Deprecated.Advice = ""
		} else if ok {
			a.Deprecated = nil
		}
	}
	return err
}

// switches gives the fields behind the keys that take yes or no.
func (a *Attribute) switches() map[string]*bool {
	return map[string]*bool{"Required": &a.Required, "Multiple": &a.Multiple, "Property": &a.Property, "Namevar": &a.Namevar, "Sensitive": &a.Sensitive, "Exact": &a.Exact}
}

func (a *Attribute) addAliases(text string) error {
	sides := strings.Split(text, "=")
	for i := range sides {
		sides[i] = strings.TrimSpace(sides[i])
	}
	if a.Aliases == nil {
		a.Aliases = map[string]string{}
	}
	for _, pair := range words(strings.Join(sides, "=")) {
		from, to, ok := strings.Cut(pair, "=")
		if !ok || from == "" {
			return fmt.Errorf("%q is not GIVEN=MEANT, such as gray=grey", pair)
		}
		a.Aliases[from] = to
	}
	return nil
}

// words splits a list at white space, which a comma may precede.
func words(text string) []string {
	var list []string
	for _, word := range strings.Fields(text) {
		if word != "," {
			word = strings.TrimSuffix(word, ",")
		}
		list = append(list, word)
	}
	return list
}

func parseYes(value string) (bool, error) {
	yes, ok := parseBoolean(value)
	if !ok {
		return false, fmt.Errorf("write yes or no, not %q", value)
	}
	return yes, nil
}

// choose lists what is allowed, and points at the likeliest.
func choose(word string, allowed []string) string {
	advice := "use one of " + strings.Join(allowed, ", ")
	if meant, ok := suggest.Closest(word, allowed); ok {
		advice += "; did you mean " + meant + "?"
	}
	return advice
}
