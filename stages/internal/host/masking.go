package host

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cdist/internal/record"
	"cdist/internal/report"
)

// ownText is too common to be masked everywhere, as an explorer's "present" is.
type ownText struct {
	// values are the object's secret ones, of which an error may quote any part.
	values   map[string]bool
	findings []string
}

// Masks reports whether Mask may change any text.
func (s *Secrets) Masks() bool { return s.Any() || !s.values.IsEmpty() }

// Mask is the second line of defence: it replaces every known secret in text that
// we do not control, such as a script's stderr.
func (s *Secrets) Mask(text string) string { return s.values.Mask(text) }

// MaskAll returns a masked copy.
func (s *Secrets) MaskAll(texts []string) []string {
	masked := slices.Clone(texts)
	for i, text := range texts {
		masked[i] = s.Mask(text)
	}
	return masked
}

// MaskOutput is Mask for what one of an object's scripts has printed.
func (s *Secrets) MaskOutput(object, text string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if own := s.own[object]; own != nil {
		return s.values.Mask(text, own.findings...)
	}
	return s.Mask(text)
}

var quoted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`) })

// maskQuotes replaces the parts of an object's secret values that a message quotes.
func (s *Secrets) maskQuotes(object, message string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	own := s.own[object]
	if own == nil {
		return message
	}
	return quoted().ReplaceAllStringFunc(message, func(quote string) string {
		part, _ := strconv.Unquote(quote) // Text that is not quoted in Go's way is not ours.
		for whole := range own.values {
			if len(part) > 1 && strings.Contains(whole, part) {
				return `"` + Hidden + `"`
			}
		}
		return quote
	})
}

// MaskFailure changes the failure in place.
func (s *Secrets) MaskFailure(failure *report.Failure) *report.Failure {
	failure.Message, failure.Hint = s.Mask(s.maskQuotes(failure.Object, failure.Message)), s.Mask(failure.Hint)
	failure.Stderr = s.MaskOutput(failure.Object, failure.Stderr)
	return failure
}

// maskObject covers all that a report shows.
func (s *Secrets) maskObject(object report.Object) report.Object {
	object.Actions = s.MaskAll(object.Actions)
	for i, d := range object.Differences {
		object.Differences[i] = record.Difference{Property: d.Property, Old: s.MaskAll(d.Old), New: s.MaskAll(d.New)}
	}
	for _, text := range []*string{&object.Diff, &object.Code, &object.Stdout, &object.Stderr} {
		*text = s.Mask(*text)
	}
	return object
}
