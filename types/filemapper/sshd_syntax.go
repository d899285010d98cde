package filemapper

import (
	"slices"
	"strings"

	"cdist/types/filemapper/internal/lines"
)

// sshdKind says what several lines with one keyword mean to sshd.
type sshdKind int

const (
	sshdFirstWins   sshdKind = iota
	sshdFirstByName          // the first line with the same first word wins
	sshdEachLine             // every line adds a value
	sshdEachWord             // every word of every line adds a value
)

func sshdKindOf(keyword string) sshdKind {
	switch keyword {
	case "subsystem":
		return sshdFirstByName
	case "hostcertificate", "hostkey", "listenaddress", "port":
		return sshdEachLine
	case "acceptenv", "allowgroups", "allowusers", "denygroups", "denyusers", "include":
		return sshdEachWord
	}
	return sshdFirstWins
}

// sshdSynonym gives the other name of a renamed keyword. Some were separate
// options in older versions, so one cannot stand in for the other.
func sshdSynonym(keyword string) string {
	for _, pair := range [][2]string{
		{"challengeresponseauthentication", "kbdinteractiveauthentication"},
		{"hostbasedacceptedkeytypes", "hostbasedacceptedalgorithms"},
		{"keepalive", "tcpkeepalive"},
		{"pubkeyacceptedkeytypes", "pubkeyacceptedalgorithms"},
	} {
		if i := slices.Index(pair[:], keyword); i >= 0 {
			return pair[1-i]
		}
	}
	return ""
}

// sshdSetting is a line of sshd_config(5): head, value and tail.
type sshdSetting struct {
	// name is the keyword as it is spelt, and keyword is in lower case.
	name, keyword     string
	head, value, tail string
	// words are the value's words as they are compared, and sources as they
	// are written, each with the blanks before it.
	words, sources []string
}

func isSSHDKeyword(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r == '_' || !lines.IsWordCharacter(r) })
}

// parseSSHDSetting fails for comments, and for what sshd would refuse as a line.
func parseSSHDSetting(text string) (s sshdSetting, ok bool) {
	rest := strings.TrimLeft(text, lines.Blanks)
	end := strings.IndexAny(rest, lines.Blanks+"=")
	if end < 0 || !isSSHDKeyword(rest[:end]) {
		return s, false
	}
	s.name, s.keyword = rest[:end], strings.ToLower(rest[:end])
	rest = strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(rest[end:], lines.Blanks), "="), lines.Blanks)
	s.head = text[:len(text)-len(rest)]
	switch s.keyword {
	case "forcecommand", "authorizedkeyscommand", "authorizedprincipalscommand", "versionaddendum":
		// These take the rest of the line as it is, # and quotes included.
		s.value = strings.TrimRight(rest, lines.Blanks)
		s.words = []string{s.value}
	default:
		if s.words, s.sources, ok = splitSSHDWords(rest); !ok {
			return s, false
		}
		s.value = strings.Join(s.sources, "")
	}
	s.tail = rest[len(s.value):]
	if len(s.words) == 1 && sshdKindOf(s.keyword) == sshdFirstWins {
		switch word := strings.ToLower(s.words[0]); word {
		case "yes", "no", "prohibit-password":
			s.words[0] = word
		case "without-password":
			s.words[0] = "prohibit-password"
		}
	}
	return s, s.value != ""
}

// splitSSHDWords reads words up to a comment. It fails on an open quote.
func splitSSHDWords(text string) (words, sources []string, ok bool) {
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

func (s sshdSetting) kind() sshdKind { return sshdKindOf(s.keyword) }

// accumulates reports whether further lines add to this one.
func (s sshdSetting) accumulates() bool { return s.kind() == sshdEachLine || s.kind() == sshdEachWord }

// record names what the line sets, within its block.
func (s sshdSetting) record() string {
	switch {
	case len(s.words) == 0 || s.kind() == sshdFirstWins:
		return s.keyword
	case s.kind() == sshdFirstByName:
		return s.keyword + " " + s.words[0]
	}
	return s.keyword + " " + strings.Join(s.words, " ")
}

// parts are the names under which the line is looked up.
func (s sshdSetting) parts() []string {
	if s.kind() != sshdEachWord || len(s.words) == 0 {
		return []string{s.record()}
	}
	parts := make([]string, len(s.words))
	for i, word := range s.words {
		parts[i] = s.keyword + " " + word
	}
	return parts
}

// sshdContext gives the criteria of a Match line in a form that compares equal
// whatever their order and case. It is empty for "all".
func sshdContext(words []string) string {
	var criteria []string
	for i := 0; i < len(words); i++ {
		name, pattern, joined := strings.Cut(words[i], "=")
		name = strings.ToLower(name)
		if name == "all" {
			continue
		}
		if !joined && name != "invalid-user" && i+1 < len(words) {
			i++
			pattern = words[i]
		}
		criteria = append(criteria, name+" "+pattern)
	}
	slices.Sort(criteria)
	return strings.Join(criteria, " ")
}

func sshdKey(context, name string) string {
	if context == "" {
		return name
	}
	return "[" + context + "] " + name
}
