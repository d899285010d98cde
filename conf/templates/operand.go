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

func valueOf(o operand) (value.Value, error) {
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
func textOf(o operand) (string, error) {
	v, err := valueOf(o)
	return spelling(v), err
}

func spelling(v value.Value) string {
	if v.Kind() == value.Sequence || v.Kind() == value.Mapping {
		return string(v.JSON())
	}
	return v.Text()
}

// itemsOf takes anything but a list as a list of one, since data often has either.
func itemsOf(o operand) ([]value.Value, error) {
	v, err := valueOf(o)
	if v.Kind() == value.Sequence {
		return v.Items(), nil
	}
	return []value.Value{v}, err
}

func textsOf(o operand) ([]string, error) {
	items, err := itemsOf(o)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spelling(item)
	}
	return texts, err
}

// numberOf reads decimal spellings, whether or not they were quoted: facts and parameters are all text.
func numberOf(v value.Value) (float64, bool) {
	n, err := strconv.ParseFloat(v.Text(), 64)
	return n, err == nil && strings.Trim(v.Text(), "0123456789+-.eE") == ""
}

func integerOf(o operand) (int, error) {
	text, err := textOf(o)
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a whole number", text)
	}
	return n, nil
}

func isOptional(o operand) bool {
	missing, ok := o.(*Missing)
	return ok && missing.Optional
}

func isTrue(o operand) (bool, error) {
	if isOptional(o) {
		return false, nil
	}
	v, err := valueOf(o)
	if truth, ok := v.Boolean(); ok {
		return truth, nil
	}
	if n, ok := numberOf(v); ok && v.IsNumber() {
		return n != 0, nil
	}
	// Functions, parameters and text facts have no booleans but this word.
	return len(v.Items())+len(v.Pairs())+len(v.Text()) > 0 && v.Text() != "false", err
}
