package value

import (
	"errors"
	"strings"
)

// ErrJinja is in the errors of RefuseJinja.
var ErrJinja = errors.New("a Jinja template, which cdist does not fill in")

// FlagJinja flags a string that Ansible would take for a template.
func (v Value) FlagJinja() Value {
	holds := func(mark string) bool { return strings.Contains(v.text, mark) }
	if v.form == formString && (holds("{{") || holds("{%") || holds("{#") && holds("#}")) {
		v.form = formJinja
	}
	return v
}

// RefuseJinja gives an error if the value of the key holds a flagged template, at any depth.
func (v Value) RefuseJinja(key string) error {
	if found, ok := v.findJinja(); ok {
		return found.at.Errorf("the variable %q holds %w; write its value out, or mark it !unsafe if it is plain text", key, ErrJinja)
	}
	return nil
}

func (v Value) findJinja() (Value, bool) {
	for _, item := range v.Items() {
		if found, ok := item.findJinja(); ok {
			return found, true
		}
	}
	for _, pair := range v.Pairs() {
		if found, ok := pair.Value.findJinja(); ok {
			return found, true
		}
	}
	return v, v.form == formJinja
}
