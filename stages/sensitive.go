package stages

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
	hidden = "[sensitive]"
	// Shorter text would be found in too much that is no secret. Such values
	// are still never shown as values, nor kept.
	shortestSecret = 4
	// mostSecretLines bounds the work for large sensitive content.
	mostSecretLines = 1000
)

// secrets is the second line of defence: it finds sensitive values in text that
// we do not control, such as a script's stderr. It is safe for concurrent use.
type secrets struct {
	mutex    sync.Mutex
	values   map[string]bool
	replacer *strings.Replacer
}

// learn takes the values of Sensitive attributes.
func (s *secrets) learn(kind *types.Type, parameters cconfig.Parameters) {
	for _, attribute := range kind.Attributes {
		if attribute.Sensitive {
			s.add(parameters[attribute.Name]...)
		}
	}
}

// learnAll takes the free text of a call with --sensitive, but not the names
// that say where it goes, which errors must be able to show.
func (s *secrets) learnAll(kind *types.Type, given cconfig.Parameters, stdin *cconfig.Content) {
	places := []string{"file", "source", "template", "owner", "group", "user", "state"}
	for name, values := range given {
		if a := kind.Attribute(name); a != nil && a.Kind == types.KindString && len(a.Choices) == 0 && !slices.Contains(places, name) {
			s.add(values...)
		}
	}
	if content, err := stdin.Bytes(); err == nil {
		s.add(string(content))
	}
}

// learnContent takes the start of a sensitive file, which a validator may quote.
func (s *secrets) learnContent(upload plan.Upload) {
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

func (s *secrets) add(values ...string) {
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

func (s *secrets) scrub(text string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.values) == 0 {
		return text
	}
	if s.replacer == nil {
		var pairs []string
		for _, value := range slices.SortedFunc(maps.Keys(s.values), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			pairs = append(pairs, value, hidden)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer.Replace(text)
}

func (s *secrets) scrubAll(texts []string) []string {
	scrubbed := slices.Clone(texts)
	for i, text := range texts {
		scrubbed[i] = s.scrub(text)
	}
	return scrubbed
}

func (s *secrets) scrubFailure(failure *report.Failure) *report.Failure {
	failure.Message, failure.Stderr, failure.Hint = s.scrub(failure.Message), s.scrub(failure.Stderr), s.scrub(failure.Hint)
	return failure
}

func (s *secrets) scrubObject(object report.Object) report.Object {
	object.Actions = s.scrubAll(object.Actions)
	for i, d := range object.Differences {
		object.Differences[i] = record.Difference{Property: d.Property, Old: s.scrubAll(d.Old), New: s.scrubAll(d.New)}
	}
	for _, text := range []*string{&object.Diff, &object.Code, &object.Stdout, &object.Stderr} {
		*text = s.scrub(*text)
	}
	return object
}

// wipe leaves of a sensitive object only what says where it came from.
func (n *node) wipe() error {
	entries, err := os.ReadDir(string(n.dir))
	if err != nil {
		return err
	}
	kept := []string{"parameter", "meta", "source", "require", "parents", "children", "autorequire", "typeorder", "state"}
	for _, entry := range entries {
		if !slices.Contains(kept, entry.Name()) {
			err = firstError(err, os.RemoveAll(n.dir.Path(entry.Name())))
		}
	}
	for name := range n.Parameters {
		if n.view.Sensitive || n.Schema.Sensitive(name) {
			err = firstError(err, n.dir.Write("parameter/"+name, []byte(hidden+"\n")))
		}
	}
	return err
}

// scrubFile is for files in which other objects may have repeated a secret.
func (s *secrets) scrubFile(dir cconfig.Dir, file string) error {
	if len(s.values) == 0 {
		return nil
	}
	content, err := os.ReadFile(dir.Path(file))
	if scrubbed := s.scrub(string(content)); err == nil && scrubbed != string(content) {
		return dir.Write(file, []byte(scrubbed))
	}
	return nil
}
