package filemapper

import (
	"slices"

	"cdist/types/filemapper/internal/ere"
	"cdist/types/filemapper/internal/lines"
)

const (
	gramLength = 4
	// scansBeforeIndex is about what building the index of grams costs, in scans.
	scansBeforeIndex = 64
)

// lineSearch finds lines by their text or by a pattern. Once patterns have cost
// many scans, it looks only at the lines that hold a rare piece of a pattern's
// literal text.
type lineSearch struct {
	file           *lines.File
	byText, byGram *lines.Index
	scans          int
}

func newLineSearch(file *lines.File) *lineSearch {
	return &lineSearch{file: file, byText: file.Index(func(text string, add func(string)) { add(text) })}
}

func (s *lineSearch) equal(text string) []*lines.Line { return s.byText.Lines(text) }

// matching gives the lines that match, in order; none for a nil pattern.
func (s *lineSearch) matching(pattern *ere.Pattern) []*lines.Line {
	if pattern == nil {
		return nil
	}
	if s.scans++; s.scans == scansBeforeIndex {
		s.byGram = s.file.Index(grams)
	}
	if gram := s.rarestGram(pattern); gram != "" {
		return slices.DeleteFunc(s.byGram.Lines(gram), func(line *lines.Line) bool { return !pattern.Match(line.Text()) })
	}
	var found []*lines.Line
	for line := range s.file.All() {
		if pattern.Match(line.Text()) {
			found = append(found, line)
		}
	}
	return found
}

func (s *lineSearch) rarestGram(pattern *ere.Pattern) (rarest string) {
	if s.byGram == nil {
		return ""
	}
	for _, literal := range pattern.Literals {
		grams(literal, func(gram string) {
			if rarest == "" || s.byGram.Estimate(gram) < s.byGram.Estimate(rarest) {
				rarest = gram
			}
		})
	}
	return rarest
}

func grams(text string, add func(string)) {
	for ; len(text) >= gramLength; text = text[1:] {
		add(text[:gramLength])
	}
}
