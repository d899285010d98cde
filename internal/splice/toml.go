package splice

import (
	"slices"
	"strings"
)

// tomlWriter writes tables, and leaves the values of their keys to a flowWriter.
type tomlWriter struct {
	*patch
	flow flowWriter
	// above holds the tables that go above a header. They follow whatever the section before it gains.
	above *patch
}

func spliceTOML(p *patch, root *node) {
	w := tomlWriter{patch: p, above: &patch{}, flow: flowWriter{patch: p, skipComments: skipComments, key: tomlKey, colon: " = ", space: " ", scalar: func(n, old *node) string {
		if n.style != unwritten {
			return strings.ReplaceAll(p.source[n.start:n.end], "\r\n", "\n")
		} else if n.kind == text {
			return p.quoteLike(n.text, old)
		}
		return n.text
	}}}
	w.table(root, "", "")
	p.splices = append(p.splices, w.above.splices...)
}

func tomlKey(name string) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	if name != "" && strings.Trim(name, bare) == "" {
		return name
	}
	return quote(name)
}

// isTOMLTable reports whether a parsed value has lines of its own, rather than following a "=".
func (n *node) isTOMLTable() bool {
	return n.style == tomlSection || n.style == tomlImplied || n.style == tomlDotted || n.style == tomlSections
}

// fitsSections reports whether a value can be written under headers.
func (n *node) fitsSections() bool {
	return n.size() > 0 && (n.kind == mapping || !slices.ContainsFunc(n.members, func(m *member) bool { return m.value.kind != mapping }))
}

// staysTable reports whether the lines of a member's table can still state its value.
func (m *member) staysTable() bool {
	return m.value == m.old && (m.old.style == tomlSection || m.old.fitsSections())
}

// table splices the changes of a table, and gives the end of its last line or
// subtable. path starts its subtables' headers, and prefix its dotted keys.
func (w tomlWriter) table(n *node, path, prefix string) (end int) {
	end = n.end
	var added []*member
	var model *member
	for _, m := range n.parsed {
		switch name := tomlKey(m.key) + "."; {
		case !m.old.isTOMLTable():
			if model = m; m.value == nil {
				w.removeLines(m.start, m.old.end)
			} else {
				w.flow.update(m)
			}
		case !m.staysTable():
			if end = max(end, w.remove(m)); m.value != nil {
				added = append(added, m)
			}
		case m.old.style == tomlSections:
			end = max(end, w.tables(m.old, path+name))
		case m.old.style == tomlDotted:
			end = max(end, w.table(m.old, path+name, prefix+name))
		default:
			end = max(end, w.table(m.old, path+name, ""))
		}
	}
	added = append(added, n.added()[nil]...)
	if len(added) == 0 {
		return end
	}
	pairs, sections := w.members(added, path, prefix, model, n.style == tomlDotted)
	switch {
	case pairs == "":
	case n.style == tomlImplied:
		sections = header(path, "[", "]") + pairs + sections
	case n.end > 0:
		w.insertLines(nextLine(w.source, n.end), pairs)
	case len(n.parsed) > 0:
		w.insertLines(w.aboveComments(skipComments(w.source, 0, whitespace)), pairs+"\n")
	default:
		w.insertLines(len(w.source), pairs)
	}
	if path == "" {
		end = len(w.source)
	}
	w.insertLines(nextLine(w.source, end), sections)
	return end
}

// tables is table for a list of tables.
func (w tomlWriter) tables(n *node, path string) (end int) {
	added := n.added()
	for _, m := range n.parsed {
		pending := w.items(added[m], path)
		if m.value != nil && m.value != m.old {
			pending += w.items([]*member{m}, path)
		}
		if pending != "" {
			w.above.insertLines(w.aboveComments(m.start), pending[1:]+"\n")
		}
		if m.value == m.old {
			end = w.table(m.old, path, "")
		} else {
			end = w.remove(m)
		}
	}
	w.insertLines(nextLine(w.source, end), w.items(added[nil], path))
	return end
}

// aboveComments gives the start of the comment lines directly above the line of a header.
func (w tomlWriter) aboveComments(header int) int {
	at := lineStart(w.source, header)
	for at > 0 && isAt(w.source, skip(w.source, lineStart(w.source, at-1), blanks), "#") {
		at = lineStart(w.source, at-1)
	}
	return at
}

// remove takes out the lines of a member as it was parsed, and gives the end of the last.
func (w tomlWriter) remove(m *member) (end int) {
	n := m.old
	if !n.isTOMLTable() {
		w.removeLines(m.start, n.end)
		return n.end
	}
	if n.style == tomlSection {
		// The blank line above a header goes with it.
		start := lineStart(w.source, n.start)
		if start > 0 && strings.TrimSpace(w.source[lineStart(w.source, start-1):start]) == "" {
			start--
		}
		w.removeLines(start, n.start)
	}
	end = n.end
	for _, below := range n.parsed {
		end = max(end, w.remove(below))
	}
	return end
}

// members writes new members: lines spaced like the model, if any, and then subtables.
func (w tomlWriter) members(members []*member, path, prefix string, model *member, onlyPairs bool) (pairs, sections string) {
	indent, equals := "", " = "
	if model != nil {
		indent, _ = indentAt(w.source, model.start)
		if w.source[model.old.start-1] == '=' {
			equals = "="
		}
	}
	var above, below strings.Builder
	for _, m := range members {
		switch n, name := m.value, tomlKey(m.key); {
		case onlyPairs || !n.fitsSections():
			above.WriteString(indent + prefix + name + equals + w.flow.value(n, nil, layout{}) + "\n")
		case n.kind == list:
			below.WriteString(w.items(n.members, path+name+"."))
		default:
			own, deeper := w.members(n.current(), path+name+".", "", nil, false)
			if own != "" {
				own = header(path+name+".", "[", "]") + own
			}
			below.WriteString(own + deeper)
		}
	}
	return above.String(), below.String()
}

// items writes new tables of a list.
func (w tomlWriter) items(items []*member, path string) string {
	var out strings.Builder
	for _, m := range items {
		pairs, sections := w.members(m.value.current(), path, "", nil, false)
		out.WriteString(header(path, "[[", "]]") + pairs + sections)
	}
	return out.String()
}

func header(path, opening, closing string) string {
	return "\n" + opening + strings.TrimSuffix(path, ".") + closing + "\n"
}
