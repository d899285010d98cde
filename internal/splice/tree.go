package splice

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

type kind int

const (
	null kind = iota
	boolean
	number
	text
	mapping
	list
	// opaque is what no call can state: a date, a tagged value, an alias, or a
	// word whose type depends on the YAML version.
	opaque
)

// style is how a value is written in the file.
type style int

const (
	// unwritten values come from a wish, and have no position.
	unwritten style = iota
	scalar
	// flow is a mapping or list between brackets.
	flow
	yamlBlock
	yamlBlockScalar
	// tomlSection has a header, or is the root.
	tomlSection
	// tomlImplied is named only in the headers of its subtables.
	tomlImplied
	tomlDotted
	tomlSections
	// tomlDottedInline is an inline table with dotted keys.
	tomlDottedInline
)

// node is a value.
type node struct {
	kind  kind
	style style
	// text is a scalar's value. A number is spelt as in JSON.
	text       string
	start, end int
	// members holds the current members, and in a mapping the removed ones too.
	// parsed holds those of the file.
	members, parsed []*member
	byKey           map[string]*member

	// hazard says why neither the value nor anything in it can be changed.
	hazard string
	// doubt says why programs may read the value differently.
	doubt error
	// origin is the library's node of a YAML value that is not left out.
	origin *yaml.Node
	// target is what an alias stands for.
	target *node
	// merged holds the values that a merge key brings into a mapping.
	merged map[string]*node
}

// member is a key with its value, or an item of a list.
type member struct {
	key string
	// value is nil once the member is removed, and old is nil if it was added.
	value, old *node
	// start is where the key or dash begins. In YAML, lead is where its colon or dash ends.
	start, lead int
}

func (n *node) isCollection() bool { return n.kind == mapping || n.kind == list }

func (n *node) add(m *member) {
	n.members = append(n.members, m)
	if n.kind == mapping {
		if n.byKey == nil {
			n.byKey = map[string]*member{}
		}
		n.byKey[m.key] = m
	}
}

// addParsed adds a member of the file, and gives its value.
func (n *node) addParsed(m *member) *node {
	if n.byKey[m.key] != nil && n.doubt == nil {
		n.doubt = problemAt(m.start, "the key %q is repeated, and programs disagree about which one counts; remove one", m.key)
	}
	m.value, n.parsed = m.old, append(n.parsed, m)
	n.add(m)
	return m.old
}

func (n *node) firstDoubt() error {
	return cmp.Or(n.find(func(n *node) bool { return n.doubt != nil }), n).doubt
}

// remove takes any member of a mapping, or the last of a list.
func (n *node) remove(m *member) {
	if m.value = nil; n.kind == list {
		n.members = n.members[:len(n.members)-1]
	}
	delete(n.byKey, m.key)
}

func (n *node) current() []*member {
	return slices.DeleteFunc(slices.Clone(n.members), func(m *member) bool { return m.value == nil })
}

func (n *node) size() int {
	if n.kind == mapping {
		return len(n.byKey)
	}
	return len(n.members)
}

// added gives the new members by the parsed one that they precede, which is nil at the end.
func (n *node) added() map[*member][]*member {
	before := map[*member][]*member{}
	var run []*member
	for _, m := range n.current() {
		if m.old == nil {
			run = append(run, m)
		} else if run != nil {
			before[m], run = run, nil
		}
	}
	before[nil] = run
	return before
}

// lastKept gives the last parsed member that is still there, or nil.
func (n *node) lastKept() *member {
	for _, m := range slices.Backward(n.parsed) {
		if m.value != nil {
			return m
		}
	}
	return nil
}

func (n *node) isEdited() bool {
	return slices.ContainsFunc(n.members, func(m *member) bool { return m.old == nil && m.value != nil }) ||
		slices.ContainsFunc(n.parsed, func(m *member) bool { return m.value != m.old || m.old.isEdited() })
}

// find gives the first value in n, itself included, that a test accepts.
func (n *node) find(accept func(*node) bool) *node {
	if accept(n) {
		return n
	}
	for _, m := range n.current() {
		if found := m.value.find(accept); found != nil {
			return found
		}
	}
	return nil
}

// equal ignores the order of keys. It looks through an alias only to compare
// it with what is none, so that nested aliases are never expanded.
func equal(a, b *node) bool {
	if a.target != nil && b.target == nil {
		a = a.target
	}
	switch {
	case a.kind != b.kind || a.size() != b.size():
		return false
	case a.kind == number:
		return normalNumber(a.text) == normalNumber(b.text)
	case a.kind == list:
		return slices.EqualFunc(a.members, b.members, func(x, y *member) bool { return equal(x.value, y.value) })
	}
	for key, m := range a.byKey {
		if other := b.byKey[key]; other == nil || !equal(m.value, other.value) {
			return false
		}
	}
	return a.text == b.text
}

func isFloat(number string) bool { return strings.ContainsAny(number, ".eE") }

// normalNumber gives equal numbers one spelling without rounding. An integer
// differs from every float, as it does for typed programs.
func normalNumber(number string) string {
	if number == "-0" {
		return "0"
	} else if !isFloat(number) {
		return number
	}
	mantissa, power, _ := strings.Cut(strings.ToLower(number), "e")
	exponent, err := strconv.ParseInt(power, 10, 32)
	if power != "" && err != nil {
		return number
	}
	unsigned := strings.TrimPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return "0.0"
	}
	sign := mantissa[:len(mantissa)-len(unsigned)]
	return sign + "0." + strings.TrimRight(digits, "0") + "e" + strconv.Itoa(int(exponent)+len(digits)-len(fraction))
}

// assign gives a member a value, and keeps all of the old one that is still right.
func (m *member) assign(wanted *node) {
	n := m.value
	switch {
	case equal(n, wanted):
	case n.kind == mapping && wanted.kind == mapping:
		for _, own := range n.current() {
			if wanted.byKey[own.key] == nil {
				n.remove(own)
			}
		}
		for _, w := range wanted.members {
			if own := n.byKey[w.key]; own != nil {
				own.assign(w.value)
			} else {
				n.add(w)
			}
		}
	case n.kind == list && wanted.kind == list:
		n.assignItems(wanted.members)
	default:
		m.value = wanted
	}
}

// assignItems keeps the items that two lists end with, so that adding or removing
// one in the middle leaves the comments with their items.
func (n *node) assignItems(wanted []*member) {
	own, end := n.members, len(n.members)
	for end > 0 && len(wanted) > 0 && equal(own[end-1].value, wanted[len(wanted)-1].value) {
		end, wanted = end-1, wanted[:len(wanted)-1]
	}
	paired := min(end, len(wanted))
	for i := range paired {
		own[i].assign(wanted[i].value)
	}
	for _, m := range own[paired:end] {
		m.value = nil
	}
	n.members = slices.Concat(own[:paired], wanted[paired:], own[end:])
}
