package templates

import (
	"cmp"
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
		"add": arithmetic(func(a, b int) int { return a + b }), "sub": arithmetic(func(a, b int) int { return a - b }),
		"mul": arithmetic(func(a, b int) int { return a * b }),
		"div": division(func(a, b int) int { return a / b }), "mod": division(func(a, b int) int { return a % b }),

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
	if v, err := valueOf(o); err != nil || v.Kind() == value.Scalar && v.Text() == "" {
		return fallback
	}
	return o
}

func exists(o operand) bool {
	_, err := valueOf(o)
	return err == nil
}

func fail(message operand) (string, error) {
	text, err := textOf(message)
	return "", cmp.Or(err, errors.New(text))
}

func list(operands ...operand) (v value.Value, err error) {
	items := make([]value.Value, len(operands))
	for i, o := range operands {
		if items[i], err = valueOf(o); err != nil {
			return v, err
		}
	}
	return value.List(items...), nil
}

func join(separator, o operand) (string, error) {
	if v, _ := valueOf(separator); v.Kind() == value.Sequence {
		separator, o = o, separator // the order of strings.Join
	}
	between, errSeparator := textOf(separator)
	texts, err := textsOf(o)
	return strings.Join(texts, between), cmp.Or(errSeparator, err)
}

func keys(o operand) (value.Value, error) {
	v, err := valueOf(o)
	if err == nil && v.Kind() != value.Mapping {
		err = fmt.Errorf("keys takes a map, not %s", v.Kind())
	}
	var names []string
	for _, pair := range v.Pairs() {
		names = append(names, pair.Key)
	}
	return value.Strings(names...), err
}

func sorted(o operand) (value.Value, error) {
	items, err := itemsOf(o)
	return value.List(slices.SortedStableFunc(slices.Values(items), compare)...), err
}

func uniq(o operand) (value.Value, error) {
	items, err := itemsOf(o)
	return value.List(value.Unique(items)...), err
}

// has reports whether a list holds the item, or a map the key.
func has(wanted, o operand) (bool, error) {
	item, errItem := valueOf(wanted)
	items, err := itemsOf(o)
	v, _ := valueOf(o)
	_, isKey := v.Get(item.Text())
	return isKey || slices.ContainsFunc(items, item.Equal), cmp.Or(errItem, err)
}

func arithmetic(apply func(a, b int) int) func(a, b operand) (int, error) {
	return func(left, right operand) (int, error) {
		a, errA := integerOf(left)
		b, errB := integerOf(right)
		if err := cmp.Or(errA, errB); err != nil {
			return 0, err
		}
		return apply(a, b), nil
	}
}

func division(apply func(a, b int) int) func(a, b operand) (int, error) {
	return func(left, right operand) (int, error) {
		if b, err := integerOf(right); err == nil && b == 0 {
			return 0, errors.New("division by zero")
		}
		return arithmetic(apply)(left, right)
	}
}

func onText[R any](apply func(text string) R) func(operand) (R, error) {
	return func(o operand) (R, error) {
		text, err := textOf(o)
		return apply(text), err
	}
}

func onTexts[R any](apply func(text, argument string) R) func(argument, o operand) (R, error) {
	return func(argument, o operand) (R, error) {
		a, errArgument := textOf(argument)
		text, err := textOf(o)
		return apply(text, a), cmp.Or(errArgument, err)
	}
}

func lines(text string) value.Value {
	var items []string
	for line := range strings.Lines(text) {
		items = append(items, strings.TrimRight(line, "\r\n"))
	}
	return value.Strings(items...)
}

func replace(old, replacement, o operand) (string, error) {
	from, errFrom := textOf(old)
	to, errTo := textOf(replacement)
	text, err := textOf(o)
	return strings.ReplaceAll(text, from, to), cmp.Or(errFrom, errTo, err)
}

const maxIndent = 1000

// indent leaves empty lines empty.
func indent(width, o operand) (string, error) {
	n, errWidth := integerOf(width)
	if n < 0 || n > maxIndent {
		return "", fmt.Errorf("indent takes a width from 0 to %d", maxIndent)
	}
	text, err := textOf(o)
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimRight(line, "\r\n") != "" {
			out.WriteString(strings.Repeat(" ", n))
		}
		out.WriteString(line)
	}
	return out.String(), cmp.Or(errWidth, err)
}

func nindent(width, o operand) (string, error) {
	text, err := indent(width, o)
	return "\n" + text, err
}

// shellQuote makes one word of a scalar, and one of each item of a list.
func shellQuote(o operand) (string, error) {
	texts, err := textsOf(o)
	return shell.Join(texts...), err
}

// dataOf is valueOf for formats that can say null.
func dataOf(o operand) (value.Value, error) {
	if isOptional(o) {
		return value.Value{}, nil
	}
	return valueOf(o)
}

func toJSON(o operand) (string, error) {
	v, err := dataOf(o)
	return string(v.JSON()), err
}

func toYAML(o operand) (string, error) {
	v, err := dataOf(o)
	if err != nil {
		return "", err
	}
	return v.YAML()
}

func parsing(parse func(string, []byte) (value.Value, error)) func(operand) (operand, error) {
	return func(o operand) (operand, error) {
		text, err := textOf(o)
		if err != nil {
			return nil, err
		}
		v, err := parse("the text", []byte(text))
		return operandOf("the text", v), err
	}
}
