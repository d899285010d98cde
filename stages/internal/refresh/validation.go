package refresh

import (
	"slices"

	"cdist/stages/internal/catalog"
	"cdist/stages/internal/queue"
)

// Validation gives nil unless the object has a check. Else it lists the notifiers that
// have changed between the object's last refresh and this step of its own.
func (l *Ledger) Validation(s *queue.Step, o *catalog.Object) *queue.Validation {
	v := &queue.Validation{Attribute: o.Type.Roles().Validate}
	if o.Parameters.Get(v.Attribute) == "" {
		return nil
	}
	loaded := 0
	for _, earlier := range o.Steps {
		if earlier.Number < s.Number && earlier.Purpose == queue.Refresh {
			loaded = earlier.Number
		}
	}
	causes := map[note]bool{}
	for _, container := range o.Closure(l.catalog.Edges.Containers) {
		causes[note{owes + string(Refresh), container.Name.String()}] = true
	}
	for _, notifier := range l.Notifiers(o) {
		for _, member := range notifier.Closure(l.catalog.Edges.Contents) {
			causes[note{changed, member.Name.String()}] = true
			if slices.ContainsFunc(member.Steps, func(c *queue.Step) bool { return c.Acts() && loaded < c.Number && c.Number < s.Number }) {
				v.Notifiers = append(v.Notifiers, member.Name.String())
			}
		}
	}
	// What an earlier run has changed stays, and so does what that owes.
	done := note{did + string(Refresh), o.Name.String()}
	owedBefore := false
	for _, n := range l.past {
		owedBefore = causes[n] || owedBefore && n != done
	}
	if !owedBefore {
		v.OnPutBack = appendCode(s.Number, []note{done})
	}
	return v
}
