package native

import (
	"maps"
	"path"
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/types/filemapper"
)

// removal is the edit that takes a listed record out of the visit's file.
func (v visit) removal(filter cconfig.Parameters, listing plan.Listing) *edit {
	kind, parameters := v.edit.format.kind, maps.Clone(filter)
	maps.Copy(parameters, listing.Parameters)
	plan.MakeAbsent(parameters)
	wish := filemapper.Wish{ID: kind.Identity(listing.ID, parameters), Absent: true, Parameters: parameters}
	return &edit{format: v.edit.format, file: v.edit.file, wish: wish}
}

// markNeeded finds the records that no object claims but one relies on, such as
// a line that is another type's record, or a block around a declared one.
func (v visit) markNeeded(listings []*plan.Listing, filter cconfig.Parameters, declared []*edit) error {
	declared = slices.DeleteFunc(slices.Clone(declared), func(e *edit) bool { return e.wish.Absent || e.original().retracted })
	if len(listings) == 0 || len(declared) == 0 {
		return nil
	}
	draft := v.history.round.draft
	if err := draft.flush(); err != nil {
		return err
	}
	met := metBy(draft.content, declared)
	listings = v.markOwned(listings, filter, met)
	// Halving costs one trial if nothing else is needed, and few for each record that is.
	var try func(content []byte, listings []*plan.Listing) []byte
	try = func(content []byte, listings []*plan.Listing) []byte {
		rest, err := v.without(content, filter, listings)
		switch {
		case err != nil:
			// The removal itself will fail, and say why.
			return content
		case len(metBy(rest, met)) == len(met):
			return rest
		case len(listings) == 0:
			return content
		case len(listings) == 1:
			listings[0].Needed = true
			return content
		}
		return try(try(content, listings[:len(listings)/2]), listings[len(listings)/2:])
	}
	try(draft.content, listings)
	return nil
}

// markOwned marks the records that would go with those of the edits, and gives
// the others. It only saves trials, so on an error it marks nothing.
func (v visit) markOwned(listings []*plan.Listing, filter cconfig.Parameters, edits []*edit) []*plan.Listing {
	trial := newDraft(v.history.round.draft.content, nil)
	for _, e := range edits {
		if trial.apply(e.on(e.file, false)) != nil {
			return listings
		}
	}
	if trial.flush() != nil {
		return listings
	}
	s, err := trial.parsing(v.edit)
	if err != nil {
		return listings
	}
	entries, err := s.document.Entries(filter)
	if err != nil {
		return listings
	}
	left := map[string]bool{}
	for _, entry := range entries {
		left[recordClaim(v.edit.format, entry.Key, path.Clean(v.edit.file))] = true
	}
	for _, listing := range listings {
		listing.Needed = !left[listing.Key]
	}
	return slices.DeleteFunc(listings, func(listing *plan.Listing) bool { return listing.Needed })
}

func (v visit) without(content []byte, filter cconfig.Parameters, listings []*plan.Listing) ([]byte, error) {
	mapper := v.edit.format.mapper
	document, err := mapper.ParseFile(v.edit.file, content)
	for _, listing := range listings {
		if err == nil {
			_, err = document.Apply(v.removal(filter, *listing).wish)
		}
	}
	if err != nil {
		return nil, err
	}
	return mapper.FormatFile(document)
}

// metBy gives those of the edits that would not change the content.
func metBy(content []byte, edits []*edit) []*edit {
	trial := newDraft(content, edits)
	return slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool {
		change, err := trial.check(e)
		return err != nil || change.Action != filemapper.None
	})
}
