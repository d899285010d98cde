package line

import (
	"cdist/types/filemapper/internal/ere"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// side is where a wish wants its line: after or before one that matches the anchor.
type side struct {
	anchor *ere.Pattern
	before bool
}

type neighbour struct {
	side
	text string
}

// run is an unbroken row of neighbours on one side of an anchor. It is remembered
// so that a wish need not walk past all the earlier ones.
type run struct {
	side
	end    *lines.Line
	broken bool
}

type runStart struct {
	side
	line *lines.Line
}

func (e *editor) Recall(wish format.Wish) {
	if p := wish.Parameters; wish.Absent || !p.Has("before") && !p.Has("after") {
		return
	}
	if w, err := e.mapper.read(wish); err == nil && w.anchor != nil {
		e.neighbours[neighbour{w.side, w.text}] = true
	}
}

// firstAnchor gives nil if there is none. It notes the wish's line as a neighbour.
func (e *editor) firstAnchor(w request) *lines.Line {
	if w.anchor == nil {
		return nil
	}
	e.neighbours[neighbour{w.side, w.text}] = true
	for line := range e.search.matching(w.anchor) {
		if own := line.Text() == w.text || w.regex != nil && w.regex.Match(line.Text()); !own {
			return line
		}
	}
	return nil
}

// isBeside reports whether only neighbours stand between the line and any anchor.
func (e *editor) isBeside(s side, line *lines.Line) bool {
	for near := line.Step(!s.before); near != nil; near = near.Step(!s.before) {
		if r := e.runOf[near]; r != nil && !r.broken && r.side == s {
			e.extend(r)
			return true
		}
		if s.anchor.Match(near.Text()) {
			if near.Step(s.before) != line {
				e.runFrom(s, near)
			}
			return true
		}
		if !e.neighbours[neighbour{s, near.Text()}] {
			break
		}
	}
	return false
}

func (e *editor) insertBeside(w request, anchor *lines.Line) {
	if end := e.runFrom(w.side, anchor).end; w.before {
		e.breakRuns(e.InsertBefore(end, w.written))
	} else {
		e.breakRuns(e.InsertAfter(end, w.written))
	}
}

func (e *editor) runFrom(s side, anchor *lines.Line) *run {
	r := e.runs[runStart{s, anchor}]
	if r == nil || r.broken {
		r = &run{side: s, end: anchor}
		e.runs[runStart{s, anchor}] = r
	}
	e.extend(r)
	return r
}

// extend takes in the neighbours that follow. A line is in one unbroken run at most.
func (e *editor) extend(r *run) {
	for next := r.end.Step(r.before); next != nil && e.neighbours[neighbour{r.side, next.Text()}]; next = next.Step(r.before) {
		if other := e.runOf[next]; other != nil {
			other.broken = true
		}
		r.end, e.runOf[next] = next, r
	}
}

// breakRuns forgets the runs that start at or lead through a line which is new, or
// is about to change.
func (e *editor) breakRuns(line *lines.Line) {
	for _, before := range []bool{false, true} {
		for _, member := range []*lines.Line{line, line.Step(before)} {
			if r := e.runOf[member]; r != nil && r.before == before {
				r.broken = true
			}
		}
	}
}

func (e *editor) remove(old ...*lines.Line) {
	for _, line := range old {
		e.breakRuns(line)
		e.Remove(line)
	}
}
