// Package sshd reads sshd_config(5). A record is a keyword under some Match criteria;
// where lines accumulate, it is one value of the keyword.
package sshd

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/shell"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

//go:embed check.sh
var checkScript string

type mapper struct{ format.LineBased }

func Open(b format.Base) (format.Mapper, error) { return mapper{b.WithEditor(newEditor)}, nil }

// request is a setting, whose value is empty where all values are to go.
type request struct {
	keywordSetting
	// match is the criteria as given, and context as compared.
	match, context string
}

func readWish(wish format.Wish) (request, error) {
	p := wish.Parameters
	name, value := cmp.Or(p.Get("option"), wish.ID), lines.Trim(p.Get("value"))
	w := request{keywordSetting: keywordSetting{name: name, keyword: strings.ToLower(name)}, match: lines.Trim(strings.Join(p["match"], " "))}
	switch {
	case !isKeyword(name):
		return w, fmt.Errorf("%q is not a keyword of sshd_config; give one as the id or as --option", name)
	case w.keyword == "match":
		return w, errors.New("a Match line is no option; give its criteria as --match to the options below it")
	case !format.Callable(value, w.match):
		return w, errors.New("--value and --match must be one line each")
	case value == "" && !wish.Absent:
		return w, format.Missing("value")
	}
	if w.match != "" {
		header, ok := parseSetting("Match " + w.match)
		if !ok || header.value != w.match {
			return w, fmt.Errorf("--match %q has an open quote or a comment", w.match)
		}
		w.context = contextOf(header.words)
	}
	if value != "" {
		var ok bool
		if w.keywordSetting, ok = parseSetting(name + " " + value); !ok || w.value != value {
			return w, fmt.Errorf("sshd would not read --value %q whole: close its quotes, and quote a word that starts with # or =", value)
		}
	}
	return w, nil
}

func (w request) key() string { return recordKey(w.context, w.record()) }

// message is cdist 7's.
func (w request) message(verb string) string {
	return verb + " " + strings.TrimSuffix(recordKey(w.match, w.name+" "+w.value), " ")
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readWish(wish)
	key, want = w.key(), strconv.Quote(strings.Join(w.words, " "))
	if wish.Absent && w.value != "" && !w.accumulates() {
		// Forbidding one value leaves room for an object that sets another.
		key += " " + want
	}
	return key, "the value " + want, err
}

func (m mapper) Handling(path string) format.Handling {
	handling := m.Base.Handling(path)
	if handling.Validate == "" {
		// Only the staged file's place may read as %s.
		old := strings.ReplaceAll(shell.Join(path, mainFile(path)), "%s", "%''s")
		handling.Validate = "set -- %s " + old + "\n" + shell.Compact(checkScript)
	}
	return handling
}

func (e *editor) Entries(cconfig.Parameters) []format.Entry {
	list := format.NewEntryList()
	for line := range e.All() {
		s := e.settings[line]
		if s == nil || list.Keys[s.key()] || s.keyword == "include" {
			continue
		}
		name, p := s.name, cconfig.Parameters{"value": {s.value}}
		if s.kind() != firstWins {
			name += ":" + strings.TrimPrefix(s.record(), s.keyword+" ")
		}
		if s.block.context != "" {
			name, p["match"] = name+"@"+s.block.match, []string{s.block.match}
		}
		id := format.EntryID(name)
		if id != s.name {
			p["option"] = []string{s.name}
		}
		if format.IsMet(e, id, p) {
			list.Add(s.key(), id, p)
		}
		list.Keys[s.key()] = true
	}
	return list.Entries
}
