package splice

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/value"
)

const indentStep = "  "

// edit replaces the text between two offsets.
type edit struct {
	start, end int
	text       string
}

// Set gives a key a text. It adds the maps that are missing, and a list's item at
// the index after its last. A list or a map is never replaced.
func (d *Document) Set(key []string, text string) ([]byte, error) {
	parent, n := d.root.descend(key)
	wanted := d.values()
	if n != nil {
		delete(wanted, n.ID())
	}
	wanted[idOf(key)] = leaf{scalar, text}
	edits, err := d.waysToSet(parent, n, key, text)
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		if content, err := d.verified(d.text[:e.start]+e.text+d.text[e.end:], wanted); err == nil {
			return content, nil
		}
	}
	return nil, errLayout
}

// Depth counts the segments of a key that are written out, and not brought by an alias or a merge.
func (d *Document) Depth(key []string) int {
	if _, n := d.root.descend(key); n != nil {
		return len(n.Key)
	}
	return 0
}

// descend follows the key as far as it exists.
func (n *Node) descend(key []string) (parent, deepest *Node) {
	for depth := 0; n != nil && depth < len(key); depth++ {
		i := slices.IndexFunc(n.members, func(m *Node) bool { return m.Key[depth] == key[depth] })
		if i < 0 {
			break
		}
		parent, n = n, n.members[i]
	}
	return parent, n
}

// waysToSet returns the better way first.
func (d *Document) waysToSet(parent, n *Node, key []string, text string) ([]edit, error) {
	if n == nil || parent == nil && n.kind == null && n.Text == "" && !d.isJSON {
		return []edit{d.firstEntry(key, text)}, nil
	}
	name, rest := strings.Join(n.Key, "."), key[len(n.Key):]
	switch {
	case len(rest) == 0 && (n.kind == list || n.kind == mapping):
		return nil, fmt.Errorf("%q is a list or a map; name one of its members", name)
	case len(rest) == 0:
		return []edit{{n.start, n.end, d.inPlaceOf(n, d.spell(text, n.inFlow))}}, nil
	case n.kind == scalar, n.kind == alias:
		return nil, fmt.Errorf("%q is no map at line %d, so it can have no member %q", name, n.Line, rest[0])
	case n.kind == null && n.Text == "" && !n.inFlow && parent.kind == mapping:
		end := lineEnd(d.text, n.end)
		return []edit{{end, end, d.lineBreak() + d.blockEntry(d.indentOf(n)+indentStep, rest, text)}}, nil
	case n.kind == null:
		return []edit{{n.start, n.end, d.inPlaceOf(n, d.flowValue(rest, text))}}, nil
	case n.kind == list && rest[0] != strconv.Itoa(len(n.members)):
		return nil, fmt.Errorf("%q is a list, which has no item %s; the index %d adds one", name, rest[0], len(n.members))
	case n.isFlow:
		return []edit{d.flowAddition(n, rest, text)}, nil
	}
	return d.blockAdditions(n, rest, text), nil
}

func (d *Document) firstEntry(key []string, text string) edit {
	entry, lineBreak := d.blockEntry("", key, text), d.lineBreak()
	if d.isJSON {
		entry = "{" + lineBreak + indentStep + d.flowEntry(key, text) + lineBreak + "}"
	}
	if d.text != "" && !strings.HasSuffix(d.text, lineBreak) {
		entry = lineBreak + entry
	}
	return edit{len(d.text), len(d.text), entry + lineBreak}
}

// blockAdditions also offers the top of a map, since a line after a block scalar can change that.
func (d *Document) blockAdditions(n *Node, key []string, text string) []edit {
	first, end := n.members[0], lineEnd(d.text, n.end)
	indent := d.indentOf(first)
	if n.kind == list {
		item := d.spell(text, false)
		if len(key) > 1 {
			item = strings.TrimLeft(d.blockEntry(indent+indentStep, key[1:], text), " ")
		}
		return []edit{{end, end, d.lineBreak() + indent + "- " + item}}
	}
	entry := d.blockEntry(indent, key, text)
	return []edit{
		{end, end, d.lineBreak() + entry},
		{first.entry, first.entry, entry[len(indent):] + d.lineBreak() + indent},
	}
}

// flowAddition gives the new member a line of its own if the last has one.
func (d *Document) flowAddition(n *Node, key []string, text string) edit {
	entry := d.flowEntry(key, text)
	if n.kind == list {
		entry = d.flowValue(key[1:], text)
	}
	if len(n.members) == 0 {
		return edit{n.inside + 1, n.inside + 1, entry}
	}
	last, separator := n.members[len(n.members)-1], " "
	if before := d.lineBefore(last); strings.TrimSpace(before) == "" {
		separator = d.lineBreak() + before
	}
	return edit{last.end, last.end, "," + separator + entry}
}

func (d *Document) lineBefore(n *Node) string {
	return d.text[strings.LastIndexAny(d.text[:n.entry], "\r\n")+1 : n.entry]
}

func (d *Document) indentOf(n *Node) string { return strings.Repeat(" ", len(d.lineBefore(n))) }

func (d *Document) lineBreak() string {
	switch rest := d.text[lineEnd(d.text, 0):]; {
	case strings.HasPrefix(rest, "\r\n"):
		return "\r\n"
	case rest != "":
		return rest[:1]
	}
	return "\n"
}

func (d *Document) blockEntry(indent string, key []string, text string) string {
	entry := indent + d.spell(key[0], false) + ":"
	if len(key) == 1 {
		return entry + " " + d.spell(text, false)
	}
	return entry + d.lineBreak() + d.blockEntry(indent+indentStep, key[1:], text)
}

func (d *Document) flowEntry(key []string, text string) string {
	return d.spell(key[0], true) + ": " + d.flowValue(key[1:], text)
}

func (d *Document) flowValue(key []string, text string) string {
	if len(key) == 0 {
		return d.spell(text, true)
	}
	return "{" + d.flowEntry(key, text) + "}"
}

// spell writes a text on one line, with quotes unless it is plainly a text without.
func (d *Document) spell(text string, inFlow bool) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	plain := letters + "0123456789./+=-"
	if !inFlow {
		plain += ":,[]"
	}
	isKeyword := slices.Contains([]string{"", "null", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(text))
	switch {
	case d.isJSON:
		return string(value.String(text).JSON())
	case isKeyword, !strings.Contains(letters, text[:1]), strings.Trim(text, plain) != "", strings.HasSuffix(text, ":"):
		// YAML has all of Go's escapes.
		return strconv.Quote(text)
	}
	return text
}
