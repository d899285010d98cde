package templates

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cdist/internal/value"
)

// operand is what flows through a template: a value.Value, a *Missing, or one
// of the language's own strings, numbers and booleans.
type operand = any

// operandOf keeps null out of the output: it is false in a condition, and an error elsewhere.
func operandOf(name string, v value.Value) operand {
	if v.Kind() == value.Null {
		return &Missing{Reason: fmt.Sprintf("%q is null", name), Optional: true}
	}
	return v
}

// valueOf panics for an operand without a value. text/template recovers, and
// reports that as the error of the function that the template called. So valueOf
// and the functions built on it serve only those of a template.
func valueOf(o operand) value.Value {
	v, err := tryValue(o)
	if err != nil {
		panic(err)
	}
	return v
}

func tryValue(o operand) (value.Value, error) {
	switch o := o.(type) {
	case value.Value:
		return o, nil
	case *Missing:
		return value.Value{}, fmt.Errorf(`%w; to allow that, add | default VALUE`, o)
	case string:
		return value.String(o), nil
	case bool:
		return value.Bool(o), nil
	case int, int64, float64:
		return value.Number(fmt.Sprint(o)), nil
	case nil:
		return value.Value{}, errors.New(`the dot has no value here; get one with fact "NAME", lookup "KEY" or param "NAME"`)
	}
	return value.Value{}, fmt.Errorf("%v is no usable value", o)
}

// textOf returns a scalar's spelling, and JSON for a list or a map.
func textOf(o operand) string { return spelling(valueOf(o)) }

func spelling(v value.Value) string {
	if v.Kind() == value.Sequence || v.Kind() == value.Mapping {
		return string(v.JSON())
	}
	return v.Text()
}

// itemsOf takes anything but a list as a list of one, since data often has either.
func itemsOf(o operand) []value.Value {
	v := valueOf(o)
	if v.Kind() == value.Sequence {
		return v.Items()
	}
	return []value.Value{v}
}

func textsOf(o operand) []string { return each(itemsOf(o), spelling) }

func each[T, R any](items []T, convert func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = convert(item)
	}
	return results
}

// numberOf reads decimal spellings, whether or not they were quoted: facts and parameters are all text.
func numberOf(v value.Value) (float64, bool) {
	n, err := strconv.ParseFloat(v.Text(), 64)
	return n, err == nil && strings.Trim(v.Text(), "0123456789+-.eE") == ""
}

func integerOf(o operand) int {
	n, err := strconv.Atoi(textOf(o))
	if err != nil {
		panic(fmt.Errorf("%.40q is not a whole number", textOf(o)))
	}
	return n
}

func isOptional(o operand) bool {
	missing, ok := o.(*Missing)
	return ok && missing.Optional
}

func isTrue(o operand) bool {
	if isOptional(o) {
		return false
	}
	v := valueOf(o)
	if truth, ok := v.Boolean(); ok {
		return truth
	}
	if n, ok := numberOf(v); ok && v.IsNumber() {
		return n != 0
	}
	// Functions, parameters and text facts have no booleans but this word.
	return length(v) > 0 && v.Text() != "false"
}
