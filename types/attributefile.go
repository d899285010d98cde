package types

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"cdist/internal/stat"
	"cdist/internal/suggest"
)

// codeIndent is the indentation at which Markdown starts a block of code.
const codeIndent = 4

// field is a "Key: value" line with its continuation lines. The key is spelled
// as in attributeKeys if it is one of them, and is "" for a line of prose.
type field struct {
	line
	key, value string
	known      bool
}

// readAttributeDir loads attributes/. A file there adds to what parameter/
// says of the same name, so that an old type can be documented bit by bit.
func (t *Type) readAttributeDir(dir string) error {
	files, err := listEntries(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		name := filepath.Base(file)
		switch {
		case stat.IsDir(file) || !exists(file):
			return broken(file, 0, "an attribute must be a file")
		case name[0] == '-' || strings.ContainsAny(name, "= \t\n"):
			return broken(file, 0, "name the file as the parameter, without dashes in front, spaces or \"=\"")
		}
		text, err := readText(file)
		if err != nil {
			return err
		}
		a, namevar := t.Attribute(name), t.namevar()
		if a == nil {
			a = &Attribute{Name: name, Kind: KindString}
			t.Attributes = append(t.Attributes, a)
		}
		if err := a.parse(file, text); err != nil {
			return err
		}
		if a.Namevar && namevar != nil {
			return broken(file, 0, "%s is the namevar already, and a type has only one", namevar.Name)
		}
	}
	return nil
}

// parse reads a summary, a description and keys, each of which may be missing.
func (a *Attribute) parse(file, text string) error {
	paragraphs := splitParagraphs(splitLines(text))
	var keys []field
	for len(paragraphs) > 0 {
		last := len(paragraphs) - 1
		fields := splitFields(paragraphs[last])
		if !meantAsKeys(fields, last > 0 && keys == nil) {
			break
		}
		keys, paragraphs = append(fields, keys...), paragraphs[:last]
	}
	for _, paragraph := range paragraphs {
		if fields := splitFields(paragraph); countKnown(fields) == len(fields) && !endsAsProse(fields) {
			return broken(file, fields[0].number, "%s has no effect here; move the keys to the last paragraph", fields[0].key)
		}
	}
	if len(paragraphs) > 0 {
		var summary []string
		for _, l := range paragraphs[0] {
			summary = append(summary, l.text)
		}
		a.Summary = strings.Join(summary, " ")
	}
	if len(paragraphs) > 1 {
		last := paragraphs[len(paragraphs)-1]
		lines := strings.Split(text, "\n")[paragraphs[1][0].number-1 : last[len(last)-1].number]
		for i := range lines {
			lines[i] = strings.TrimRightFunc(lines[i], unicode.IsSpace)
		}
		a.Description = strings.Join(lines, "\n")
	}
	return a.applyKeys(file, keys)
}

func splitParagraphs(lines []line) [][]line {
	var paragraphs [][]line
	for i, l := range lines {
		if i == 0 || l.number > lines[i-1].number+1 {
			paragraphs = append(paragraphs, nil)
		}
		paragraphs[len(paragraphs)-1] = append(paragraphs[len(paragraphs)-1], l)
	}
	return paragraphs
}

func splitFields(paragraph []line) []field {
	var fields []field
	for _, l := range paragraph {
		f := parseField(l)
		if last := len(fields) - 1; last >= 0 && !f.known && l.indent > fields[last].indent && mayContinue(fields[last].key) {
			fields[last].value = strings.TrimSpace(fields[last].value + "\n" + l.text)
		} else if l.text[0] != '#' || len(paragraph) == 1 {
			fields = append(fields, f)
		}
	}
	if fields == nil {
		return []field{{line: paragraph[0]}}
	}
	return fields
}

// parseField also takes a known key in the notations of other formats. As prose,
// "Sensitive = yes" would have no effect, and show the secret.
func parseField(l line) field {
	f := cutField(l, ":")
	if f.known || l.indent >= codeIndent || endsAsProse([]field{f}) {
		return f
	}
	if assignment := cutField(l, "="); assignment.known {
		return assignment
	}
	// "Sensitive yes", "- Sensitive: yes", "**Sensitive**: yes"
	words := strings.FieldsFunc(strings.ToLower(l.text), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 2 && l.text[0] != '#' && (words[1] == "yes" || words[1] == "true") {
		for key := range new(Attribute).switches() {
			if strings.EqualFold(key, words[0]) {
				return field{line: l, key: key, value: "yes", known: true}
			}
		}
	}
	return f
}

func cutField(l line, separator string) field {
	key, value, found := strings.Cut(l.text, separator)
	if !found || strings.HasPrefix(value, "//") {
		return field{line: l}
	}
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	separates := func(r rune) bool { return r == '-' || r == '_' || unicode.IsSpace(r) }
	if key == "" || separates(rune(key[0])) {
		return field{line: l}
	}
	spelling := strings.Join(strings.FieldsFunc(key, separates), "-")
	for _, known := range attributeKeys() {
		if strings.EqualFold(spelling, known) {
			return field{line: l, key: known, value: value, known: true}
		}
	}
	if strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' && r != '_' }) {
		return field{line: l}
	}
	return field{line: l, key: key, value: value}
}

// meantAsKeys tells keys, even faulty ones, from prose that happens to hold a
// colon. Unknown keys alone count only where keys are expected.
func meantAsKeys(fields []field, expected bool) bool {
	known := countKnown(fields)
	if slices.ContainsFunc(fields, func(f field) bool { return f.key == "" }) {
		return known > 0 && !endsAsProse(fields) || known > 1 && fields[len(fields)-1].known
	}
	if known > 0 {
		return true
	}
	if endsAsProse(fields) || fields[0].indent >= codeIndent {
		return false
	}
	if _, misspelt := suggest.Closest(fields[0].key, attributeKeys()); misspelt {
		return true
	}
	remarks := []string{"example", "examples", "note", "notes", "see", "warning", "caution", "hint", "tip", "usage", "format", "unit", "reference"}
	return expected && !slices.Contains(remarks, strings.ToLower(fields[0].key)) && len(strings.Fields(fields[0].value)) <= 4
}

func countKnown(fields []field) int {
	count := 0
	for _, f := range fields {
		if f.known {
			count++
		}
	}
	return count
}

func endsAsProse(fields []field) bool {
	text := fields[len(fields)-1].text
	return text == "```" || strings.HasSuffix(strings.TrimRight(text, `)"`), ".") || strings.HasSuffix(text, "!")
}
