package provider

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/textfile"
	"cdist/types"
)

// rules is a type's file "rules". It states what would otherwise take a script,
// and so a process for each object on every run. Fields hold parameters' names,
// but for states, which holds values of --state.
type rules struct {
	needs, after []edge
	knownAs      []string
	selects      []string
	everyRun     []string
	glob         []string
	states       []string
	members      string
	delegate     string
}

// edge leads to the objects of a type that a parameter's values name.
type edge struct{ typeName, parameter string }

// identityWord stands for the object's identity where an edge takes a parameter.
const identityWord = "id"

func (d *driver) rulesOf(kind *types.Type) (*rules, error) {
	if known := d.rules[kind]; known != nil {
		return known, nil
	}
	read, err := readRules(kind)
	d.rules[kind] = read
	return read, err
}

// CheckRules reads a type's rules as a run does, and gives the types that they name.
func CheckRules(kind *types.Type) (named []string, err error) {
	r, err := readRules(kind)
	if err != nil {
		return nil, err
	}
	for _, e := range slices.Concat(r.needs, r.after) {
		named = append(named, e.typeName)
	}
	return named, nil
}

func readRules(kind *types.Type) (*rules, error) {
	path := filepath.Join(kind.Dir, "rules")
	content, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseRules(kind, path, string(content))
}

func parseRules(kind *types.Type, path, content string) (*rules, error) {
	if strings.ContainsRune(content, 0) {
		return nil, fmt.Errorf("%s:1: the file holds NUL bytes, so it is not text; save it as UTF-8", path)
	}
	r := &rules{}
	for _, rule := range types.SplitRules(content) {
		if err := r.add(kind, rule.Name, rule.Words); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, rule.Line, err)
		}
	}
	return r, nil
}

func (r *rules) add(kind *types.Type, rule string, names []string) error {
	lists := map[string]*[]string{"known-as": &r.knownAs, "selects": &r.selects, "every-run": &r.everyRun, "glob": &r.glob}
	switch rule {
	case "needs", "after":
		return r.addEdges(kind, rule, names)
	case "known-as", "selects", "every-run", "glob":
		*lists[rule] = append(*lists[rule], names...)
	case "states":
		return r.addStates(kind, names)
	case "members":
		if len(names) != 1 || r.members != "" || kind.Attribute(names[0]) != nil && !kind.Attribute(names[0]).Multiple {
			return errors.New(`members takes one parameter, which must have "Multiple: yes"`)
		}
		r.members = names[0]
	case "delegate":
		if len(names) != 1 || r.delegate != "" || len(kind.Manifest) == 0 {
			return errors.New("delegate takes one parameter, and the type must have a manifest")
		}
		r.delegate = names[0]
	default:
		if slices.Contains(types.CommonRules(), rule) {
			return nil // They are read with the type.
		}
		return fmt.Errorf("unknown rule %q; use needs, after, known-as, selects, members, glob, every-run, states, delegate, exclusive, claims or suffix", rule)
	}
	return checkParameters(kind, rule, names)
}

func (r *rules) addEdges(kind *types.Type, rule string, words []string) error {
	if len(words) < 2 || !strings.HasPrefix(words[0], "__") {
		return fmt.Errorf(`%s takes a type and a parameter, as in "%[1]s __group gid"`, rule)
	}
	edges := &r.needs
	if rule == "after" {
		edges = &r.after
	}
	for _, name := range words[1:] {
		if name != identityWord {
			if err := checkParameters(kind, rule, []string{name}); err != nil {
				return err
			}
		}
		*edges = append(*edges, edge{words[0], name})
	}
	return nil
}

// addStates takes only words that can end the name of a variable.
func (r *rules) addStates(kind *types.Type, states []string) error {
	notAWord := func(state string) bool { return strings.Trim(state, "abcdefghijklmnopqrstuvwxyz") != "" }
	if len(states) == 0 || slices.ContainsFunc(states, notAWord) {
		return errors.New(`states takes values of --state in lower-case letters, as in "states latest"`)
	}
	r.states = append(r.states, states...)
	return checkParameters(kind, "states", []string{"state"})
}

func checkParameters(kind *types.Type, rule string, names []string) error {
	if len(names) == 0 {
		return fmt.Errorf("%s takes the name of a parameter", rule)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return kind.Attribute(name) == nil }); i >= 0 {
		return fmt.Errorf("%s has no parameter %q", kind.Name, names[i])
	}
	return nil
}
