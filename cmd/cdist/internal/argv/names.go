package argv

import (
	"fmt"
	"slices"
	"strings"

	"cdist/internal/suggest"
)

// findLong resolves a name or an abbreviation of one.
func (s Syntax) findLong(name string) (Flag, error) {
	var matches, seniors []Flag
	for _, flag := range s.Flags {
		if flag.Long == name {
			return flag, nil
		}
		if name != "" && strings.HasPrefix(flag.Long, name) {
			matches = append(matches, flag)
			if flag.Senior {
				seniors = append(seniors, flag)
			}
		}
	}
	switch {
	case len(seniors) == 1:
		return seniors[0], nil
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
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
