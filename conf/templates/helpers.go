package templates

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"cdist/internal/shell"
	"cdist/internal/value"
)

// helpers returns every function but those of Sources. The value that a helper
// works on comes last, so that it can be piped in.
func helpers() template.FuncMap {
	return template.FuncMap{
		printHook: textOf, truthHook: truthful, rangeHook: rangeable, memberHook: index,
		"not": not, "len": length, "slice": slice, "eq": equal, "ne": notEqual,
		"lt": ordering(func(order int) bool { return order < 0 }), "le": ordering(func(order int) bool { return order <= 0 }),
		"gt": ordering(func(order int) bool { return order > 0 }), "ge": ordering(func(order int) bool { return order >= 0 }),
		"printf": printf, "print": printing(fmt.Sprint), "println": printing(fmt.Sprintln),
		"html": printing(template.HTMLEscaper), "js": printing(template.JSEscaper), "urlquery": printing(template.URLQueryEscaper),

		"default": orDefault, "exists": exists, "fail": fail,
		"list": list, "join": join, "keys": keys, "sort": sorted, "uniq": uniq, "has": has,
		"add": add, "sub": sub, "mul": mul, "div": div, "mod": mod,

		"upper": onText(strings.ToUpper), "lower": onText(strings.ToLower), "trim": onText(strings.TrimSpace),
		"lines": onText(lines), "replace": replace, "indent": indent, "nindent": nindent,
		"split":      onTexts(func(text, separator string) value.Value { return value.Strings(strings.Split(text, separator)...) }),
		"trimPrefix": onTexts(strings.TrimPrefix), "trimSuffix": onTexts(strings.TrimSuffix),
		"contains": onTexts(strings.Contains), "hasPrefix": onTexts(strings.HasPrefix), "hasSuffix": onTexts(strings.HasSuffix),

		"shellquote": shellQuote, "quote": onText(func(text string) string { return string(value.String(text).JSON()) }),
		"toJson": toJSON, "toYaml": toYAML, "fromJson": parsing(value.ParseJSON), "fromYaml": parsing(value.ParseYAML),
		"b64enc": onText(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
	}
}

// orDefault replaces what is missing, null or the empty string; but not false or 0, which are answers.
func orDefault(fallback, o operand) operand {
	if v, err := tryValue(o); err != nil || v.Kind() == value.Scalar && v.Text() == "" {
		return fallback
	}
	return o
}

func exists(o operand) bool {
	_, err := tryValue(o)
	return err == nil
}

func fail(message operand) (string, error) { return "", errors.New(textOf(message)) }

func list(operands ...operand) value.Value { return value.List(each(operands, valueOf)...) }

func join(separator, o operand) string {
	if valueOf(separator).Kind() == value.Sequence {
		separator, o = o, separator // the order of strings.Join
	}
	return strings.Join(textsOf(o), textOf(separator))
}

func keys(o operand) (value.Value, error) {
	v := valueOf(o)
	if v.Kind() != value.Mapping {
		return v, fmt.Errorf("keys takes a map, not %s", v.Kind())
	}
	return value.Strings(each(v.Pairs(), func(pair value.Pair) string { return pair.Key })...), nil
}

func sorted(o operand) value.Value {
	return value.List(slices.SortedStableFunc(slices.Values(itemsOf(o)), compare)...)
}

func uniq(o operand) value.Value { return value.List(value.Unique(itemsOf(o))...) }

// has reports whether a list holds the item, or a map the key.
func has(wanted, o operand) bool {
	item := valueOf(wanted)
	_, isKey := valueOf(o).Get(item.Text())
	return isKey || slices.ContainsFunc(itemsOf(o), item.Equal)
}

func add(a, b operand) int { return integerOf(a) + integerOf(b) }
func sub(a, b operand) int { return integerOf(a) - integerOf(b) }
func mul(a, b operand) int { return integerOf(a) * integerOf(b) }
func div(a, b operand) int { return integerOf(a) / divisorOf(b) }
func mod(a, b operand) int { return integerOf(a) % divisorOf(b) }

func divisorOf(o operand) int {
	if integerOf(o) == 0 {
		panic(errors.New("division by zero"))
	}
	return integerOf(o)
}

func onText[R any](apply func(text string) R) func(operand) R {
	return func(o operand) R { return apply(textOf(o)) }
}

func onTexts[R any](apply func(text, argument string) R) func(argument, o operand) R {
	return func(argument, o operand) R {
		a := textOf(argument)
		return apply(textOf(o), a)
	}
}

func lines(text string) value.Value {
	var items []string
	for line := range strings.Lines(text) {
		items = append(items, strings.TrimRight(line, "\r\n"))
	}
	return value.Strings(items...)
}

func replace(old, replacement, o operand) string {
	from, to := textOf(old), textOf(replacement)
	return strings.ReplaceAll(textOf(o), from, to)
}

const maxIndent = 1000

// indent leaves empty lines empty.
func indent(width, o operand) (string, error) {
	n := integerOf(width)
	if n < 0 || n > maxIndent {
		return "", fmt.Errorf("indent takes a width from 0 to %d", maxIndent)
	}
	var out strings.Builder
	for line := range strings.Lines(textOf(o)) {
		if strings.TrimRight(line, "\r\n") != "" {
			out.WriteString(strings.Repeat(" ", n))
		}
		out.WriteString(line)
	}
	return out.String(), nil
}

func nindent(width, o operand) (string, error) {
	text, err := indent(width, o)
	return "\n" + text, err
}

// shellQuote makes one word of a scalar, and one of each item of a list.
func shellQuote(o operand) string { return shell.Join(textsOf(o)...) }

// dataOf is valueOf for formats that can say null.
func dataOf(o operand) value.Value {
	if isOptional(o) {
		return value.Value{}
	}
	return valueOf(o)
}

func toJSON(o operand) string          { return string(dataOf(o).JSON()) }
func toYAML(o operand) (string, error) { return dataOf(o).YAML() }

func parsing(parse func(string, []byte) (value.Value, error)) func(operand) (operand, error) {
	return func(o operand) (operand, error) {
		v, err := parse("the text", []byte(textOf(o)))
		return operandOf("the text", v), err
	}
}
