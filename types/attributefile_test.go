package types

import (
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const fullAttribute = `Its colour,
in words.

Note: this is prose.

    __x id --color red

Required: yes
Multiple: yes
Kind: string
Default: grey
Default: dark red
Choices: grey red
Pattern: ^dark
Alias: gray=grey rot=red
Munge: tr A-Z a-z |
  sed s:x:y:
Validate: grep -v :
Property: yes
Namevar: no
Sensitive: yes
Deprecated: Use --hue.
Exact: yes
`

func parseAttribute(text string) (Attribute, error) {
	a := Attribute{Kind: KindString}
	err := a.parse("f", text)
	return a, err
}

func TestAttributeFileAsEditorsSaveIt(t *testing.T) {
	want := Attribute{
		Name: "a", Summary: "Its colour, in words.", Description: "Note: this is prose.\n\n    __x id --color red",
		Kind: KindString, Required: true, Multiple: true, Default: []string{"grey", "dark red"}, Choices: []string{"grey", "red"},
		Pattern: regexp.MustCompile("^dark"), Aliases: map[string]string{"gray": "grey", "rot": "red"},
		Munge: "tr A-Z a-z |\nsed s:x:y:", Validate: "grep -v :",
		Property: true, Sensitive: true, Deprecated: &Deprecation{"Use --hue."}, Exact: true,
	}
	for _, text := range []string{
		fullAttribute,
		"\ufeff" + strings.ReplaceAll(fullAttribute, "\n", "\r\n"),
		strings.ReplaceAll(fullAttribute, "\n", "\r"),
		strings.TrimSpace(fullAttribute),
		"\n\n" + strings.ReplaceAll(fullAttribute, "\n", " \t\n") + "\n\n",
		strings.NewReplacer("Required: yes", " REQUIRED :True", "Kind: string", "\nkind:\tString\n# why", "grey red", "grey, red", "rot=red", "rot = red").Replace(fullAttribute),
	} {
		wantEqual(t, *tree{"__x/attributes/a": text}.load(t).Attribute("a"), want)
	}
}

func TestProseIsNotKeys(t *testing.T) {
	for _, prose := range []string{
		"In cups.", "Example: --size 2", "Note: in cups", "https://example.org/a", "Units: cups or mugs.", "For example: 2",
		"Default: whatever the host has, unless\nthat is nothing.", "It takes, by\ndefault: two.", "    size: 2", "```\nkind: big\n```",
		"small: one cup of the usual size\nlarge: two", "- default: no",
	} {
		a, err := parseAttribute("Size: how much\n\n" + prose)
		wantEqual(t, err, nil)
		wantEqual(t, a, Attribute{Kind: KindString, Summary: "Size: how much", Description: prose})
	}
}

func TestAttributeMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"A.\n\nRequird: yes":                     "f:3: unknown key Requird; use one of Required,",
		"Dafault: 3":                             "did you mean Default?",
		"A.\n\nType: integer":                    "f:3: unknown key Type",
		"A.\n\nDefault: 1\nColour: red":          "f:4: unknown key Colour",
		"A.\n\nDefault: 1\nChoices 1 2":          "f:4: this line stands among the keys",
		"A.\nRequired: yes":                      "f:1: this line stands among the keys",
		"A.\n\nRequired: yes\n\nMore about it.":  "f:3: Required has no effect here",
		"Required: maybe":                        `f:1: Required: write yes or no, not "maybe"`,
		"Kind: interger":                         "did you mean integer?",
		"Role: reboot":                           "f:1: the role reboot needs",
		"Kind: ip\nKind: path":                   "f:2: Kind is already set in line 1",
		"Pattern: (":                             "f:1: Pattern: error parsing regexp",
		"Alias: gray":                            "is not GIVEN=MEANT",
		"Choices:":                               "the value is missing",
		"Kind: flag\nDefault: yes":               "f:2: a flag has no value",
		"Default: a\nDefault: b":                 "several defaults",
		"Default: a\nDefault-Command: echo b":    "not both",
		"Kind: integer\nChoices: 1 two":          `f:2: the choice "two" is not an integer`,
		"Multiple: yes\nNamevar: yes\nExact: no": "f:2: a namevar must have exactly one value",
	} {
		_, err := parseAttribute(text)
		wantError(t, err, want)
	}
}

func TestOrderOfKeysDoesNotMatter(t *testing.T) {
	keys := []string{"Kind: mode", "Choices: 644 0600", "Default: 644", "Alias: private=600", "Property: yes", "Multiple: yes"}
	want, err := parseAttribute("A.\n\n" + strings.Join(keys, "\n"))
	wantEqual(t, err, nil)
	rapid.Check(t, func(t *rapid.T) {
		got, err := parseAttribute("A.\n\n" + strings.Join(rapid.Permutation(keys).Draw(t, "keys"), "\n"))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func FuzzAttributeFile(f *testing.F) {
	f.Add(fullAttribute)
	f.Add("# a\n# b\n\n\tKind: flag\n:\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := parseAttribute(text)
		var mistake *DefinitionError
		if err != nil && (!errors.As(err, &mistake) || mistake.position.Line < 1 || mistake.position.Line > strings.Count(text, "\n")+1) {
			t.Errorf("the error has no line of the file: %v", err)
		}
	})
}
