package typedoc

import (
	"fmt"
	"strings"

	"cdist/types"
)

const generatedNotice = "<!-- Generated from the type directories by: go test ./cmd/cdist/internal/typedoc -update -->\n"

const indexHead = `# Built-in types

` + "`cdist type show NAME`" + ` prints the same pages, also for a site's own types. Every type takes the
[metaparameters](attributes.md#metaparameters) as well.

| Type | What it does |
|---|---|
`

// Reference gives the type reference by path under docs/: an index in
// types.md, and a page per type in types/.
func Reference(library *types.Library) (map[string]string, error) {
	pages := map[string]string{}
	index := generatedNotice + indexHead
	for _, name := range library.Names() {
		t, err := library.Load(name)
		if err != nil {
			return nil, err
		}
		summary, err := Summary(t)
		if err != nil {
			return nil, err
		}
		path := "types/" + strings.TrimPrefix(name, "__") + ".md"
		if pages[path], err = markdown(t); err != nil {
			return nil, err
		}
		index += fmt.Sprintf("| [%s](%s) | %s |\n", code(name), path, cell(summary))
	}
	pages["types.md"] = index
	return pages, nil
}

func markdown(t *types.Type) (string, error) {
	manual, err := readme(t)
	var page strings.Builder
	fmt.Fprintf(&page, "%s# %s\n\n    %s\n", generatedNotice, code(t.Name), synopsis(t))
	for _, text := range []string{typeTraits(t, code), manual} {
		if text != "" {
			fmt.Fprintf(&page, "\n%s\n", text)
		}
	}
	if len(t.Attributes) > 0 {
		page.WriteString("\n## Parameters\n\n| Parameter | Meaning | Rules |\n|---|---|---|\n")
	}
	for _, a := range t.Attributes {
		fmt.Fprintf(&page, "| %s | %s | %s |\n", code(option(a)), cell(a.Summary+" "+a.Description), cell(attributeTraits(a, code)))
	}
	if len(t.Providers) > 0 {
		page.WriteString("\n## Choice of provider\n\n| Provider | Conditions |\n|---|---|\n")
	}
	for _, p := range t.Providers {
		fmt.Fprintf(&page, "| %s | %s |\n", code(p.Name), cell(providerTraits(p, code)))
	}
	return page.String(), err
}

func code(text string) string {
	switch {
	case text == "":
		return "`''`"
	case strings.Contains(text, "`"):
		return "`` " + text + " ``"
	}
	return "`" + text + "`"
}

// cell fits text into one cell of a table.
func cell(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "|", `\|`)
}
