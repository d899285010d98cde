package splice

import (
	"cmp"
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// parseTOML gives a tree in which a section or dotted table ends with the last
// line that sets one of its keys. A root without such a line ends at 0.
//
// The library's parser leaves it to its caller to refuse what is defined twice.
// Its decoder would, but in a time that is quadratic in the keys.
func parseTOML(source string) (*node, error) {
	var parser unstable.Parser
	parser.Reset([]byte(source))
	root := &node{kind: mapping, style: tomlSection}
	section := root
	var err error
	for err == nil && parser.NextExpression() {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			err = readTOMLPair(source, section, expression)
		} else {
			section, err = readTOMLHeader(root, expression)
		}
	}
	if failure, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		// The highlight is a part of the data, so their capacities end together.
		return nil, broken(source, cap(parser.Data())-cap(failure.Highlight), "TOML", failure.Message)
	}
	return root, cmp.Or(err, parser.Error())
}

func rawEnd(t *unstable.Node) int { return int(t.Raw.Offset + t.Raw.Length) }

func definedTwice(key *unstable.Node) error {
	return problemAt(int(key.Raw.Offset), "the file is not valid TOML: the key %q is already defined; keep one definition", key.Data)
}

// table gives the value of a key, or else adds a table or a list of tables in the given style.
func (n *node) table(key *unstable.Node, s style) *node {
	if m := n.byKey[string(key.Data)]; m != nil {
		return m.old
	}
	table := &node{kind: mapping, style: s, start: int(key.Raw.Offset)}
	if s == tomlSections {
		table.kind = list
	}
	return n.addParsed(&member{key: string(key.Data), start: table.start, old: table})
}

func readTOMLHeader(table *node, header *unstable.Node) (*node, error) {
	keys := header.Key()
	for keys.Next(); !keys.IsLast(); keys.Next() {
		if table = table.table(keys.Node(), tomlImplied); !table.isTOMLTable() {
			return nil, definedTwice(keys.Node())
		} else if table.style == tomlSections {
			table = table.parsed[len(table.parsed)-1].old
		}
	}
	key, wanted := keys.Node(), tomlImplied
	if header.Kind == unstable.ArrayTable {
		wanted = tomlSections
	}
	if table = table.table(key, wanted); table.style != wanted {
		return nil, definedTwice(key)
	} else if wanted == tomlSections {
		table = table.addParsed(&member{start: int(key.Raw.Offset), old: &node{kind: mapping}})
	}
	table.style, table.start, table.end = tomlSection, int(key.Raw.Offset), rawEnd(key)
	return table, nil
}

func readTOMLPair(source string, table *node, pair *unstable.Node) error {
	table.end = rawEnd(pair)
	keys := pair.Key()
	for keys.Next(); !keys.IsLast(); keys.Next() {
		if table.style == flow {
			table.style = tomlDottedInline
		}
		if table = table.table(keys.Node(), tomlDotted); table.style != tomlDotted {
			return definedTwice(keys.Node())
		}
		table.end = rawEnd(pair)
	}
	key := keys.Node()
	if table.byKey[string(key.Data)] != nil {
		return definedTwice(key)
	}
	value, err := readTOMLValue(source, pair.Value(), skip(source, rawEnd(key), blanks+"="))
	table.addParsed(&member{key: string(key.Data), start: int(pair.Raw.Offset), old: value})
	return err
}

func readTOMLValue(source string, t *unstable.Node, start int) (n *node, err error) {
	n = &node{kind: opaque, style: scalar, text: string(t.Data), start: start, end: rawEnd(t)}
	switch t.Kind {
	case unstable.InlineTable:
		n.kind, n.style, n.end = mapping, flow, start+1
		for pairs := t.Children(); err == nil && pairs.Next(); {
			err = readTOMLPair(source, n, pairs.Node())
		}
	case unstable.Array:
		n.kind, n.style, n.end = list, flow, start+1
		for items := t.Children(); err == nil && items.Next(); {
			var item *node
			item, err = readTOMLValue(source, items.Node(), skipComments(source, n.end, whitespace+","))
			n.end = n.addParsed(&member{start: item.start, old: item}).end
		}
	case unstable.String:
		// Parsers may read a line ending within a string either way.
		if n.kind = text; strings.Contains(source[start:n.end], "\r\n") {
			n.text = strings.ReplaceAll(n.text, "\r\n", "\n")
		}
	case unstable.Bool:
		n.kind = boolean
	case unstable.Integer:
		if value, ok := new(big.Int).SetString(n.text, 0); ok {
			n.kind, n.text = number, value.String()
		}
	case unstable.Float:
		if isFloat(n.text) {
			n.kind, n.text = number, strings.TrimPrefix(strings.ReplaceAll(n.text, "_", ""), "+")
		}
	default:
	}
	if n.isCollection() && err == nil {
		n.end = skipComments(source, n.end, whitespace+",") + 1
	}
	return n, err
}

func checkTOML(value *node) error {
	if value.find(func(n *node) bool { return n.kind == null }) != nil {
		return errors.New("TOML has no null; remove the key with --state absent, or give the word with --string")
	}
	if value.find(func(n *node) bool {
		_, err := strconv.ParseInt(n.text, 10, 64)
		if isFloat(n.text) {
			_, err = strconv.ParseFloat(n.text, 64)
		}
		return n.kind == number && err != nil
	}) != nil {
		return errors.New("a number in --value does not fit the 64 bits that TOML has; give it with --string")
	}
	return nil
}
