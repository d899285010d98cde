// Package argv reads a command line as people type it, and spells it in the one
// way that urfave/cli reads rightly: long flags first, then "--", then the rest.
//
// A word that looks like a flag is never taken for an argument or for another
// flag's value, so that a misplaced -n cannot turn into a real run.
package argv

import (
	"fmt"
	"slices"
	"strings"

	"cdist/internal/suggest"
)

// Flag declares one flag.
type Flag struct {
	Long string
	// Short is one character, or empty.
	Short      string
	TakesValue bool
	// Accepts, if set, makes the value optional: the next word is the value only
	// if Accepts says so, and otherwise the value is Bare.
	Accepts func(word string) bool
	Bare    string
	// Seniority decides among the flags that an abbreviation fits, so that a new flag
	// breaks no old one.
	Seniority int
}

// Syntax declares the flags and arguments of a command.
type Syntax struct {
	Flags []Flag
	// Verbatim, if positive, is the count of arguments after which every word
	// is an argument.
	Verbatim int
	// VerbatimPrefix, if an argument starts with it, takes the place of that count:
	// every word after this argument is an argument.
	VerbatimPrefix string
	// KeepsSeparator keeps "--" as an argument.
	KeepsSeparator bool
	// Forwarding keeps unknown flags, and "--", as arguments for another parser.
	// Flags then match by their exact names only.
	Forwarding bool
}

// Given is one use of a flag.
type Given struct {
	Flag  Flag
	Value string
}

// Line is a parsed command line. Flags and arguments each keep their order.
type Line struct {
	Flags     []Given
	Arguments []string
}

// Has reports whether the flag with this long name was given.
func (l Line) Has(long string) bool {
	return slices.ContainsFunc(l.Flags, func(g Given) bool { return g.Flag.Long == long })
}

// Words returns the canonical spelling.
func (l Line) Words() []string {
	var words []string
	for _, given := range l.Flags {
		word := "--" + given.Flag.Long
		if given.Flag.TakesValue {
			word += "=" + given.Value
		}
		words = append(words, word)
	}
	return append(append(words, "--"), l.Arguments...)
}

// Parse reads the words that follow a command's name. On an error, the line
// holds what was read before it.
func (s Syntax) Parse(words []string) (Line, error) {
	if s.VerbatimPrefix != "" {
		found := false
		line, err := s.parse(words, func(arguments []string) bool {
			found = len(arguments) > 0 && strings.HasPrefix(arguments[len(arguments)-1], s.VerbatimPrefix)
			return found
		})
		if found {
			return line, err
		}
	}
	return s.parse(words, func(arguments []string) bool { return s.Verbatim > 0 && len(arguments) >= s.Verbatim })
}

// parse looks for flags until the arguments so far are enough.
func (s Syntax) parse(words []string, enough func(arguments []string) bool) (Line, error) {
	p := parser{Syntax: s, rest: words}
	for !enough(p.line.Arguments) && len(p.rest) > 0 {
		word := p.next()
		var err error
		switch {
		case word == "--":
			if s.Forwarding || s.KeepsSeparator {
				p.line.Arguments = append(p.line.Arguments, word)
			}
			return p.finish(), nil
		case word == "-" || !strings.HasPrefix(word, "-") || s.Forwarding && !s.declares(word):
			p.line.Arguments = append(p.line.Arguments, word)
		case strings.HasPrefix(word, "--"):
			err = p.long(word[2:])
		default:
			err = p.shorts(word)
		}
		if err != nil {
			return p.line, err
		}
	}
	return p.finish(), nil
}

type parser struct {
	Syntax
	rest []string
	line Line
}

func (p *parser) next() string {
	word := p.rest[0]
	p.rest = p.rest[1:]
	return word
}

func (p *parser) finish() Line {
	p.line.Arguments = append(p.line.Arguments, p.rest...)
	return p.line
}

func (p *parser) add(flag Flag, value string) {
	p.line.Flags = append(p.line.Flags, Given{flag, value})
}

func (p *parser) long(text string) error {
	name, value, attached := strings.Cut(text, "=")
	flag, err := p.findLong(name)
	switch {
	case err != nil:
		return err
	case attached && !flag.TakesValue:
		return fmt.Errorf("--%s takes no value", flag.Long)
	case attached || !flag.TakesValue:
		p.add(flag, value)
		return nil
	}
	return p.separateValue(flag)
}

// shorts reads a cluster such as -nvv, -j4 or -nj.
func (p *parser) shorts(word string) error {
	// "-check" would otherwise be read as "-c heck", and be a real run.
	if name, _, _ := strings.Cut(word[1:], "="); p.declares("--" + name) {
		return fmt.Errorf("unknown flag %s; did you mean --%s?", word, name)
	}
	for letters := word[1:]; letters != ""; {
		i := slices.IndexFunc(p.Flags, func(flag Flag) bool { return flag.Short == letters[:1] })
		if i < 0 {
			return p.unknownShort(word, letters)
		}
		flag := p.Flags[i]
		letters = letters[1:]
		switch {
		case !flag.TakesValue:
			p.add(flag, "")
		case letters == "":
			return p.separateValue(flag)
		default:
			p.add(flag, strings.TrimPrefix(letters, "="))
			return nil
		}
	}
	return nil
}

func (p *parser) separateValue(flag Flag) error {
	switch {
	case flag.Accepts != nil && (len(p.rest) == 0 || !flag.Accepts(p.rest[0])):
		p.add(flag, flag.Bare)
	case len(p.rest) == 0:
		return fmt.Errorf("--%s needs a value", flag.Long)
	case looksLikeFlag(p.rest[0]):
		return fmt.Errorf("--%[1]s needs a value, but %[2]s follows; if that is the value, write --%[1]s=%[2]s", flag.Long, p.rest[0])
	default:
		p.add(flag, p.next())
	}
	return nil
}

func looksLikeFlag(word string) bool {
	return len(word) > 1 && word[0] == '-' && !strings.Contains(word, " ") && !IsNumber(word[1:])
}

// IsNumber reports whether the word is all decimal digits.
func IsNumber(word string) bool {
	return word != "" && strings.Trim(word, "0123456789") == ""
}

// findLong resolves a name or an abbreviation of one.
func (s Syntax) findLong(name string) (Flag, error) {
	var matches, eldest []Flag
	for _, flag := range s.Flags {
		if flag.Long == name {
			return flag, nil
		} else if name == "" || !strings.HasPrefix(flag.Long, name) {
			continue
		}
		if matches = append(matches, flag); eldest == nil || flag.Seniority > eldest[0].Seniority {
			eldest = []Flag{flag}
		} else if flag.Seniority == eldest[0].Seniority {
			eldest = append(eldest, flag)
		}
	}
	if len(eldest) == 1 {
		return eldest[0], nil
	} else if len(matches) > 1 {
		return Flag{}, fmt.Errorf("--%s is ambiguous: it could be --%s", name, strings.Join(longNames(matches), ", --"))
	}
	if closest, found := suggest.Closest(name, longNames(s.Flags)); found {
		return Flag{}, fmt.Errorf("unknown flag --%s; did you mean --%s?", name, closest)
	}
	return Flag{}, fmt.Errorf("unknown flag --%s", name)
}

// declares reports whether the word is exactly a flag, or a repeated one (-vv).
func (s Syntax) declares(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return slices.ContainsFunc(s.Flags, func(flag Flag) bool {
		return name == "--"+flag.Long || len(name) > 1 && flag.Short != "" && name == "-"+strings.Repeat(flag.Short, len(name)-1)
	})
}

func (s Syntax) unknownShort(word, letters string) error {
	if closest, found := suggest.Closest(word[1:], longNames(s.Flags)); found && len(word) > 3 {
		return fmt.Errorf("unknown flag %s; did you mean --%s?", word, closest)
	}
	if letter := string([]rune(letters)[:1]); word != "-"+letter {
		return fmt.Errorf("unknown flag -%s in %s", letter, word)
	}
	return fmt.Errorf("unknown flag %s", word)
}

func longNames(flags []Flag) []string {
	names := make([]string, len(flags))
	for i, flag := range flags {
		names[i] = flag.Long
	}
	slices.Sort(names)
	return names
}
