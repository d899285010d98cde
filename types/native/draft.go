package native

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper"
)

// Edits of several types take turns on a file exactly in their order while that
// is cheap. After so many turns or bytes, each type's edits are applied together.
const (
	maxTurns     = 100
	maxTurnBytes = 16 << 20
)

// draft is a file's content under edits, which may be of several types.
type draft struct {
	// content lacks the changes of the parsings in changed.
	content  []byte
	parsings map[*format]*parsing
	changed  []*parsing
	// seen holds the wishes so far. A document may place a record with regard to
	// earlier ones, so each new document is shown them first.
	seen         []*edit
	turns, spent int
	// grouped is set once an edit was applied without sight of another type's.
	grouped bool
}

// parsing is the content as one type has parsed it.
type parsing struct {
	document filemapper.Document
	applied  []*edit
	// before lists the entries as parsed, and touched the keys that may differ since.
	before  []filemapper.Entry
	touched map[string]bool
	// listed remembers the properties of entries by key, until an edit touches them.
	listed map[string]cconfig.Parameters
}

func newDraft(content []byte, seen []*edit) *draft {
	return &draft{content: content, parsings: map[*format]*parsing{}, seen: slices.Clip(seen)}
}

func parseFor(content []byte, e *edit, seen []*edit) (*parsing, error) {
	document, err := e.format.mapper.ParseFile(e.file, content)
	if err != nil {
		return nil, err
	}
	for _, earlier := range seen {
		if earlier.format == e.format {
			filemapper.Recall(document, earlier.wish)
		}
	}
	return &parsing{document: document}, nil
}

func (d *draft) parsing(e *edit) (*parsing, error) {
	s := d.parsings[e.format]
	if len(d.changed) > 0 && d.changed[0] != s && d.turns < maxTurns && d.spent < maxTurnBytes {
		d.turns++
		d.spent += len(d.content)
		if err := d.flush(); err != nil {
			return nil, err
		}
		s = nil
	}
	if s != nil {
		return s, nil
	}
	s, err := parseFor(d.content, e, d.seen)
	if err == nil {
		d.parsings[e.format] = s
	}
	return s, err
}

func (d *draft) check(e *edit) (filemapper.Change, error) {
	s, err := d.parsing(e)
	if err != nil {
		return filemapper.Change{}, err
	}
	change, err := s.document.Check(e.wish)
	if err != nil && slices.ContainsFunc(d.changed, func(other *parsing) bool { return other != s }) {
		// The edit may build on another type's change that its parsing has not seen.
		if err := d.flush(); err != nil {
			return change, err
		}
		return d.check(e)
	}
	return change, err
}

func (d *draft) apply(e *edit) error {
	s, err := d.parsing(e)
	if err != nil {
		return err
	}
	change, err := s.apply(e)
	if err != nil {
		return err
	}
	if d.seen = append(d.seen, e); change.Action != filemapper.None && len(s.applied) == 1 {
		d.changed = append(d.changed, s)
		d.grouped = d.grouped || len(d.changed) > 1
	}
	return nil
}

func (s *parsing) apply(e *edit) (filemapper.Change, error) {
	change, err := s.document.Check(e.wish)
	if err != nil || change.Action == filemapper.None {
		return change, err
	}
	if len(s.applied) == 0 {
		if s.before, err = s.document.Entries(e.wish.Parameters); err != nil {
			return change, err
		}
		s.touched = map[string]bool{}
	}
	if change, err = s.document.Apply(e.wish); err != nil {
		return change, err
	}
	s.applied = append(s.applied, e)
	for _, key := range append(slices.Clip(change.Touched), e.claim.Record) {
		s.touched[key] = true
		delete(s.listed, key)
	}
	return change, nil
}

// flush brings content up to date. Only the first changed parsing has seen all of
// it; the edits of the others are applied again.
func (d *draft) flush() error {
	content := d.content
	var parsed *parsing
	for i, s := range d.changed {
		var err error
		if i > 0 {
			pending := map[*edit]bool{}
			for _, e := range s.applied {
				pending[e] = true
			}
			s, err = replay(content, s.applied, slices.DeleteFunc(slices.Clone(d.seen), func(e *edit) bool { return pending[e] }))
		}
		if err == nil && len(s.applied) > 0 {
			content, parsed, err = s.format(content, d.seen)
		}
		if err != nil {
			return err
		}
	}
	if len(d.changed) > 0 {
		clear(d.parsings)
		if len(d.changed) == 1 {
			d.parsings[d.changed[0].applied[0].format] = parsed
		}
		d.content, d.changed = content, nil
	}
	return nil
}

func replay(content []byte, edits, seen []*edit) (*parsing, error) {
	s, err := parseFor(content, edits[0], seen)
	for _, e := range edits {
		if err == nil {
			_, err = s.apply(e)
		}
	}
	return s, err
}

// format gives the new content, parsed again, unless that lacks an entry which
// no edit was about.
func (s *parsing) format(old []byte, seen []*edit) ([]byte, *parsing, error) {
	first := s.applied[0]
	content, err := first.format.mapper.FormatFile(s.document)
	if err != nil {
		return nil, nil, err
	}
	if content == nil {
		content = []byte{}
	}
	parsed, err := parseFor(content, first, seen)
	if err != nil {
		return nil, nil, fmt.Errorf("refusing to write %s, because %s cannot read what it would write: %w", first.file, first.object.Type.Name, err)
	}
	after, err := parsed.document.Entries(first.wish.Parameters)
	if err != nil {
		return nil, nil, err
	}
	lost, isLost := s.lostEntry(after)
	if !isLost {
		return content, parsed, nil
	}
	if len(s.applied) == 1 {
		return nil, nil, harmed(first, lost, after)
	}
	// Edits may read the file differently, such as by two delimiters. Halving
	// them either clears them all or finds the culprit.
	for _, half := range [][]*edit{s.applied[:len(s.applied)/2], s.applied[len(s.applied)/2:]} {
		part, err := replay(old, half, seen)
		if err == nil && len(part.applied) > 0 {
			old, parsed, err = part.format(old, seen)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return old, parsed, nil
}

func (s *parsing) lostEntry(after []filemapper.Entry) (filemapper.Entry, bool) {
	remaining := make(map[string][]record.Record, len(after))
	for _, entry := range after {
		remaining[entry.Key] = append(remaining[entry.Key], entry.Record)
	}
	for _, entry := range s.before {
		if s.touched[entry.Key] {
			continue
		}
		candidates := remaining[entry.Key]
		i := slices.IndexFunc(candidates, func(r record.Record) bool {
			return maps.EqualFunc(r.Properties, entry.Properties, slices.Equal)
		})
		if i < 0 {
			return entry, true
		}
		candidates[i] = candidates[0]
		remaining[entry.Key] = candidates[1:]
	}
	return filemapper.Entry{}, false
}

// finish gives the content, unless it fails one of the wishes.
func (d *draft) finish(wishes []*edit) ([]byte, error) {
	if err := d.flush(); err != nil {
		return nil, err
	}
	if d.grouped {
		// A record may have been placed before its neighbour was there.
		d.grouped, d.turns, d.spent = false, 0, 0
		for _, e := range wishes {
			_ = d.apply(e)
		}
		if err := d.flush(); err != nil {
			return nil, err
		}
	}
	for i, e := range wishes {
		change, err := d.check(e)
		if err != nil {
			return nil, fmt.Errorf("refusing to write %s, because the new content does not suit %s: %w", e.file, e.object.Name, err)
		}
		if change.Action != filemapper.None && !makesWay(d.content, e, wishes[i+1:]) {
			return nil, unmet(e, change, wishes)
		}
	}
	return d.content, nil
}

// makesWay reports whether e removes by pattern only what later edits put back.
// That is how many cdist 7 sites replace a line.
func makesWay(content []byte, e *edit, later []*edit) bool {
	if !e.wish.Absent || !e.wish.Parameters.Has("regex") {
		return false
	}
	again := newDraft(content, nil)
	for _, next := range append([]*edit{e}, later...) {
		if again.apply(next) != nil {
			return false
		}
	}
	sorted := func(text []byte) []string { return slices.Sorted(strings.Lines(string(text))) }
	return again.flush() == nil && slices.Equal(sorted(content), sorted(again.content))
}
