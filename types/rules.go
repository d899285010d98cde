package types

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/stat"
	"cdist/internal/textfile"
)

// Rule is one line of a type's file "rules".
type Rule struct {
	Line  int
	Name  string
	Words []string
}

// SplitRules drops comments and empty lines.
func SplitRules(content string) (rules []Rule) {
	for i, line := range strings.Split(textfile.UnixLines(content), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 0 {
			rules = append(rules, Rule{i + 1, strings.ToLower(words[0]), words[1:]})
		}
	}
	return rules
}

// CommonRules names the rules that any type may have; the others are the providers'.
func CommonRules() []string { return []string{"exclusive", "claims", "suffix"} }

type commonRules struct {
	exclusive [][]string
	claims    []claimRule
	suffix    string
}

// claimRule holds for an object that meets all conditions: NAME or NAME=VALUE.
type claimRule struct {
	thing, want string
	conditions  []string
}

// read passes over all other lines, since in a type without providers a
// file of this name may be the author's own.
func (r *commonRules) read(t *Type) error {
	path := filepath.Join(t.Dir, "rules")
	if !exists(path) || stat.IsDir(path) {
		return nil
	}
	content, err := textfile.Read(path)
	for _, rule := range SplitRules(string(content)) {
		if err := r.add(t, rule.Name, rule.Words); err != nil {
			return broken(path, rule.Line, "%v", err)
		}
	}
	return err
}

func (r *commonRules) add(t *Type, name string, words []string) error {
	var parameters []string
	switch name {
	case "exclusive":
		if len(words) == 0 {
			return errors.New("exclusive takes the names of parameters")
		}
		r.exclusive, parameters = append(r.exclusive, words), words
	case "claims":
		if len(words) < 2 {
			return errors.New(`claims takes a thing, what is wanted of it, and conditions, as in "claims start-at-boot enabled state=present"`)
		}
		r.claims = append(r.claims, claimRule{words[0], words[1], words[2:]})
		for _, condition := range words[2:] {
			parameter, _, _ := strings.Cut(condition, "=")
			parameters = append(parameters, parameter)
		}
	case "suffix":
		if len(words) != 1 || r.suffix != "" {
			return errors.New(`a type has one suffix, as in "suffix .service"`)
		}
		r.suffix = words[0]
	}
	if i := slices.IndexFunc(parameters, func(name string) bool { return t.Attribute(name) == nil }); i >= 0 {
		return fmt.Errorf("%s has no parameter %q", t.Name, parameters[i])
	}
	return nil
}

// CheckExclusive refuses two values that exclude each other. Empty ones do not
// count, nor do those of an object that is to be absent.
func (t *Type) CheckExclusive(p cconfig.Parameters) error {
	for _, names := range t.rules.exclusive {
		given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !p.Has(name) || slices.Equal(p[name], []string{""}) })
		if len(given) > 1 && p.Get("state") != "absent" {
			return fmt.Errorf("--%s and --%s contradict each other; give one of them", given[0], given[1])
		}
	}
	return nil
}

// Claims gives what the rules say that an object wants, by the name of the thing.
func (t *Type) Claims(identity string, p cconfig.Parameters) map[string]string {
	unmet := func(condition string) bool {
		name, value, hasValue := strings.Cut(condition, "=")
		return !p.Has(name) || hasValue && !slices.Contains(p[name], value)
	}
	wants := map[string]string{}
	for _, rule := range t.rules.claims {
		if !slices.ContainsFunc(rule.conditions, unmet) {
			wants[rule.thing+" of "+strings.TrimSuffix(identity, t.rules.suffix)] = rule.want
		}
	}
	return wants
}
