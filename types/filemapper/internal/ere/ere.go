// Package ere reads regular expressions as awk does in the C locale: POSIX
// extended syntax on bytes, with awk's escapes and gawk's word operators.
package ere

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Pattern is a compiled expression.
type Pattern struct {
	compiled *regexp.Regexp
	// Literals are texts that every matching line holds.
	Literals []string
}

// Compile translates an expression.
func Compile(expression string) (*Pattern, error) {
	translated, err := translate(expression)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(translated, syntax.Perl)
	if problem := (*syntax.Error)(nil); errors.As(err, &problem) {
		// The error quotes the translation, which the user never wrote.
		return nil, errors.New(problem.Code.String())
	}
	compiled, err := regexp.Compile(translated)
	if err != nil {
		return nil, err
	}
	return &Pattern{compiled: compiled, Literals: literals(tree)}, nil
}

// Match reports whether the pattern matches anywhere in text.
func (p *Pattern) Match(text string) bool {
	for _, literal := range p.Literals {
		if !strings.Contains(text, literal) {
			return false
		}
	}
	return p.compiled.MatchString(widen(text))
}

// Groups gives the number of groups in parentheses.
func (p *Pattern) Groups() int { return p.compiled.NumSubexp() }

// Replace puts a template, in the form of regexp's Expand, in place of every match.
func (p *Pattern) Replace(text, template string) string {
	return narrow([]rune(p.compiled.ReplaceAllString(widen(text), widen(template))))
}

// narrow undoes widen.
func narrow(wide []rune) string {
	text := make([]byte, len(wide))
	for i, r := range wide {
		text[i] = byte(r)
	}
	return string(text)
}

// widen makes each byte one character, since package regexp reads UTF-8.
func widen(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	wide := make([]byte, 0, 2*len(text))
	for i := range len(text) {
		wide = utf8.AppendRune(wide, rune(text[i]))
	}
	return string(wide)
}

func literals(tree *syntax.Regexp) []string {
	var found []string
	switch {
	case tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0:
		found = append(found, narrow(tree.Rune))
	case tree.Op == syntax.OpConcat, tree.Op == syntax.OpPlus:
		for _, part := range tree.Sub {
			found = append(found, literals(part)...)
		}
	}
	return found
}

func literal(b byte) string { return fmt.Sprintf(`\x%02x`, b) }

func translate(rest string) (string, error) {
	var (
		out    string
		groups []int
		// atom is where the last thing that can be repeated starts in out, or -1.
		atom = -1
	)
	for rest != "" {
		start, c := len(out), rest[0]
		if repeat, length := repetition(rest); length > 0 && atom >= 0 {
			// The group keeps a+? from meaning "as few as possible".
			out, rest = out[:atom]+"(?:"+out[atom:]+")"+repeat, rest[length:]
			continue
		}
		rest, atom = rest[1:], start
		switch {
		case c == '(':
			out, groups, atom = out+"(", append(groups, start), -1
		case c == ')' && len(groups) > 0:
			out, atom, groups = out+")", groups[len(groups)-1], groups[:len(groups)-1]
		case c == '|', c == '^':
			out, atom = out+string(c), -1
		case c == '$', c == '.':
			out += string(c)
		case c == '[':
			class, after, err := bracket(rest)
			if err != nil {
				return "", err
			}
			out, rest = out+class, after
		case c == '\\' && rest != "" && strings.IndexByte("sSwWB", rest[0]) >= 0:
			out, rest = out+`\`+rest[:1], rest[1:]
		case c == '\\' && rest != "" && strings.IndexByte("<>y", rest[0]) >= 0:
			out, rest = out+`\b`, rest[1:]
		case c == '\\':
			c, rest = escape(rest)
			out += literal(c)
		default:
			out += literal(c)
		}
	}
	return out, nil
}

// repetition reads *, +, ? or an interval at the start of text.
func repetition(text string) (operator string, length int) {
	if strings.IndexByte("*+?", text[0]) >= 0 {
		return text[:1], 1
	}
	end := strings.IndexByte(text, '}')
	if text[0] != '{' || end < 2 {
		return "", 0
	}
	low, high, _ := strings.Cut(text[1:end], ",")
	if strings.Trim(low+high, "0123456789") != "" {
		return "", 0
	}
	if low == "" {
		return "{0" + text[1:end+1], end + 1
	}
	return text[:end+1], end + 1
}

// escape reads what follows a backslash.
func escape(text string) (c byte, rest string) {
	if text == "" {
		return '\\', ""
	}
	if i := strings.IndexByte("abfnrtv", text[0]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i], text[1:]
	}
	for end := min(len(text), 3); end > 0; end-- {
		digits, base := text[:end], 8
		if text[0] == 'x' {
			digits, base = text[1:end], 16
		}
		if code, err := strconv.ParseUint(digits, base, 8); err == nil {
			return byte(code), text[end:]
		}
	}
	return text[0], text[1:]
}

// bracket reads what follows the [ of a bracket expression.
func bracket(text string) (class, rest string, err error) {
	class = "["
	if after, negated := strings.CutPrefix(text, "^"); negated {
		class, text = "[^", after
	}
	for first := true; text != ""; first = false {
		c := text[0]
		if end := strings.Index(text, ":]"); strings.HasPrefix(text, "[:") && end > 1 {
			class, text = class+text[:end+2], text[end+2:]
			continue
		}
		text = text[1:]
		switch {
		case c == ']' && !first:
			return class + "]", text, nil
		case c == '-' && !first && !strings.HasPrefix(text, "]"):
			class += "-"
		case c == '\\':
			c, text = escape(text)
			class += literal(c)
		default:
			class += literal(c)
		}
	}
	return "", "", errors.New("missing closing ]")
}
