package provider

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/internal/report"
	"cdist/remote"
)

func (q *question) take() {
	conditions := q.conditions("")
	if failed, err := strconv.Atoi(strings.TrimSpace(string(q.tests.Stdout))); err == nil && failed >= 0 && failed < len(conditions) {
		q.unsuitable = conditions[failed].failure
	}
	if len(cmp.Or(q.whole, q.some).Stdout) == 0 {
		return
	}
	q.asked = maps.Clone(q.wanted)
	if q.listErr != nil {
		return
	}
	all, allErr := q.parse(q.whole)
	some, someErr := q.parse(q.some)
	q.listErr = cmp.Or(allErr, someErr)
	q.index(all, some)
}

// transcript is that of a listing which has run.
func (q *question) transcript() plan.Transcript {
	run := plan.Transcript{Types: q.kinds, Name: "provider/" + q.Name + "/instances"}
	for _, listing := range []*remote.Reply{q.whole, q.some} {
		if listing != nil {
			run.Stdout = append(run.Stdout, bytes.TrimPrefix(listing.Stdout, []byte("\n"))...)
			run.Stderr = append(run.Stderr, listing.Stderr...)
		}
	}
	return run
}

func (q *question) parse(listing *remote.Reply) ([]record.Record, error) {
	if listing == nil {
		return nil, nil
	}
	if listing.Status != 0 {
		return nil, &report.Failure{
			Position: q.script, Message: fmt.Sprintf("the script exited with status %d", listing.Status), Stderr: string(listing.Stderr),
		}
	}
	return record.Parse(q.script, bytes.TrimPrefix(listing.Stdout, []byte("\n")))
}

// index files the records under their ids and aliases. An identity that was
// asked for by name gets the answer to that question, which may know more.
func (s *state) index(all, some []record.Record) {
	s.all, s.records, s.aliases = nil, map[string][]record.Record{}, map[string][]string{}
	listed := map[string]bool{}
	for _, found := range all {
		if !listed[found.ID] {
			s.all, listed[found.ID] = append(s.all, found), true
		}
		s.file(found, func(identity string) bool { return !s.selective || !s.asked[identity] })
	}
	for _, found := range some {
		s.file(found, func(identity string) bool { return s.asked[identity] })
	}
}

func (s *state) file(found record.Record, answers func(identity string) bool) {
	if known := s.records[found.ID]; answers(found.ID) {
		namesakes := slices.IndexFunc(known, func(other record.Record) bool { return other.ID != found.ID })
		if namesakes < 0 {
			namesakes = len(known)
		}
		s.records[found.ID] = slices.Insert(known, namesakes, found)
	}
	for _, alias := range found.Properties[aliasField] {
		s.aliases[found.ID] = append(s.aliases[found.ID], alias)
		if alias != found.ID && answers(alias) {
			s.records[alias] = append(s.records[alias], found)
		}
	}
}
