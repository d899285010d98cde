package functions

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// kind is a simple type. Of two that take an argument, the lower is the more specific.
type kind int

const (
	undef kind = iota
	enum
	boolean
	integer
	numeric
	text
	anything
)

func kindNames() []string {
	return []string{"Undef", "Enum", "Boolean", "Integer", "Numeric", "String", "Any"}
}

// takes leaves the words of an Enum to its choices.
func (k kind) takes(arg string) bool {
	switch k {
	case undef:
		return arg == ""
	case boolean:
		return arg == "true" || arg == "false"
	case integer:
		return numeric.takes(arg) && !strings.ContainsAny(arg, ".eE")
	case numeric:
		_, err := strconv.ParseFloat(arg, 64)
		return err == nil && strings.Trim(arg, "0123456789+-.eE") == ""
	}
	return true
}

// choice is a simple type, or one word of an Enum.
type choice struct {
	kind kind
	word string
}

// argumentType takes what any of its choices takes; nested types are flattened into it.
type argumentType []choice

func only(k kind) argumentType { return argumentType{{kind: k}} }

// match gives the most specific kind that takes the argument.
func (t argumentType) match(arg string) (best kind, takes bool) {
	for _, c := range t {
		if c.kind.takes(arg) && (c.kind != enum || c.word == arg) && (!takes || c.kind < best) {
			best, takes = c.kind, true
		}
	}
	return best, takes
}

func (t argumentType) String() string {
	var names, words []string
	for _, c := range t {
		switch {
		case c.kind != enum:
			names = append(names, kindNames()[c.kind])
		case c.word != "" && !strings.ContainsFunc(c.word, endsWord):
			words = append(words, c.word)
		case strings.Contains(c.word, "'"):
			words = append(words, `"`+c.word+`"`)
		default:
			words = append(words, "'"+c.word+"'")
		}
	}
	if words != nil {
		names = append(names, "Enum["+strings.Join(words, ", ")+"]")
	}
	if len(names) == 1 {
		return names[0]
	}
	return "Variant[" + strings.Join(names, ", ") + "]"
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`[],'"`, r) }

func cutWord(source string) (word, rest string) {
	source = strings.TrimSpace(source)
	if i := strings.IndexFunc(source, endsWord); i >= 0 {
		return source[:i], source[i:]
	}
	return source, ""
}

// parseType reads the type that the source starts with.
func parseType(source string) (t argumentType, rest string, err error) {
	name, rest := cutWord(source)
	switch strings.ToLower(name) {
	case "variant":
		return parseList(rest, "Variant[Integer, Boolean]", parseType)
	case "optional":
		t, rest, err = parseList(rest, "Optional[Integer]", parseType)
		return append(t, choice{kind: undef}), rest, err
	case "enum":
		return parseList(rest, "Enum[low, high]", parseEnumWord)
	}
	k := slices.IndexFunc(kindNames(), func(known string) bool { return strings.EqualFold(known, name) })
	switch {
	case k < 0:
		return nil, "", fmt.Errorf(`unknown type %q; write a header such as "# param: Integer count", with one of %s, Variant, Optional`, name, strings.Join(kindNames(), ", "))
	case strings.HasPrefix(rest, "["):
		return nil, "", fmt.Errorf("%s takes nothing in brackets; only Variant, Optional and Enum do", name)
	}
	return only(kind(k)), rest, nil
}

// parseList joins the items of "[ITEM, ...]", which may end in a comma.
func parseList(source, example string, parseItem func(string) (argumentType, string, error)) (t argumentType, rest string, err error) {
	rest, more := strings.CutPrefix(strings.TrimSpace(source), "[")
	for more && !strings.HasPrefix(strings.TrimSpace(rest), "]") {
		var item argumentType
		if item, rest, err = parseItem(rest); err != nil {
			return nil, "", err
		}
		t = append(t, item...)
		rest, more = strings.CutPrefix(strings.TrimSpace(rest), ",")
	}
	rest, closed := strings.CutPrefix(strings.TrimSpace(rest), "]")
	if !closed || t == nil {
		return nil, "", fmt.Errorf("a list in brackets is missing, empty or not closed; write it as in %s", example)
	}
	return t, rest, nil
}

func parseEnumWord(source string) (argumentType, string, error) {
	word, rest := cutWord(source)
	found := word != ""
	if !found && strings.IndexAny(rest, `'"`) == 0 {
		word, rest, found = strings.Cut(rest[1:], rest[:1])
	}
	if !found {
		return nil, "", errors.New("a word of the Enum, or its closing quote, is missing; write it as in Enum[low, 'very high']")
	}
	return argumentType{{enum, word}}, rest, nil
}
