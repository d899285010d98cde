package native

import (
	"maps"
	"slices"

	"cdist/cconfig"
	"cdist/types/filemapper"
)

// carryOver lets a record that moves to its home keep the properties that its
// object leaves out, as they would stay in an edit on the spot.
func carryOver(home visit, others []visit) error {
	e := home.edit
	if e.wish.Absent || len(others) == 0 {
		return nil
	}
	// A failed check may only lack a property that is carried over.
	if change, err := home.history.round.draft.check(e); err == nil && change.Action != filemapper.Add {
		return nil
	}
	for _, other := range others {
		found, err := other.properties()
		if err != nil {
			return err
		} else if found == nil {
			continue
		}
		maps.Copy(found, e.wish.Parameters)
		e.wish.Parameters, e.wish.Properties = found, e.format.kind.Properties(found)
		break
	}
	return nil
}

// properties gives those of the visit's record, or nil if its file lacks it.
func (v visit) properties() (cconfig.Parameters, error) {
	e, draft := v.edit, v.history.round.draft
	if change, err := draft.check(e); err != nil || change.Action == filemapper.None {
		return nil, err
	}
	s, err := draft.parsing(e)
	if err != nil {
		return nil, err
	}
	if _, known := s.listed[e.claim.Record]; !known {
		entries, err := s.document.Entries(e.wish.Parameters)
		if err != nil {
			return nil, err
		}
		s.listed = make(map[string]cconfig.Parameters, len(entries))
		for _, entry := range slices.Backward(entries) {
			s.listed[entry.Key] = entry.Properties
		}
	}
	if properties, found := s.listed[e.claim.Record]; found {
		return e.format.kind.Properties(properties), nil
	}
	return nil, nil
}
