package filemapper

import (
	"slices"
	"strings"

	"cdist/types/filemapper/internal/lines"
)

// sshdBlock is the lines from one Match line to the next. The first block of a
// file has no header.
type sshdBlock struct {
	header         *lines.Line
	match, context string
	prev, next     *sshdBlock
	// examples holds the first commented-out line of each keyword.
	examples map[string]*lines.Line
}

// sshdLine is a setting in its place.
type sshdLine struct {
	sshdSetting
	line    *lines.Line
	block   *sshdBlock
	removed bool
}

func (s *sshdLine) key() string { return sshdKey(s.block.context, s.record()) }

type sshdEditor struct {
	*lines.File
	top, last *sshdBlock
	blocks    map[string][]*sshdBlock
	settings  map[*lines.Line]*sshdLine
	// byName holds the lines by sshdKey of their keyword and of each of their parts.
	byName   map[string][]*sshdLine
	includes *lines.Index
}

func newSSHDEditor(file *lines.File) editor {
	e := &sshdEditor{
		File: file, top: &sshdBlock{}, blocks: map[string][]*sshdBlock{},
		settings: map[*lines.Line]*sshdLine{}, byName: map[string][]*sshdLine{},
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
		switch s, ok := parseSSHDSetting(text); {
		case commented && ok && lines.Indent(text) == "":
			e.last.noteExample(s.keyword, line)
		case commented:
		case s.keyword == "match" && ok:
			e.openBlock(line, s.value, sshdContext(s.words))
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
func (b *sshdBlock) noteExample(keyword string, line *lines.Line) {
	if b.examples == nil {
		b.examples = map[string]*lines.Line{}
	}
	if b.examples[keyword] == nil && b.examples["match"] == nil {
		b.examples[keyword] = line
	}
}

func (e *sshdEditor) openBlock(header *lines.Line, match, context string) {
	block := &sshdBlock{header: header, match: match, context: context, prev: e.last}
	e.last.next, e.last = block, block
	e.blocks[context] = append(e.blocks[context], block)
}

func (e *sshdEditor) note(line *lines.Line, block *sshdBlock, setting sshdSetting) {
	s := &sshdLine{sshdSetting: setting, line: line, block: block}
	e.settings[line] = s
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(s.parts(), s.keyword)))) {
		key := sshdKey(block.context, name)
		e.byName[key] = append(e.byName[key], s)
	}
}

// find gives the lines that have one of the names, in file order.
func (e *sshdEditor) find(context string, names ...string) []*sshdLine {
	var found []*sshdLine
	for _, name := range names {
		found = append(found, those(e.byName[sshdKey(context, name)], func(s *sshdLine) bool { return !s.removed })...)
	}
	slices.SortFunc(found, func(a, b *sshdLine) int {
		switch {
		case a == b:
			return 0
		case a.line.Before(b.line):
			return -1
		}
		return 1
	})
	return slices.Compact(found)
}

// deciding gives the lines that sshd obeys for an option with one value: the
// first, and the first under "Match all", which overrides it. A line with the
// keyword's other name counts if it comes earlier.
func (e *sshdEditor) deciding(w sshdWish) (deciding []*sshdLine, hasOwn bool) {
	var atTop, inMatch bool
	for _, s := range e.find(w.context, w.record(), sshdSynonym(w.keyword)) {
		settled := &inMatch
		if s.block == e.top {
			settled = &atTop
		}
		if !*settled {
			deciding, *settled = append(deciding, s), s.keyword == w.keyword
		}
	}
	return deciding, atTop || inMatch
}

// unwanted gives the lines that an absent wish is about.
func (e *sshdEditor) unwanted(w sshdWish) []*sshdLine {
	return those(e.find(w.context, w.parts()...), func(s *sshdLine) bool {
		return w.value == "" || w.kind() == sshdEachWord || slices.Equal(s.words, w.words)
	})
}

// holds reports whether the file has every value of an option that accumulates.
func (e *sshdEditor) holds(w sshdWish) bool {
	return !slices.ContainsFunc(w.parts(), func(part string) bool {
		return !slices.ContainsFunc(e.byName[sshdKey(w.context, part)], func(s *sshdLine) bool { return !s.removed })
	})
}

func (e *sshdEditor) plan(wish Wish) (edit, error) {
	w, err := readSSHDWish(wish)
	switch {
	case err != nil:
		return edit{}, err
	case wish.Absent:
		return e.unset(w), nil
	}
	var wrong []*sshdLine
	var present bool
	if w.accumulates() {
		present = e.holds(w)
	} else {
		wrong, present = e.deciding(w)
		wrong = those(wrong, func(s *sshdLine) bool { return !slices.Equal(s.words, w.words) })
	}
	if present && len(wrong) == 0 {
		return edit{}, nil
	}
	action, old := Add, []string(nil)
	if len(wrong) > 0 {
		action, old = Update, []string{wrong[0].value}
	}
	return newEdit(action, w.key(), differ("value", old, []string{w.value}), func() {
		for _, s := range wrong {
			e.rewrite(s, w.value)
		}
		if !present {
			e.add(w)
		}
	}).touching(w.key(), sshdKey(w.context, sshdSynonym(w.keyword))).saying(w.message("set")), nil
}

func (e *sshdEditor) unset(w sshdWish) edit {
	found := e.unwanted(w)
	if len(found) == 0 {
		return edit{}
	}
	var old []string
	touched := []string{sshdKey(w.context, sshdSynonym(w.keyword))}
	remainders := make([]string, len(found))
	for i, s := range found {
		old, touched = append(old, s.value), append(touched, s.key())
		if w.kind() != sshdEachWord || w.value == "" {
			continue
		}
		for n, word := range s.words {
			if !slices.Contains(w.words, word) {
				remainders[i] += s.sources[n]
			}
		}
		remainders[i] = strings.TrimLeft(remainders[i], lines.Blanks)
		rest, _ := parseSSHDSetting(s.head + remainders[i])
		touched = append(touched, sshdKey(w.context, rest.record()))
	}
	return newEdit(Remove, "", differ("value", old, nil), func() {
		for i, s := range found {
			if remainders[i] == "" {
				e.drop(s)
			} else {
				e.rewrite(s, remainders[i])
			}
		}
	}).touching(touched...).saying(w.message("unset"))
}

func (e *sshdEditor) rewrite(s *sshdLine, value string) {
	e.Set(s.line, s.head+value+s.tail)
	s.removed = true
	setting, _ := parseSSHDSetting(s.line.Text())
	e.note(s.line, s.block, setting)
}

// drop takes a Match line along with the only line below it.
func (e *sshdEditor) drop(s *sshdLine) {
	s.removed = true
	delete(e.settings, s.line)
	e.Remove(s.line)
	if b := s.block; b != e.top && e.end(b) == b.header {
		e.Remove(b.header)
		e.blocks[b.context] = slices.DeleteFunc(e.blocks[b.context], func(other *sshdBlock) bool { return other == b })
		if b.prev.next = b.next; b.next != nil {
			b.next.prev = b.prev
		} else {
			e.last = b.prev
		}
	}
}

// end gives a block's last line, which is nil if the first block has none.
func (e *sshdEditor) end(b *sshdBlock) *lines.Line {
	if b.next == nil {
		return e.Last()
	}
	return b.next.header.Prev()
}

// place gives the block for a new setting, or nil, and the line that it follows:
// its commented-out example, or else the block's end, before any comments that
// introduce the next block. An empty block is not used, since drop would take it.
func (e *sshdEditor) place(w sshdWish) (*sshdBlock, *lines.Line) {
	block := e.top
	if w.context != "" {
		i := slices.IndexFunc(e.blocks[w.context], func(b *sshdBlock) bool { return e.end(b) != b.header })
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

func (e *sshdEditor) add(w sshdWish) {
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
	setting := w.sshdSetting
	setting.head = indent + setting.head
	e.note(e.InsertAfter(after, setting.head+setting.value), block, setting)
}
