package host

import (
	"cmp"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/internal/report"
	"cdist/types"
)

const (
	// Hidden stands in for a secret.
	Hidden = "[sensitive]"
	// Shorter text would be found in too much that is no secret. Such values
	// are still never shown as values, nor kept.
	shortestSecret = 4
	// mostSecretLines bounds the work for large sensitive content.
	mostSecretLines = 1000
)

// Secrets is the second line of defence: it finds sensitive values in text that
// we do not control, such as a script's stderr. It is safe for concurrent use.
type Secrets struct {
	mutex    sync.Mutex
	values   map[string]bool
	replacer *strings.Replacer
}

// Learn takes the values of Sensitive attributes.
func (s *Secrets) Learn(kind *types.Type, parameters cconfig.Parameters) {
	for _, attribute := range kind.Attributes {
		if attribute.Sensitive {
			s.add(parameters[attribute.Name]...)
		}
	}
}

// LearnAll takes the free text of a call with --sensitive, but not the names
// that say where it goes, which errors must be able to show.
func (s *Secrets) LearnAll(kind *types.Type, given cconfig.Parameters, stdin *cconfig.Content) {
	places := kind.Roles().Places
	for name, values := range given {
		if a := kind.Attribute(name); a != nil && a.Kind == types.KindString && len(a.Choices) == 0 && !slices.Contains(places, name) {
			s.add(values...)
		}
	}
	if content, err := stdin.Bytes(); err == nil {
		s.add(string(content))
	}
}

// LearnContent takes the start of a sensitive file, which a validator may quote.
func (s *Secrets) LearnContent(upload plan.Upload) {
	const mostBytes = 1 << 20
	content, err := upload.Open()
	if err != nil {
		return // the upload fails too, and says why
	}
	defer content.Close()
	if start, err := io.ReadAll(io.LimitReader(content, mostBytes)); err == nil {
		s.add(string(start))
	}
}

func (s *Secrets) add(values ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, value := range values {
		lines := strings.SplitN(value, "\n", mostSecretLines+1)
		for _, line := range lines[:min(len(lines), mostSecretLines)] {
			if line = strings.TrimSpace(line); len(line) >= shortestSecret && !s.values[line] {
				if s.values == nil {
					s.values = map[string]bool{}
				}
				s.values[line], s.replacer = true, nil
			}
		}
	}
}

// Mask replaces every known secret in the text.
func (s *Secrets) Mask(text string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.values) == 0 {
		return text
	}
	if s.replacer == nil {
		var pairs []string
		for _, value := range slices.SortedFunc(maps.Keys(s.values), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			pairs = append(pairs, value, Hidden)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer.Replace(text)
}

// MaskAll returns a masked copy.
func (s *Secrets) MaskAll(texts []string) []string {
	masked := slices.Clone(texts)
	for i, text := range texts {
		masked[i] = s.Mask(text)
	}
	return masked
}

// MaskFailure changes the failure in place.
func (s *Secrets) MaskFailure(failure *report.Failure) *report.Failure {
	failure.Message, failure.Stderr, failure.Hint = s.Mask(failure.Message), s.Mask(failure.Stderr), s.Mask(failure.Hint)
	return failure
}

// MaskObject covers all that a report shows.
func (s *Secrets) MaskObject(object report.Object) report.Object {
	object.Actions = s.MaskAll(object.Actions)
	for i, d := range object.Differences {
		object.Differences[i] = record.Difference{Property: d.Property, Old: s.MaskAll(d.Old), New: s.MaskAll(d.New)}
	}
	for _, text := range []*string{&object.Diff, &object.Code, &object.Stdout, &object.Stderr} {
		*text = s.Mask(*text)
	}
	return object
}

// MaskFile is for files in which other objects may have repeated a secret.
func (s *Secrets) MaskFile(dir cconfig.Dir, file string) error {
	if len(s.values) == 0 {
		return nil
	}
	content, err := os.ReadFile(dir.Path(file))
	if masked := s.Mask(string(content)); err == nil && masked != string(content) {
		return dir.Write(file, []byte(masked))
	}
	return nil
}
