package cconfig

import "time"

// defaultRetryDelay is the pause between tries without --retry-delay.
const defaultRetryDelay = 5 * time.Second

// Retries says how often the object's failed code runs again, and after what pause.
// Each comes from the object, or else from the nearest declarer that gives it. Among
// the declarations of one object the highest counts.
func (o *Object) Retries() (count int, delay time.Duration) {
	count = nearest(o, func(m *Meta) *int { return m.Retries }, 0)
	if count == 0 {
		return 0, 0
	}
	return count, nearest(o, func(m *Meta) *time.Duration { return m.RetryDelay }, defaultRetryDelay)
}

func nearest[T int | time.Duration](o *Object, field func(*Meta) *T, fallback T) T {
	for _, member := range o.Lineage() {
		var highest *T
		for _, d := range member.standing() {
			if given := field(&d.Meta); given != nil && (highest == nil || *given > *highest) {
				highest = given
			}
		}
		if highest != nil {
			return *highest
		}
	}
	return fallback
}
