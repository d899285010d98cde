package typedoc

import (
	"fmt"
	"strconv"
	"strings"

	"cdist/types"
)

// Text is a type's whole manual for the terminal.
func Text(t *types.Type) (string, error) {
	manual, err := readme(t)
	if err == nil && manual == "" {
		manual, err = readPage(t, "man.rst")
	}
	var page strings.Builder
	paragraph := func(indent, text string) {
		for line := range strings.Lines(text) {
			page.WriteString(strings.TrimRight(indent+line, " \n") + "\n")
		}
	}
	fmt.Fprintf(&page, "%s\n", synopsis(t))
	for _, text := range []string{typeTraits(t, plain), manual} {
		if text != "" {
			fmt.Fprintf(&page, "\n%s\n", text)
		}
	}
	if len(t.Attributes) > 0 {
		page.WriteString("\nParameters:\n")
	}
	for _, a := range t.Attributes {
		paragraph("  ", option(a))
		paragraph("      ", a.Summary)
		paragraph("      ", a.Description)
		paragraph("      ", attributeTraits(a, plain))
	}
	if len(t.Providers) > 0 {
		page.WriteString("\nProviders:\n")
	}
	for _, p := range t.Providers {
		paragraph("  ", p.Name+": "+providerTraits(p, plain))
	}
	fmt.Fprintf(&page, "\nDirectory: %s\n", t.Dir)
	return page.String(), err
}

func plain(value string) string {
	if value == "" || strings.ContainsAny(value, " \t\n") {
		return strconv.Quote(value)
	}
	return value
}

// Outline gives a type's flags and parameters in the form of `cdist info -f`.
func Outline(t *types.Type) string {
	flags := []string{"config"}
	if t.Install {
		flags[0] = "install"
	}
	if t.Singleton {
		flags = append(flags, "singleton")
	}
	if t.Nonparallel {
		flags = append(flags, "nonparallel")
	} else {
		flags = append(flags, "parallel")
	}
	if t.Deprecated != nil {
		flags = append(flags, "deprecated")
	}
	groups := map[string]string{}
	for _, a := range t.Attributes {
		groups[groupOf(a)] += "\t\t" + outlineAttribute(a) + "\n"
	}
	outline := "\t" + strings.Join(flags, ", ") + "\n"
	for _, group := range []string{"required", "required multiple", "optional", "optional multiple", "boolean"} {
		if groups[group] != "" {
			outline += "\t" + group + " parameters:\n" + groups[group]
		}
	}
	return outline
}

func groupOf(a *types.Attribute) string {
	switch {
	case a.Kind == types.KindFlag:
		return "boolean"
	case a.Required && a.Multiple:
		return "required multiple"
	case a.Required:
		return "required"
	case a.Multiple:
		return "optional multiple"
	}
	return "optional"
}

func outlineAttribute(a *types.Attribute) string {
	var notes sentences
	notes.add(a.Default != nil && !a.Sensitive, "default: "+strings.Join(a.Default, "\n"))
	notes.add(a.Deprecated != nil, "deprecated")
	if len(notes) == 0 {
		return a.Name
	}
	return a.Name + " (" + strings.Join(notes, ", ") + ")"
}
