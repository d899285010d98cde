package mask

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// shortestPart is the least length at which a text is found within a word. A
	// shorter one would be found in too much that is no secret.
	shortestPart = 4
	filterBits   = 20
)

// Set finds any of its texts in one pass, whose cost does not grow with their
// number. The zero Set is empty. It is safe for concurrent use.
type Set struct {
	filled atomic.Bool
	mutex  sync.RWMutex
	root   node
	// filter has a bit for the hash of each text's first four bytes, and
	// startsShort the first byte of each shorter text. They spare most positions
	// the walk from root.
	filter      []uint64
	startsShort [256]bool
}

// node belongs to a radix tree, which grows between searches without being rebuilt.
type node struct {
	label string
	ends  bool
	// firsts has the first byte of each child's label.
	firsts   string
	children []*node
}

// span is where a text was found.
type span struct{ start, end int }

// AddLines adds the first lines that are long enough to be told from other text.
func (s *Set) AddLines(text string) {
	const mostLines = 1000
	count := 0
	for line := range linesOf(text) {
		if count++; count > mostLines {
			return
		}
		s.insertLine(line)
	}
}

// AddWhole adds a text whose single lines need not be secrets.
func (s *Set) AddWhole(text string) { s.insert(strings.TrimSpace(text)) }

func (s *Set) insertLine(line string) {
	s.insert(line)
	for _, spelling := range slices.Concat(quotings(line), urlParts(line)) {
		s.insert(spelling)
	}
}

func linesOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= shortestPart && !yield(line) {
				return
			}
		}
	}
}

// IsEmpty takes no lock.
func (s *Set) IsEmpty() bool { return !s.filled.Load() }

// Holds reports whether the text contains one of the set's.
func (s *Set) Holds(text string) bool {
	for range s.matches(text) {
		return true
	}
	return false
}

// Mask replaces the set's texts, and with them the process's secrets and the lines
// of more: replacing one after the other would leave a part of those that overlap.
func (s *Set) Mask(text string, more ...string) string {
	found := slices.AppendSeq(slices.Collect(secrets.matches(text)), s.matches(text))
	if len(more) > 0 && text != "" {
		var others Set
		for _, other := range more {
			others.AddLines(other)
		}
		found = slices.AppendSeq(found, others.matches(text))
	}
	return replace(text, found)
}

// MayGoOn reports whether the text ends within one of the set's texts or of the process's
// secrets, so that it cannot be masked before more has come.
func (s *Set) MayGoOn(text string) bool { return s.endsWithin(text) || secrets.endsWithin(text) }

func (s *Set) endsWithin(text string) bool {
	if s.IsEmpty() {
		return false
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	for start := range len(text) {
		rest := text[start:]
		for n := s.root.child(rest[0]); n != nil; n = n.child(rest[0]) {
			if strings.HasPrefix(n.label, rest) && (len(rest) < len(n.label) || len(n.children) > 0) {
				return true
			} else if len(rest) <= len(n.label) || !strings.HasPrefix(rest, n.label) {
				break
			}
			rest = rest[len(n.label):]
		}
	}
	return false
}

func replace(text string, found []span) string {
	if len(found) == 0 {
		return text
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var masked strings.Builder
	done := 0
	for _, secret := range found {
		if secret.start >= done {
			masked.WriteString(text[done:secret.start])
			masked.WriteString(Hidden)
		}
		done = max(done, secret.end)
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// matches yields the longest match at each position.
func (s *Set) matches(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		if s.IsEmpty() {
			return
		}
		s.mutex.RLock()
		defer s.mutex.RUnlock()
		for start := range len(text) {
			if !s.mayStart(text[start:]) {
				continue
			}
			if end := s.endOfMatch(text, start); end > start && !yield(span{start, end}) {
				return
			}
		}
	}
}

func (s *Set) mayStart(text string) bool {
	if len(text) >= shortestPart {
		if word, bit := filterPlace(text); s.filter[word]&bit != 0 {
			return true
		}
	}
	return s.startsShort[text[0]]
}

func filterPlace(text string) (word uint32, bit uint64) {
	const goldenRatio = 0x9e3779b1
	hash := (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * goldenRatio >> (32 - filterBits)
	return hash / 64, 1 << (hash % 64)
}

// endOfMatch returns start if nothing matches there.
func (s *Set) endOfMatch(text string, start int) int {
	end := start
	for n, at := &s.root, start; at < len(text); {
		if n = n.child(text[at]); n == nil || !strings.HasPrefix(text[at:], n.label) {
			break
		}
		at += len(n.label)
		if n.ends && (at-start >= shortestPart || !isInWord(text, start-1) && !isInWord(text, at)) {
			end = at
		}
	}
	return end
}

func isInWord(text string, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	c := text[at]
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

func (n *node) child(first byte) *node {
	if i := strings.IndexByte(n.firsts, first); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (s *Set) insert(text string) {
	if text == "" {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.filter == nil {
		s.filter = make([]uint64, 1<<filterBits/64)
	}
	if len(text) < shortestPart {
		s.startsShort[text[0]] = true
	} else {
		word, bit := filterPlace(text)
		s.filter[word] |= bit
	}
	s.root.insert(text)
	s.filled.Store(true)
}

func (n *node) insert(text string) {
	for text != "" {
		next := n.child(text[0])
		if next == nil {
			next = &node{label: text}
			n.firsts, n.children = n.firsts+text[:1], append(n.children, next)
		}
		shared := 0
		for shared < min(len(text), len(next.label)) && text[shared] == next.label[shared] {
			shared++
		}
		if shared < len(next.label) {
			rest := *next
			rest.label = next.label[shared:]
			*next = node{label: text[:shared], firsts: rest.label[:1], children: []*node{&rest}}
		}
		n, text = next, text[shared:]
	}
	n.ends = true
}
