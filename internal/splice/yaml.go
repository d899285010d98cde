package splice

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// yamlWriter writes the block style, and leaves brackets to a flowWriter.
type yamlWriter struct {
	*patch
	flow flowWriter
	// unit and listUnit are how much deeper than its key a mapping and a list stand.
	unit, listUnit string
}

func spliceYAML(p *patch, root *node) {
	w := &yamlWriter{patch: p}
	w.flow = flowWriter{patch: p, skipComments: skipComments, colon: ": ", space: " ",
		key:    func(name string) string { return w.scalar(Text(name), nil, true) },
		scalar: func(n, old *node) string { return w.scalar(n, old, true) },
	}
	w.unit = w.depthOf(root, mapping, defaultUnit)
	w.listUnit = w.depthOf(root, list, w.unit)
	switch root.style {
	case unwritten:
		p.replace(root.start, root.end, "")
		p.insertLines(len(p.source), w.lines(root, root.current(), ""))
	case flow:
		w.flow.collection(root, layout{})
	default:
		w.block(root, -1)
	}
}

// depthOf gives how much deeper than its key the first block of a kind stands.
func (w *yamlWriter) depthOf(root *node, k kind, fallback string) string {
	depth := fallback
	root.find(func(n *node) bool {
		for _, m := range n.parsed {
			if n.kind == mapping && n.hazard == "" && m.old.style == yamlBlock && m.old.kind == k && m.old.hazard == "" {
				depth = strings.TrimPrefix(w.indentOf(m.old.parsed[0]), w.indentOf(m))
				return true
			}
		}
		return false
	})
	return depth
}

// indentOf gives the spaces that lead to a member's column.
func (w *yamlWriter) indentOf(m *member) string {
	return strings.Repeat(" ", utf8.RuneCountInString(w.source[lineStart(w.source, m.start):m.start]))
}

func (w *yamlWriter) scalar(n, old *node, inFlow bool) string {
	switch {
	case n.kind == number:
		return yamlFloat(n.text)
	case n.kind != text:
		return n.text
	case canBePlain(n.text, inFlow) && (old == nil || old.kind != text || !isAt(w.source, old.start, `"'`)):
		return n.text
	}
	return w.quoteLike(n.text, old)
}

// yamlFloat gives an exponent the dot and the sign without which YAML 1.1 reads a string.
func yamlFloat(number string) string {
	mantissa, exponent, found := strings.Cut(strings.ToLower(number), "e")
	if !found {
		return number
	}
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	if !isAt(exponent, 0, "+-") {
		exponent = "+" + exponent
	}
	return mantissa + "e" + exponent
}

// canBePlain reports whether every parser reads a string as itself without quotes.
func canBePlain(s string, inFlow bool) bool {
	punctuation := "_./ -+=@:"
	if inFlow {
		punctuation = strings.TrimSuffix(punctuation, ":")
	}
	if s == "" || isAt(s, 0, " -+=@:") || isAt(s, len(s)-1, " :") || strings.Contains(s, ": ") || strings.HasPrefix(s, "...") ||
		strings.ContainsFunc(s, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
		}) {
		return false
	}
	k, _ := yamlScalar(&yaml.Node{Kind: yaml.ScalarNode, Value: s})
	return k == text
}

// lines writes new members of a block.
func (w *yamlWriter) lines(parent *node, members []*member, indent string) string {
	var out strings.Builder
	for _, m := range members {
		lead := "-"
		if parent.kind == mapping {
			lead = w.scalar(Text(m.key), nil, false) + ":"
		}
		head, body := w.value(parent, m, indent)
		out.WriteString(strings.TrimRight(indent+lead+" "+head, " ") + "\n" + body)
	}
	return out.String()
}

// value gives what follows a member's colon or dash on its line, and the lines below.
func (w *yamlWriter) value(parent *node, m *member, indent string) (head, body string) {
	switch n := m.value; {
	case !n.isCollection():
		return w.scalar(n, m.old, false), ""
	case n.size() == 0:
		return n.JSON(), ""
	case parent.kind == list:
		head, body, _ = strings.Cut(w.lines(n, n.current(), indent+"  "), "\n")
		return strings.TrimLeft(head, " "), body
	case n.kind == list:
		return "", w.lines(n, n.current(), indent+w.listUnit)
	default:
		return "", w.lines(n, n.current(), indent+cmp.Or(w.unit, defaultUnit))
	}
}

// block splices the changes of a block, whose colon or dash ends at lead. The root has -1.
func (w *yamlWriter) block(n *node, lead int) {
	first, added := n.parsed[0], n.added()
	indent := w.indentOf(first)
	// A block within a list may start on the line of its dash.
	_, startsLine := indentAt(w.source, first.start)
	onDash := !startsLine
	if n.lastKept() == nil && (onDash || n.size() == 0 && lead < 0 && n.kind == list) {
		w.replace(first.start, n.end, cmp.Or(strings.TrimSpace(w.lines(n, n.current(), indent)), n.JSON()))
		return
	} else if n.size() == 0 && lead >= 0 {
		w.replace(lead, w.commentAt(lead), " "+n.JSON())
	}
	for i, m := range n.parsed {
		switch {
		case m.value != nil:
			if run := added[m]; run != nil {
				w.insert(m.start, w.lines(n, run, indent)[len(indent):]+indent)
			}
			w.update(n, m, indent)
			onDash = false
		case !onDash:
			w.removeLines(m.start, m.old.end)
		case skip(w.source, lineEnd(w.source, m.old.end), whitespace) == n.parsed[i+1].start:
			w.replace(m.start, n.parsed[i+1].start, "")
		default:
			w.replace(skipBack(w.source, first.start, blanks), lineEnd(w.source, m.old.end), "")
			onDash = false
		}
	}
	w.insertLines(nextLine(w.source, n.end), w.lines(n, added[nil], indent))
}

// commentAt gives the end of what a line holds before its comment. No quotes may follow at.
func (w *yamlWriter) commentAt(at int) int {
	rest, _, _ := strings.Cut(strings.ReplaceAll(w.source[at:lineEnd(w.source, at)], "\t", " "), " #")
	return at + len(strings.TrimRight(rest, " "))
}

func (w *yamlWriter) update(parent *node, m *member, indent string) {
	old := m.old
	if m.value == old {
		if old.style == flow {
			w.flow.collection(old, layout{})
		} else if old.style == yamlBlock && old.isEdited() {
			w.block(old, m.lead)
		}
		return
	}
	head, body := w.value(parent, m, indent)
	if old.origin != nil && old.origin.Anchor != "" {
		// After a dash, an anchor on the line of a mapping would be that of its first key.
		if parent.kind == list && m.value.size() > 0 {
			head, body = "", indent+"  "+head+"\n"+body
		}
		head = strings.TrimRight("&"+old.origin.Anchor+" "+head, " ")
	}
	start, end := old.start, old.end
	// The comment on the key's line stays when a value below it goes.
	if eol := lineEnd(w.source, m.lead); start > eol || old.style == yamlBlockScalar {
		start, end = min(start, skip(w.source, m.lead, blanks)), w.commentAt(m.lead)
		w.replace(nextLine(w.source, eol), nextLine(w.source, old.end), "")
	}
	if head == "" || start >= end {
		start, head = m.lead, strings.TrimRight(" "+head, " ")
	}
	w.replace(start, end, head)
	w.insertLines(nextLine(w.source, old.end), body)
}
