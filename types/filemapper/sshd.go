package filemapper

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/shell"
	"cdist/types/filemapper/internal/lines"
)

//go:embed sshd_check.sh
var sshdCheck string

// sshdMapper reads sshd_config(5). A record is a keyword under some Match
// criteria; where lines accumulate, it is one value of the keyword.
type sshdMapper struct{ lineBased }

func openSSHD(b base) (Mapper, error) { return sshdMapper{b.withEditor(newSSHDEditor)}, nil }

// sshdWish is a setting, whose value is empty where all values are to go.
type sshdWish struct {
	sshdSetting
	// match is the criteria as given, and context as compared.
	match, context string
}

func readSSHDWish(wish Wish) (sshdWish, error) {
	p := wish.Parameters
	name, value := cmp.Or(p.Get("option"), wish.ID), lines.Trim(p.Get("value"))
	w := sshdWish{sshdSetting: sshdSetting{name: name, keyword: strings.ToLower(name)}, match: lines.Trim(strings.Join(p["match"], " "))}
	switch {
	case !isSSHDKeyword(name):
		return w, fmt.Errorf("%q is not a keyword of sshd_config; give one as the id or as --option", name)
	case w.keyword == "match":
		return w, errors.New("a Match line is no option; give its criteria as --match to the options below it")
	case !callable(value, w.match):
		return w, errors.New("--value and --match must be one line each")
	case value == "" && !wish.Absent:
		return w, missing("value")
	}
	if w.match != "" {
		header, ok := parseSSHDSetting("Match " + w.match)
		if !ok || header.value != w.match {
			return w, fmt.Errorf("--match %q has an open quote or a comment", w.match)
		}
		w.context = sshdContext(header.words)
	}
	if value != "" {
		var ok bool
		if w.sshdSetting, ok = parseSSHDSetting(name + " " + value); !ok || w.value != value {
			return w, fmt.Errorf("sshd would not read --value %q whole: close its quotes, and quote a word that starts with # or =", value)
		}
	}
	return w, nil
}

func (w sshdWish) key() string { return sshdKey(w.context, w.record()) }

// message is cdist 7's.
func (w sshdWish) message(verb string) string {
	return verb + " " + strings.TrimSuffix(sshdKey(w.match, w.name+" "+w.value), " ")
}

func (sshdMapper) Claim(wish Wish) (Claim, error) {
	w, err := readSSHDWish(wish)
	key, want := w.key(), strconv.Quote(strings.Join(w.words, " "))
	if wish.Absent && w.value != "" && !w.accumulates() {
		// Forbidding one value leaves room for an object that sets another.
		key += " " + want
	}
	return claim(wish, key, "the value "+want), err
}

func (m sshdMapper) Handling(path string) Handling {
	handling := m.handling
	if handling.Validate == "" {
		// Only the staged file's place may read as %s.
		old := strings.ReplaceAll(shell.Join(path, sshdMainFile(path)), "%s", "%''s")
		handling.Validate = "set -- %s " + old + "\n" + shell.Compact(sshdCheck)
	}
	return handling
}

func (e *sshdEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	list := newEntryList()
	for line := range e.All() {
		s := e.settings[line]
		if s == nil || list.keys[s.key()] || s.keyword == "include" {
			continue
		}
		name, p := s.name, cconfig.Parameters{"value": {s.value}}
		if s.kind() != sshdFirstWins {
			name += ":" + strings.TrimPrefix(s.record(), s.keyword+" ")
		}
		if s.block.context != "" {
			name, p["match"] = name+"@"+s.block.match, []string{s.block.match}
		}
		id := entryID(name)
		if id != s.name {
			p["option"] = []string{s.name}
		}
		if isMet(e, id, p) {
			list.add(s.key(), id, p)
		}
		list.keys[s.key()] = true
	}
	return list.entries, nil
}
