package line

import (
	"iter"

	"cdist/types/filemapper/internal/ere"
	"cdist/types/filemapper/internal/lines"
)

const (
	gramLength = 4
	// ScansBeforeIndex is about what building an index costs, in scans.
	ScansBeforeIndex = 64
)

// searcher finds lines by their text or by a pattern. Once patterns have cost
// many scans, it looks only at the lines that hold a rare piece of a pattern's
// literal text. A pattern without such a piece gets an index of its own if it
// is used often.
type searcher struct {
	file           *lines.File
	byText, byGram *lines.Index
	byPattern      map[*ere.Pattern]*lines.Index
	scans          int
	// misses counts the lines that each pattern has been tried on in vain, and
	// length those that the file has had.
	misses map[*ere.Pattern]int
	length int
}

func newSearcher(file *lines.File) *searcher {
	s := &searcher{file: file, byPattern: map[*ere.Pattern]*lines.Index{}, misses: map[*ere.Pattern]int{}}
	s.byText = file.Index(func(text string, add func(string)) {
		s.length++
		add(text)
	})
	return s
}

// matching yields the lines that match, in order; none for a nil pattern.
func (s *searcher) matching(pattern *ere.Pattern) iter.Seq[*lines.Line] {
	return func(yield func(*lines.Line) bool) {
		if pattern == nil {
			return
		}
		misses := 0
		for line := range s.candidates(pattern) {
			if !pattern.Match(line.Text()) {
				misses++
			} else if !yield(line) {
				break
			}
		}
		s.misses[pattern] += misses
	}
}

func (s *searcher) candidates(pattern *ere.Pattern) iter.Seq[*lines.Line] {
	if s.scans++; s.scans == ScansBeforeIndex {
		s.byGram = s.file.Index(grams)
	}
	if s.byPattern[pattern] == nil && s.misses[pattern] > ScansBeforeIndex*s.length {
		s.byPattern[pattern] = s.file.Index(func(text string, add func(string)) {
			if pattern.Match(text) {
				add("")
			}
		})
	}
	if index := s.byPattern[pattern]; index != nil {
		return index.All("")
	} else if gram := s.rarestGram(pattern); gram != "" {
		return s.byGram.All(gram)
	}
	return s.file.All()
}

func (s *searcher) rarestGram(pattern *ere.Pattern) (rarest string) {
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
