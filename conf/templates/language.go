package templates

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"cdist/internal/value"
)

// This file holds text/template's own operations, made anew for operands.

// truthful returns an operand that is true as it is, and false for any other.
func truthful(o operand) (operand, error) {
	if truth, err := isTrue(o); !truth {
		return false, err
	}
	return o, nil
}

func not(o operand) (bool, error) {
	truth, err := isTrue(o)
	return !truth, err
}

// rangeable returns what the language can range over.
func rangeable(o operand) (any, error) {
	if count, ok := o.(int); ok {
		return count, nil
	}
	if isOptional(o) {
		return []operand{}, nil
	}
	if v, _ := valueOf(o); v.Kind() == value.Mapping {
		entries := make(map[string]operand, len(v.Pairs()))
		for _, pair := range v.Pairs() {
			entries[pair.Key] = operandOf(pair.Key, pair.Value)
		}
		return entries, nil
	}
	items, err := itemsOf(o)
	operands := make([]operand, len(items))
	for i, item := range items {
		operands[i] = operandOf("item "+strconv.Itoa(i), item)
	}
	return operands, err
}

func index(o operand, keys ...operand) (operand, error) {
	for _, key := range keys {
		if missing, ok := o.(*Missing); ok {
			return missing, nil
		}
		v, err := valueOf(o)
		if err != nil {
			return nil, err
		}
		name, err := textOf(key)
		if err != nil {
			return nil, err
		}
		member, ok := v.Walk([]string{name})
		if !ok {
			return &Missing{Reason: fmt.Sprintf("no member %q in %s", name, v.Kind())}, nil
		}
		o = operandOf(name, member)
	}
	return o, nil
}

func length(o operand) (int, error) {
	v, err := valueOf(o)
	return len(v.Items()) + len(v.Pairs()) + len(v.Text()), err
}

func slice(o operand, bounds ...operand) (operand, error) {
	size, err := length(o)
	if err != nil {
		return nil, err
	}
	v, _ := valueOf(o)
	if len(bounds) > 2 || v.Kind() == value.Mapping {
		return nil, fmt.Errorf("slice takes a list or text, a start and an end")
	}
	span := [2]int{0, size}
	for i, bound := range bounds {
		if span[i], err = integerOf(bound); err != nil {
			return nil, err
		}
	}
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
	a, err := valueOf(first)
	if err != nil {
		return false, err
	}
	if len(others) == 0 {
		return false, fmt.Errorf("eq needs two values")
	}
	for _, other := range others {
		b, err := valueOf(other)
		if err != nil {
			return false, err
		}
		truthA, boolA := a.Boolean()
		truthB, boolB := b.Boolean()
		if a.Equal(b) || boolA && boolB && truthA == truthB {
			return true, nil
		}
	}
	return false, nil
}

func notEqual(a, b operand) (bool, error) {
	same, err := equal(a, b)
	return !same, err
}

// ordering makes lt and its kin, which compare two numbers by size and two texts by their bytes.
func ordering(holds func(order int) bool) func(a, b operand) (bool, error) {
	return func(left, right operand) (bool, error) {
		a, errA := valueOf(left)
		b, errB := valueOf(right)
		if err := cmp.Or(errA, errB); err != nil {
			return false, err
		}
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
func printing(format func(...any) string) func(...operand) (string, error) {
	return func(operands ...operand) (string, error) {
		args := make([]any, len(operands))
		for i, o := range operands {
			text, err := textOf(o)
			if err != nil {
				return "", err
			}
			args[i] = text
		}
		return format(args...), nil
	}
}

func printf(format operand, operands ...operand) (string, error) {
	layout, err := textOf(format)
	args := make([]any, len(operands))
	for i, o := range operands {
		v, missing := valueOf(o)
		args[i], err = formattable{v, &err}, cmp.Or(err, missing)
	}
	result := fmt.Sprintf(layout, args...)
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
		arg, _ = isTrue(f.Value)
	case !strings.ContainsRune("svqxX", verb):
		*f.failure = cmp.Or(*f.failure, fmt.Errorf("printf: %%%c cannot format %.40s", verb, f.JSON()))
	}
	fmt.Fprintf(state, fmt.FormatString(state, verb), arg)
}
