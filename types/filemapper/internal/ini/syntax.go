package ini

import (
	"strings"

	"cdist/types/filemapper/internal/lines"
)

// keySetting is a key with its value, as text. INI has no standard, so these
// rules are the common ground of systemd, Git, Samba, PHP, MySQL and Python.
type keySetting struct {
	// The first line is indent + key + separator + first + tail. A key that
	// stands alone has no separator, and the tail holds any comment.
	indent, key, separator, first, tail string
	// more holds the lines that continue the value.
	more []string
}

func isComment(text string) bool {
	text = lines.Trim(text)
	return text != "" && (text[0] == '#' || text[0] == ';')
}

func parseHeader(text string) (name string, ok bool) {
	rest, ok := strings.CutPrefix(lines.Trim(text), "[")
	for end := 0; ok && end < len(rest); end++ {
		if rest[end] == ']' && (end == len(rest)-1 || isComment(rest[end+1:])) {
			return lines.Trim(rest[:end]), true
		}
	}
	return "", false
}

func parseSetting(text string) (s keySetting, ok bool) {
	s.indent = lines.Indent(text)
	text = text[len(s.indent):]
	if text == "" || strings.ContainsAny(text[:1], "#;[") {
		return s, false
	}
	end := len(text)
	for i := range len(text) {
		if text[i] == '=' || text[i] == ':' && (i+1 == len(text) || lines.Indent(text[i+1:]) != "") && !hasEquals(text[i+1:]) {
			end = i
			break
		}
	}
	if end == len(text) {
		s.key, s.tail = cutComment(text)
		return s, isPlainKey(s.key, "-.")
	}
	s.key = strings.TrimRight(text[:end], lines.Blanks)
	start := end + 1 + len(lines.Indent(text[end+1:]))
	s.separator = text[len(s.key):start]
	s.first, s.tail = cutComment(text[start:])
	if s.first == "" && s.tail != "" {
		s.separator, s.tail = text[len(s.key):end+1], text[end+1:]
	}
	return s, s.key != ""
}

// hasEquals spots Samba's "idmap config * : backend = tdb", whose colon is
// part of the key.
func hasEquals(text string) bool {
	word, _, found := strings.Cut(text, " =")
	return found && isPlainKey(lines.Trim(word), " ")
}

func isPlainKey(key, extra string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool { return !lines.IsWordCharacter(r) && !strings.ContainsRune(extra, r) })
}

// cutComment splits off the blanks and the comment after a value. A comment
// sign counts outside quotes and after a blank, but not in a value like #fff.
func cutComment(text string) (value, tail string) {
	end, quoted := len(text), false
	for i := 0; i < end; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted || c != '#' && c != ';':
		case i > 0 && lines.Indent(text[i-1:i]) != "", i == 0 && lines.Indent(text[1:]) != "":
			end = i
		}
	}
	value = strings.TrimRight(text[:end], lines.Blanks)
	return value, text[len(value):]
}

func (s keySetting) line() string { return s.indent + s.key + s.separator + s.first + s.tail }

// value joins a continued value with single spaces.
func (s keySetting) value() string {
	if len(s.more) == 0 {
		return s.first
	}
	var words []string
	for i, text := range append([]string{s.first}, s.more...) {
		if i < len(s.more) {
			text = strings.TrimSuffix(text, `\`)
		}
		if text = lines.Trim(text); text != "" {
			words = append(words, text)
		}
	}
	return strings.Join(words, " ")
}

// has also accepts what looks like a comment as part of the value, because some
// programs know no comments there.
func (s keySetting) has(value string) bool {
	return s.value() == value || len(s.more) == 0 && s.separator != "" && lines.Trim(s.first+s.tail) == value
}

// with gives the setting with another value, on one line.
func (s keySetting) with(value, usualSeparator string) keySetting {
	switch {
	case s.separator == "":
		s.separator = usualSeparator
	case s.first == "":
		s.separator = fullSeparator(s.separator)
	}
	if _, comment := cutComment(value); comment != "" || strings.Count(value, `"`)%2 == 1 || value == "#" || value == ";" {
		s.tail = "" // It would become part of the value.
	}
	if value == "" && !strings.HasPrefix(lines.Trim(s.tail)+" ", "# ") && !strings.HasPrefix(lines.Trim(s.tail)+" ", "; ") {
		s.tail = ""
	}
	s.first, s.more = value, nil
	return s
}

// fullSeparator restores the blank that "key =" lacks for want of a value.
func fullSeparator(separator string) string {
	if separator != "=" && strings.TrimRight(separator, lines.Blanks) == separator {
		return separator + " "
	}
	return separator
}

// continuedBy reports whether the next line that is neither blank nor a comment
// belongs to the value. A backslash or deeper indentation says so, but a line
// that looks like a setting needs a clearer sign: dir=C:\ swallows nothing.
func (s keySetting) continuedBy(text string, afterBlank bool) bool {
	deeper := len(lines.Indent(text)) > len(s.indent)
	_, header := parseHeader(text)
	other, isSetting := parseSetting(text)
	alone := header || isSetting && other.separator != "" && isPlainKey(other.key, "-. []/:*") && !strings.HasPrefix(other.first, "=")
	last := s.first + s.tail
	if len(s.more) > 0 {
		last = s.more[len(s.more)-1]
	}
	switch {
	case s.separator == "":
		return false
	case afterBlank:
		return deeper && !header && len(s.more) > 0
	case strings.HasSuffix(last, `\`) && (deeper || !alone || strings.HasSuffix(last, ` \`) || strings.HasSuffix(last, "\t\\")):
		return true
	}
	return deeper && !header && (!alone || s.first == "" || len(s.more) > 0)
}
