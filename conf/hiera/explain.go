package hiera

import (
	"fmt"

	"cdist/internal/value"
)

// explaining is true where the key that the user asked for is about to be resolved.
func (r *resolver) explaining() bool { return r.explain != nil && len(r.chain) == 0 }

// note adds a line to the explanation. Keys that interpolation asks for get no account of their own.
func (r *resolver) note(format string, args ...any) {
	if r.explain != nil && len(r.chain) <= 1 {
		fmt.Fprintf(r.explain, format+"\n", args...)
	}
}

// noteLevel names the layer and level of s, where they differ from the source before.
func (r *resolver) noteLevel(before []*source, s *source) {
	if r.explain == nil {
		return
	}
	last := &level{}
	if len(before) > 0 {
		last = before[len(before)-1].level
	}
	if c := s.level.config; c != last.config {
		r.note("  %s layer, %s", c.layer, c.file)
	}
	if s.level != last {
		r.note("    level %q", s.level.name)
	}
}

func (r *resolver) noteOutcome(s *source, v value.Value, found bool) {
	switch {
	case r.explain == nil:
	case s.absent:
		r.note("      %s: no such file", s)
	case found:
		r.note("      %s: found %s", v.Position(), v.JSON())
	default:
		r.note("      %s: no such key", s)
	}
}
