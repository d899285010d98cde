package templates

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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

// What follows are text/template's own operations, made anew for operands.

// truthful returns an operand that is true as it is, and false for any other.
func truthful(o operand) operand {
	if !isTrue(o) {
		return false
	}
	return o
}

func not(o operand) bool { return !isTrue(o) }

// rangeable returns what the language can range over.
func rangeable(o operand) any {
	if count, ok := o.(int); ok {
		return count
	}
	if isOptional(o) {
		return []operand{}
	}
	if v := valueOf(o); v.Kind() == value.Mapping {
		entries := make(map[string]operand, len(v.Pairs()))
		for _, pair := range v.Pairs() {
			entries[pair.Key] = operandOf(pair.Key, pair.Value)
		}
		return entries
	}
	items := itemsOf(o)
	operands := make([]operand, len(items))
	for i, item := range items {
		operands[i] = operandOf("item "+strconv.Itoa(i), item)
	}
	return operands
}

func index(o operand, keys ...operand) operand {
	for _, key := range keys {
		if missing, ok := o.(*Missing); ok {
			return missing
		}
		v, name := valueOf(o), textOf(key)
		member, ok := v.Walk([]string{name})
		if !ok {
			return &Missing{Reason: fmt.Sprintf("no member %q in %s", name, v.Kind())}
		}
		o = operandOf(name, member)
	}
	return o
}

func length(o operand) int {
	v := valueOf(o)
	return len(v.Items()) + len(v.Pairs()) + len(v.Text())
}

func slice(o operand, bounds ...operand) (operand, error) {
	v, size := valueOf(o), length(o)
	if len(bounds) > 2 || v.Kind() == value.Mapping {
		return nil, errors.New("slice takes a list or text, a start and an end")
	}
	span := []int{0, size}
	copy(span, each(bounds, integerOf))
	if span[0] < 0 || span[0] > span[1] || span[1] > size {
		return nil, fmt.Errorf("slice %d to %d does not fit a length of %d", span[0], span[1], size)
	}
	if v.Kind() == value.Sequence {
		return value.List(v.Items()[span[0]:span[1]]...), nil
	}
	return v.Text()[span[0]:span[1]], nil
}

// equal compares spellings, so that 1.10 is not 1.1; but booleans by their meaning.
func equal(first operand, others ...operand) (bool, error) {
	a := valueOf(first)
	if len(others) == 0 {
		return false, errors.New("eq needs two values")
	}
	return slices.ContainsFunc(others, func(other operand) bool {
		b := valueOf(other)
		truthA, boolA := a.Boolean()
		truthB, boolB := b.Boolean()
		return a.Equal(b) || boolA && boolB && truthA == truthB
	}), nil
}

func notEqual(a, b operand) (bool, error) {
	same, err := equal(a, b)
	return !same, err
}

// ordering makes lt and its kin, which compare two numbers by size and two texts by their bytes.
func ordering(holds func(order int) bool) func(a, b operand) (bool, error) {
	return func(left, right operand) (bool, error) {
		a, b := valueOf(left), valueOf(right)
		_, numberA := numberOf(a)
		_, numberB := numberOf(b)
		if a.Kind() != value.Scalar || b.Kind() != value.Scalar || numberA != numberB && (a.IsNumber() || b.IsNumber()) {
			return false, fmt.Errorf("cannot put %.40s and %.40s in order", a.JSON(), b.JSON())
		}
		return holds(compare(a, b)), nil
	}
}

func compare(a, b value.Value) int {
	sizeA, numberA := numberOf(a)
	sizeB, numberB := numberOf(b)
	if numberA && numberB {
		return cmp.Compare(sizeA, sizeB)
	}
	return strings.Compare(spelling(a), spelling(b))
}

// printing adapts one of the functions that format any number of Go values.
func printing(format func(...any) string) func(...operand) string {
	return func(operands ...operand) string {
		return format(each(operands, func(o operand) any { return textOf(o) })...)
	}
}

func printf(format operand, operands ...operand) (result string, err error) {
	result = fmt.Sprintf(textOf(format), each(operands, func(o operand) any { return formattable{valueOf(o), &err} })...)
	return result, err
}

// formattable is a number to the verbs for numbers, and its spelling to all others.
type formattable struct {
	value.Value
	failure *error
}

func (f formattable) Format(state fmt.State, verb rune) {
	var arg any = spelling(f.Value)
	whole, notWhole := strconv.ParseInt(f.Text(), 10, 64)
	size, isNumber := numberOf(f.Value)
	switch {
	case strings.ContainsRune("bcdoOxX", verb) && notWhole == nil:
		arg = whole
	case strings.ContainsRune("eEfFgG", verb) && isNumber:
		arg = size
	case verb == 't':
		arg = isTrue(f.Value)
	case !strings.ContainsRune("svqxX", verb):
		*f.failure = cmp.Or(*f.failure, fmt.Errorf("printf: %%%c cannot format %.40s", verb, f.JSON()))
	}
	fmt.Fprintf(state, fmt.FormatString(state, verb), arg)
}
