// Package sshd reads sshd_config(5). A record is a keyword under some Match criteria;
// where lines accumulate, it is one value of the keyword.
package sshd

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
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

// keys adds to key those of the keyword's other names.
func (w request) keys() []string {
	return format.Map(w.names(), func(name string) string { return recordKey(w.context, name) })
}

// forbids reports whether an absent wish is about a line.
func (w request) forbids(s *placedSetting) bool {
	return (w.value == "" && s.keyword == w.keyword || slices.ContainsFunc(s.parts(), func(part string) bool { return slices.Contains(w.parts(), part) })) &&
		(w.value == "" || w.kind() == eachWord || slices.Equal(s.words, w.words))
}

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
		if s.record() != s.keyword {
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

// keywordKind says what several lines with one keyword mean to sshd.
type keywordKind int

const (
	firstWins   keywordKind = iota
	firstByName             // the first line with the same first word wins
	everyLine               // the first or the last wins, depending on sshd's version
	eachLine                // every line adds a value
	eachWord                // every word of every line adds a value
)

func kindOf(keyword string) keywordKind {
	switch keyword {
	case "subsystem":
		return firstByName
	case "ipqos", "maxstartups", "persourcemaxstartups", "persourcenetblocksize", "rekeylimit", "streamlocalbindmask":
		return everyLine
	case "hostcertificate", "hostkey", "listenaddress", "port":
		return eachLine
	case "acceptenv", "allowgroups", "allowusers", "denygroups", "denyusers", "include":
		return eachWord
	}
	return firstWins
}

// isGlobal tells the keywords that no criteria can limit. Under "Match all" they
// count as if that line were not there.
func isGlobal(keyword string) bool {
	return strings.Contains(" addressfamily ciphers compression debianbanner fingerprinthash gssapicleanupcredentials gssapikexalgorithms"+
		" gssapikeyexchange gssapistorecredentialsonrekey gssapistrictacceptorcheck hostcertificate hostkey hostkeyagent hostkeyalgorithms"+
		" ignoreuserknownhosts include keepalive kerberosgetafstoken kerberosorlocalpasswd kerberosticketcleanup kexalgorithms listenaddress"+
		" logingracetime macs maxstartups modulifile permituserenvironment persourcemaxstartups persourcenetblocksize persourcepenalties"+
		" persourcepenaltyexemptlist pidfile port printlastlog printmotd securitykeyprovider strictmodes subsystem syslogfacility"+
		" tcpkeepalive usedns usepam versionaddendum xauthlocation ", " "+keyword+" ")
}

// names gives a setting's record, and the other names of a renamed keyword. Some were
// separate options in older versions, so one cannot stand in for the other.
func (s keywordSetting) names() []string {
	for _, names := range [][]string{
		{"challengeresponseauthentication", "kbdinteractiveauthentication", "skeyauthentication"},
		{"dsaauthentication", "pubkeyauthentication"},
		{"hostbasedacceptedkeytypes", "hostbasedacceptedalgorithms"},
		{"keepalive", "tcpkeepalive"},
		{"pubkeyacceptedkeytypes", "pubkeyacceptedalgorithms"},
	} {
		if slices.Contains(names, s.keyword) {
			return names
		}
	}
	return []string{s.record()}
}

// keywordSetting is a line of sshd_config(5): head, value and tail.
type keywordSetting struct {
	// name is the keyword as it is spelt, and keyword is in lower case.
	name, keyword     string
	head, value, tail string
	// words are the value's words as they are compared, and sources as they
	// are written, each with the blanks before it.
	words, sources []string
}

func isKeyword(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r == '_' || !lines.IsWordCharacter(r) })
}

// parseSetting fails for comments, and for what sshd would refuse as a line.
func parseSetting(text string) (s keywordSetting, ok bool) {
	rest := strings.TrimLeft(text, lines.Blanks)
	end := strings.IndexAny(rest, lines.Blanks+"=")
	name := strings.Trim(rest[:max(end, 0)], `"`)
	if !isKeyword(name) {
		return s, false
	}
	s.name, s.keyword = name, strings.ToLower(name)
	rest = strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(rest[end:], lines.Blanks), "="), lines.Blanks)
	s.head = text[:len(text)-len(rest)]
	switch s.keyword {
	case "forcecommand", "authorizedkeyscommand", "authorizedprincipalscommand", "versionaddendum":
		// These take the rest of the line as it is, # and quotes included.
		s.value = strings.TrimRight(rest, lines.Blanks)
		s.words = []string{s.value}
	default:
		if s.words, s.sources, ok = splitWords(rest); !ok {
			return s, false
		}
		s.value = strings.Join(s.sources, "")
	}
	s.tail = rest[len(s.value):]
	if len(s.words) == 1 && kindOf(s.keyword) == firstWins {
		switch word := strings.ToLower(s.words[0]); word {
		case "yes", "no", "prohibit-password":
			s.words[0] = word
		case "without-password":
			s.words[0] = "prohibit-password"
		}
	}
	return s, s.value != ""
}

// splitWords reads words up to a comment. It fails on an open quote.
func splitWords(text string) (words, sources []string, ok bool) {
	for {
		i := len(lines.Indent(text))
		if i == len(text) || text[i] == '#' {
			return words, sources, true
		}
		var word strings.Builder
		var quote byte
		for ; i < len(text) && (quote != 0 || text[i] != ' ' && text[i] != '\t'); i++ {
			switch c := text[i]; {
			case c == '\\' && i+1 < len(text) && (strings.IndexByte(`\'"`, text[i+1]) >= 0 || quote == 0 && text[i+1] == ' '):
				i++
				word.WriteByte(text[i])
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case quote != 0 && c == quote:
				quote = 0
			default:
				word.WriteByte(c)
			}
		}
		if quote != 0 {
			return nil, nil, false
		}
		words, sources, text = append(words, word.String()), append(sources, text[:i]), text[i:]
	}
}

func (s keywordSetting) kind() keywordKind { return kindOf(s.keyword) }

// accumulates reports whether further lines add to this one.
func (s keywordSetting) accumulates() bool { return s.kind() == eachLine || s.kind() == eachWord }

// record names what the line sets, within its block.
func (s keywordSetting) record() string {
	switch {
	case len(s.words) == 0 || s.kind() == firstWins || s.kind() == everyLine:
		return s.keyword
	case s.kind() == firstByName:
		return s.keyword + " " + s.words[0]
	}
	return s.keyword + " " + strings.Join(s.words, " ")
}

// parts are the names under which the line is looked up.
func (s keywordSetting) parts() []string {
	if s.kind() != eachWord || len(s.words) == 0 {
		return []string{s.record()}
	}
	return format.Map(s.words, func(word string) string { return s.keyword + " " + word })
}

func recordKey(context, name string) string {
	if context == "" {
		return name
	}
	return "[" + strings.ReplaceAll(context, criteriaSeparator, " ") + "] " + name
}
