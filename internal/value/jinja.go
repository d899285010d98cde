package value

import (
	"cmp"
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
	var err error
	if v.form == formJinja {
		err = v.at.Errorf("the variable %q holds %w; write its value out, or mark it !unsafe if it is plain text", key, ErrJinja)
	}
	for _, item := range v.Items() {
		err = cmp.Or(err, item.RefuseJinja(key))
	}
	for _, pair := range v.Pairs() {
		err = cmp.Or(err, pair.Value.RefuseJinja(key))
	}
	return err
}
