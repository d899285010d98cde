package sshd

import (
	"slices"
	"strings"

	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// matchBlock is the lines from one Match line to the next. The first block of a
// file has no header.
type matchBlock struct {
	header         *lines.Line
	match, context string
	prev, next     *matchBlock
	// examples holds the first commented-out line of each keyword.
	examples map[string]*lines.Line
	// values holds the lines of each keyword that accumulates.
	values map[string][]*placedSetting
}

// placedSetting is a setting in its place.
type placedSetting struct {
	keywordSetting
	line    *lines.Line
	block   *matchBlock
	removed bool
}

func (s *placedSetting) key() string { return recordKey(s.block.context, s.record()) }

type editor struct {
	*lines.File
	top, last *matchBlock
	blocks    map[string][]*matchBlock
	settings  map[*lines.Line]*placedSetting
	// byName holds the lines by recordKey of their keyword and of each of their parts.
	byName   map[string][]*placedSetting
	includes *lines.Index
	// broad holds the contexts for which isBroad is true, by their coverKeys.
	broad map[string][]string
}

func newEditor(file *lines.File) format.Editor {
	e := &editor{
		File: file, top: &matchBlock{}, blocks: map[string][]*matchBlock{}, broad: map[string][]string{},
		settings: map[*lines.Line]*placedSetting{}, byName: map[string][]*placedSetting{},
	}
	e.last = e.top
	e.includes = file.Index(func(text string, add func(string)) {
		const keyword = "include"
		if text = lines.Trim(text); len(text) > len(keyword) && strings.EqualFold(text[:len(keyword)], keyword) {
			add("")
		}
	})
	for line := range file.All() {
		text, commented := strings.CutPrefix(lines.Trim(line.Text()), "#")
		if !commented {
			text = line.Text()
		}
		switch s, ok := parseSetting(text); {
		case commented && ok && lines.Indent(text) == "":
			e.last.noteExample(s.keyword, line)
		case commented:
		case s.keyword == "match" && ok:
			e.openBlock(line, s.value, contextOf(s.words))
		case s.keyword == "match":
			// What follows criteria that cannot be read is under no known ones.
			e.openBlock(line, "\n", "\n")
		case ok:
			e.note(line, e.last, s)
		}
	}
	return e
}

// noteExample ignores the lines of a commented-out Match block.
func (b *matchBlock) noteExample(keyword string, line *lines.Line) {
	if b.examples == nil {
		b.examples = map[string]*lines.Line{}
	}
	if b.examples[keyword] == nil && b.examples["match"] == nil {
		b.examples[keyword] = line
	}
}

func (e *editor) openBlock(header *lines.Line, match, context string) {
	block := &matchBlock{header: header, match: match, context: context, prev: e.last}
	e.last.next, e.last = block, block
	if len(e.blocks[context]) == 0 && isBroad(context) {
		for _, key := range coverKeys(context) {
			e.broad[key] = append(e.broad[key], context)
		}
	}
	e.blocks[context] = append(e.blocks[context], block)
}

func (e *editor) note(line *lines.Line, block *matchBlock, setting keywordSetting) {
	s := &placedSetting{keywordSetting: setting, line: line, block: block}
	e.settings[line] = s
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(s.parts(), s.keyword)))) {
		key := recordKey(block.context, name)
		e.byName[key] = append(e.byName[key], s)
	}
	if s.accumulates() {
		if block.values == nil {
			block.values = map[string][]*placedSetting{}
		}
		block.values[s.keyword] = append(block.values[s.keyword], s)
	}
}

// oneOfEach gives, of a keyword that accumulates, one line from each block that has any.
func oneOfEach(blocks []*matchBlock, keyword string) (found []*placedSetting) {
	for _, b := range blocks {
		for len(b.values[keyword]) > 0 && b.values[keyword][0].removed {
			b.values[keyword] = b.values[keyword][1:]
		}
		found = append(found, b.values[keyword][:min(1, len(b.values[keyword]))]...)
	}
	return found
}

// find gives the lines that have one of the names, in file order.
func (e *editor) find(context string, names ...string) []*placedSetting {
	var found []*placedSetting
	for _, name := range names {
		found = append(found, format.Filter(e.byName[recordKey(context, name)], func(s *placedSetting) bool { return !s.removed })...)
	}
	slices.SortFunc(found, func(a, b *placedSetting) int { return a.line.Compare(b.line) })
	return slices.Compact(found)
}

// deciding gives the lines that sshd obeys for an option with one value: the
// first, and the first under "Match all", which overrides it. A line with the
// keyword's other name counts if it comes earlier.
func (e *editor) deciding(w request) (deciding []*placedSetting, hasOwn bool) {
	var atTop, inMatch bool
	for _, s := range e.find(w.context, w.names()...) {
		settled := &inMatch
		if s.block == e.top {
			settled = &atTop
		}
		if !*settled || w.kind() == everyLine {
			deciding, *settled = append(deciding, s), s.keyword == w.keyword
		}
	}
	return deciding, atTop || inMatch
}

// underMatchAll reports whether lines of an option that accumulates replace those at the top.
func (e *editor) underMatchAll(w request) bool {
	return w.context == "" && len(oneOfEach(e.blocks[""], w.keyword)) > 0 && !isGlobal(w.keyword)
}

// holds reports whether the file has every value of an option that accumulates.
func (e *editor) holds(w request) bool {
	topCounts := !e.underMatchAll(w)
	return !slices.ContainsFunc(w.parts(), func(part string) bool {
		return !slices.ContainsFunc(e.byName[recordKey(w.context, part)], func(s *placedSetting) bool { return !s.removed && (topCounts || s.block != e.top) })
	})
}

// compare gives the lines that need the wish's value, and whether the file has a line for it.
func (e *editor) compare(w request) (wrong []*placedSetting, present bool) {
	if w.accumulates() {
		return nil, e.holds(w)
	}
	wrong, present = e.deciding(w)
	return format.Filter(wrong, func(s *placedSetting) bool { return !slices.Equal(s.words, w.words) }), present
}

func (e *editor) meets(w request) bool {
	wrong, present := e.compare(w)
	return present && len(wrong) == 0
}

func (e *editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := readWish(wish)
	switch {
	case err != nil:
		return format.Edit{}, err
	case wish.Absent:
		return e.unset(w), nil
	}
	wrong, present := e.compare(w)
	if present && len(wrong) == 0 {
		return format.Edit{}, nil
	}
	old := format.Map(wrong[:min(1, len(wrong))], func(s *placedSetting) string { return s.value })
	return format.Replace(w.key(), "value", old, []string{w.value}, func() {
		for _, s := range wrong {
			e.rewrite(s, w.value)
		}
		if !present {
			e.add(w)
		}
	}).Touching(w.keys()...).Saying(w.message("set")), nil
}

func (e *editor) unset(w request) format.Edit {
	found := format.Filter(e.find(w.context, w.parts()...), w.forbids)
	if len(found) == 0 {
		return format.Edit{}
	}
	var old []string
	touched := w.keys()
	remainders := make([]string, len(found))
	for i, s := range found {
		old, touched = append(old, s.value), append(touched, s.key())
		if w.kind() != eachWord || w.value == "" {
			continue
		}
		for n, word := range s.words {
			if !slices.Contains(w.words, word) {
				remainders[i] += s.sources[n]
			}
		}
		remainders[i] = strings.TrimLeft(remainders[i], lines.Blanks)
		rest, _ := parseSetting(s.head + remainders[i])
		touched = append(touched, recordKey(w.context, rest.record()))
	}
	return format.Replace("", "value", old, nil, func() {
		for i, s := range found {
			if remainders[i] == "" {
				e.drop(s)
			} else {
				e.rewrite(s, remainders[i])
			}
		}
	}).Touching(touched...).Saying(w.message("unset"))
}

func (e *editor) rewrite(s *placedSetting, value string) {
	e.Set(s.line, s.head+value+s.tail)
	s.removed = true
	setting, _ := parseSetting(s.line.Text())
	e.note(s.line, s.block, setting)
}

// drop takes a Match line along with the only line below it.
func (e *editor) drop(s *placedSetting) {
	s.removed = true
	delete(e.settings, s.line)
	e.Remove(s.line)
	if b := s.block; b != e.top && e.end(b) == b.header {
		e.Remove(b.header)
		e.blocks[b.context] = slices.DeleteFunc(e.blocks[b.context], func(other *matchBlock) bool { return other == b })
		if b.prev.next = b.next; b.next != nil {
			b.next.prev = b.prev
		} else {
			e.last = b.prev
		}
	}
}

// end gives a block's last line, which is nil if the first block has none.
func (e *editor) end(b *matchBlock) *lines.Line {
	if b.next == nil {
		return e.Last()
	}
	return b.next.header.Prev()
}

// place gives the block for a new setting, or nil, and the line that it follows:
// its commented-out example, or else the block's end, before any comments that
// introduce the next block. An empty block is not used, since drop would take it.
func (e *editor) place(w request) (*matchBlock, *lines.Line) {
	if e.underMatchAll(w) {
		others := e.find("", w.keyword)
		return others[len(others)-1].block, others[len(others)-1].line
	}
	block := e.top
	if w.context != "" {
		i := slices.IndexFunc(e.blocks[w.context], func(b *matchBlock) bool { return e.end(b) != b.header })
		if i < 0 {
			return nil, e.Last()
		}
		block = e.blocks[w.context][i]
	}
	after := e.end(block)
	if example := block.examples[w.keyword]; example != nil {
		for after = example; e.settings[after.Next()] != nil && e.settings[after.Next()].keyword == w.keyword; {
			after = after.Next()
		}
	} else if block.next != nil {
		for after != block.header && strings.HasPrefix(lines.Trim(after.Text()), "#") {
			after = after.Prev()
		}
		for after != block.header && lines.Trim(after.Text()) == "" {
			after = after.Prev()
		}
	}
	return block, after
}

func (e *editor) add(w request) {
	block, after := e.place(w)
	if block == nil {
		after = e.Append("Match " + w.match)
		e.openBlock(after, w.match, w.context)
		block = e.last
	}
	indent := ""
	if block != e.top {
		if indent = "\t"; e.settings[after] != nil {
			indent = lines.Indent(after.Text())
		}
	}
	setting := w.keywordSetting
	setting.head = indent + setting.head
	e.note(e.InsertAfter(after, setting.head+setting.value), block, setting)
}
