// Package typedoc describes types for people: on the terminal, and as the type
// reference of the manual. It shows what the engine loaded, so the two agree.
package typedoc

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/textfile"
	"cdist/types"
)

// Summary is the first paragraph of a type's manual as one line, or "".
func Summary(t *types.Type) (string, error) {
	text, err := readme(t)
	if err == nil && text == "" {
		// A cdist 7 page has "cdist-type__name - summary" under its heading NAME.
		text, err = readPage(t, "man.rst")
		_, text, _ = strings.Cut(text, "\nNAME\n")
		_, text, _ = strings.Cut(text, " - ")
	}
	paragraph, _, _ := strings.Cut(text, "\n\n")
	return strings.Join(strings.Fields(paragraph), " "), err
}

// readme is README.md without its title.
func readme(t *types.Type) (string, error) {
	text, err := readPage(t, "README.md")
	first, rest, _ := strings.Cut(text, "\n")
	second, afterUnderline, _ := strings.Cut(rest, "\n")
	switch {
	case strings.HasPrefix(first, "#"):
		text = rest
	case second != "" && strings.Trim(second, "=") == "":
		text = afterUnderline
	}
	return strings.TrimLeft(text, "\n"), err
}

func readPage(t *types.Type, name string) (string, error) {
	content, err := textfile.Read(filepath.Join(t.Dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	var text strings.Builder
	for line := range strings.Lines(string(content)) {
		text.WriteString(strings.TrimRight(line, " \t\r\n") + "\n")
	}
	return strings.Trim(text.String(), "\n"), err
}

// synopsis is the shortest valid call.
func synopsis(t *types.Type) string {
	words := []string{t.Name}
	if !t.Singleton {
		words = append(words, "ID")
	}
	optional := false
	for _, a := range t.Attributes {
		if a.Required || a.RequiredUnlessAbsent {
			words = append(words, option(a))
		}
		optional = optional || !a.Required
	}
	if optional {
		words = append(words, "[PARAMETER]...")
	}
	return strings.Join(words, " ")
}

func option(a *types.Attribute) string {
	switch a.Kind {
	case types.KindFlag:
		return "--" + a.Name
	case types.KindString:
		return "--" + a.Name + " VALUE"
	}
	return "--" + a.Name + " " + strings.ToUpper(string(a.Kind))
}

// A literal sets off a value or a name within a sentence.
type literal func(string) string

func (show literal) list(values []string) string {
	shown := make([]string, len(values))
	for i, value := range values {
		shown[i] = show(value)
	}
	return strings.Join(shown, ", ")
}

// sentences gathers the remarks that apply.
type sentences []string

func (s *sentences) add(applies bool, sentence string) {
	if applies {
		*s = append(*s, sentence)
	}
}

func (s *sentences) addDeprecation(d *types.Deprecation) {
	if d != nil {
		*s = append(*s, strings.TrimSpace("Deprecated. "+strings.Join(strings.Fields(d.Advice), " ")))
	}
}

func typeTraits(t *types.Type, show literal) string {
	var s sentences
	s.addDeprecation(t.Deprecated)
	s.add(t.Singleton, "A singleton: it takes no id.")
	s.add(t.Install, "An install type: its objects are recorded and never run.")
	if t.Parent != nil {
		s = append(s, "Inherits "+show(t.Parent.Name)+".")
	}
	return strings.Join(s, " ")
}

func attributeTraits(a *types.Attribute, show literal) string {
	var s sentences
	s.addDeprecation(a.Deprecated)
	s.add(a.Required, "Required.")
	s.add(a.RequiredUnlessAbsent, "Required unless the state is absent.")
	s.add(a.Multiple, "May be repeated.")
	s.add(len(a.Choices) > 0, "One of "+show.list(a.Choices)+".")
	if a.Pattern != nil {
		s.add(len(a.Choices) == 0, "Must match "+show(a.Pattern.String())+".")
		s.add(len(a.Choices) > 0, "Or a match of "+show(a.Pattern.String())+".")
	}
	for _, given := range slices.Sorted(maps.Keys(a.Aliases)) {
		s = append(s, show(given)+" means "+show(a.Aliases[given])+".")
	}
	s.add(strings.Join(a.Default, "") != "" && !a.Sensitive, "Default: "+show.list(a.Default)+".")
	s.add(a.DefaultCommand != "", "Default: the output of "+show(a.DefaultCommand)+".")
	s.add(a.Namevar && a.Default == nil && a.DefaultCommand == "", "Default: the id.")
	s.add(a.Property, "Compared with the target.")
	s.add(a.Sensitive, "Never shown.")
	return strings.Join(s, " ")
}

func providerTraits(p *types.Provider, show literal) string {
	conditions := func(list []types.FactCondition) (texts []string) {
		for _, c := range list {
			texts = append(texts, c.Fact+"="+strings.Join(c.Values, ","))
		}
		return texts
	}
	needs := slices.Concat(conditions(p.Confine), p.Commands, p.Exists, p.Tests)
	var s sentences
	s.add(len(needs) > 0, "Needs "+show.list(needs)+".")
	s.add(len(needs) == 0, "Suits every host.")
	s.add(len(p.DefaultFor) > 0, "Preferred for "+show.list(conditions(p.DefaultFor))+".")
	return strings.Join(s, " ")
}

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
	var flags sentences
	flags.add(!t.Install, "config")
	flags.add(t.Install, "install")
	flags.add(t.Singleton, "singleton")
	flags.add(t.Nonparallel, "nonparallel")
	flags.add(!t.Nonparallel, "parallel")
	flags.add(t.Deprecated != nil, "deprecated")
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
	if a.Kind == types.KindFlag {
		return "boolean"
	}
	var words sentences
	words.add(a.Required, "required")
	words.add(!a.Required, "optional")
	words.add(a.Multiple, "multiple")
	return strings.Join(words, " ")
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
