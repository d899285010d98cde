package refresh

import (
	"slices"

	"cdist/internal/journal"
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
			for _, change := range member.Steps {
				if !change.Acts() || change.Number <= loaded || change.Number >= s.Number {
					continue
				}
				// The journal knows a step of many objects only by the first of them.
				if len(change.Owners) > journal.MostNamed {
					v.Notifiers = append(v.Notifiers, change.Owners[0].Name.String())
				} else {
					v.Notifiers = append(v.Notifiers, member.Name.String())
				}
			}
		}
	}
	v.Notifiers = slices.Compact(v.Notifiers)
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
