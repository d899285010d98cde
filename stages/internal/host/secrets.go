package host

import (
	"io"
	"os"
	"slices"
	"sync"

	"cdist/cconfig"
	"cdist/internal/mask"
	"cdist/internal/plan"
	"cdist/internal/value"
	"cdist/types"
)

const (
	// Hidden stands in for a secret.
	Hidden = mask.Hidden
	// LargestSearched bounds the content that is searched for secrets.
	LargestSearched = 16 << 20
)

// Secrets knows what one host's run must neither show nor keep. It is safe for
// concurrent use.
//
// Only the secrets that data has given this host make its objects sensitive, so
// that no host depends on which others run, or when. Text is masked with those of
// all hosts, and with the values of sensitive objects.
type Secrets struct {
	// given holds the secrets from data, and values those of sensitive objects.
	given, values mask.Set

	mutex sync.Mutex
	taken map[value.Value]bool
	// marked holds the objects whose scripts or content have had a secret.
	marked map[cconfig.Name]bool
	// own holds, by object name, what is masked only in that object's output.
	own map[string]*ownText
}

// take follows a lookup for an object, which has drawn on these secrets for its answer.
func (s *Secrets) take(owner cconfig.Name, secrets []value.Value, answer value.Value) {
	s.mutex.Lock()
	if s.taken == nil {
		s.taken = map[value.Value]bool{}
	}
	for _, secret := range secrets {
		if !s.taken[secret] {
			s.taken[secret] = true
			s.given.AddValue(secret)
		}
	}
	s.mutex.Unlock()
	// The answer may be a public member of a map that has secret ones.
	if s.inValue(answer) {
		s.Mark(owner)
	}
}

func (s *Secrets) inValue(v value.Value) bool {
	return s.Holds(v.Text()) || slices.ContainsFunc(v.Items(), s.inValue) ||
		slices.ContainsFunc(v.Pairs(), func(pair value.Pair) bool { return s.Holds(pair.Key) || s.inValue(pair.Value) })
}

// Any reports whether data has given the host a secret.
func (s *Secrets) Any() bool { return !s.given.IsEmpty() }

// Holds reports whether the text contains a secret that data has given the host.
func (s *Secrets) Holds(text string) bool { return s.given.Holds(text) }

// In reports whether a parameter or stdin holds a secret.
func (s *Secrets) In(values cconfig.Values) bool {
	if !s.Any() {
		return false
	}
	for _, texts := range values.Parameters {
		if slices.ContainsFunc(texts, s.Holds) {
			return true
		}
	}
	return s.Holds(searchable(values.Stdin))
}

// searchable gives nothing for content that is too large, or unreadable, which its user reports.
func searchable(content *cconfig.Content) string {
	if content != nil && content.File() != "" {
		if info, err := os.Stat(content.File()); err != nil || info.Size() > LargestSearched {
			return ""
		}
	}
	data, _ := content.Bytes()
	return string(data)
}

// Mark makes an object sensitive, but not what it declares.
func (s *Secrets) Mark(object cconfig.Name) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.marked == nil {
		s.marked = map[cconfig.Name]bool{}
	}
	s.marked[object] = true
}

// Marked reports whether the object's scripts or content have had a secret.
func (s *Secrets) Marked(object cconfig.Name) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.marked[object]
}

// Covers reports whether the object's code, diffs and files must be neither shown
// nor kept. It also sees a secret that was looked up after the object's declaration.
func (s *Secrets) Covers(object *plan.Object) bool {
	return object.HoldsSecret() || s.CoversValues(object)
}

// CoversValues reports whether the same holds for all of its found values.
func (s *Secrets) CoversValues(object *plan.Object) bool {
	return object.Sensitive || s.Marked(object.Name) || s.In(cconfig.Values{Parameters: object.Parameters})
}

// Learn takes the values of Sensitive attributes, and the logins in any URLs.
func (s *Secrets) Learn(object cconfig.Name, kind *types.Type, parameters cconfig.Parameters) {
	for name, texts := range parameters {
		sensitive := plan.Schema{Type: kind}.Sensitive(name)
		for _, text := range texts {
			if s.values.AddLogins(text); sensitive {
				s.values.AddLines(text)
			}
			if sensitive || s.Holds(text) {
				s.learnOwn(object, func(own *ownText) { own.values[text] = true })
			}
		}
	}
}

// LearnAll takes the free text of a call with --sensitive, but not the names
// that say where it goes, which errors must be able to show.
func (s *Secrets) LearnAll(object cconfig.Name, kind *types.Type, given cconfig.Parameters, stdin *cconfig.Content) {
	places := kind.Roles().Places
	for name, texts := range given {
		if a := kind.Attribute(name); a == nil || a.Kind != types.KindString || len(a.Choices) > 0 || slices.Contains(places, name) {
			continue
		}
		for _, text := range texts {
			s.values.AddLines(text)
			s.learnOwn(object, func(own *ownText) { own.values[text] = true })
		}
	}
	s.values.AddLines(searchable(stdin))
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
		s.values.AddLines(string(start))
	}
}

// LearnFinding takes what an explorer of a sensitive object has printed, which may
// be its old secret.
func (s *Secrets) LearnFinding(object *plan.Object, finding []byte) {
	if s.Covers(object) {
		s.learnOwn(object.Name, func(own *ownText) { own.findings = append(own.findings, string(finding)) })
	}
}

func (s *Secrets) learnOwn(object cconfig.Name, learn func(*ownText)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.own == nil {
		s.own = map[string]*ownText{}
	}
	name := object.String()
	if s.own[name] == nil {
		s.own[name] = &ownText{values: map[string]bool{}}
	}
	learn(s.own[name])
}
