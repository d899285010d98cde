package sshd

import (
	"slices"
	"strings"

	"cdist/internal/glob"
	"cdist/types/filemapper/internal/format"
)

// A context is the criteria of a Match line in a form that compares equal whatever
// their order and case: each is a name, a blank and a list of patterns, and they are
// sorted and joined by criteriaSeparator. It is empty for "all".
const criteriaSeparator = "\t"

func contextOf(words []string) string {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "=" })
	var criteria []string
	for i := 0; i < len(words); i++ {
		name, pattern, _ := strings.Cut(words[i], "=")
		name = strings.ToLower(name)
		if name == "all" {
			continue
		}
		if pattern == "" && name != "invalid-user" && i+1 < len(words) {
			i++
			pattern = words[i]
		}
		if name == "host" {
			pattern = strings.ToLower(pattern)
		}
		criteria = append(criteria, name+" "+pattern)
	}
	return joinContexts(criteria...)
}

func criteriaOf(context string) []string {
	return strings.FieldsFunc(context, func(r rune) bool { return string(r) == criteriaSeparator })
}

func joinContexts(contexts ...string) string {
	criteria := criteriaOf(strings.Join(contexts, criteriaSeparator))
	slices.Sort(criteria)
	return strings.Join(slices.Compact(criteria), criteriaSeparator)
}

// isBroad tells the contexts that may cover another without being one of its criteria.
func isBroad(context string) bool { return strings.ContainsAny(context, "*?,"+criteriaSeparator) }

// coverKeys gives the keys under which a broad context is indexed: any context that it
// covers has a criterion that starts with one. It gives "" if wildcards leave that open.
func coverKeys(broad string) []string {
	for _, criterion := range slices.Backward(criteriaOf(broad)) {
		if name, patterns, found := strings.Cut(criterion, " "); found && !strings.ContainsAny(patterns, "*?") {
			return format.Map(strings.Split(patterns, ","), func(pattern string) string { return name + " " + pattern })
		}
	}
	return []string{""}
}

// covers reports whether the text alone shows that every connection which meets
// narrow also meets broad. It knows nothing of groups and networks.
func covers(broad, narrow string) bool {
	return !slices.ContainsFunc(criteriaOf(broad), func(criterion string) bool {
		name, patterns, _ := strings.Cut(criterion, " ")
		return patterns != "*" && !slices.ContainsFunc(criteriaOf(narrow), func(other string) bool {
			values, sameName := strings.CutPrefix(other, name+" ")
			return other == criterion || sameName && matchesAll(patterns, values)
		})
	})
}

func matchesAll(patterns, values string) bool {
	return !strings.ContainsAny(patterns+values, "![") && !strings.Contains(values, "*") && !slices.ContainsFunc(strings.Split(values, ","), func(value string) bool {
		return !slices.ContainsFunc(strings.Split(patterns, ","), func(pattern string) bool {
			return pattern == value || strings.ContainsAny(pattern, "*?") && glob.Match(pattern, value)
		})
	})
}

// contextsCovering gives the contexts whose lines apply wherever those of the given one do.
func (e *editor) contextsCovering(context string) []string {
	contexts := append(criteriaOf(context), "", context)
	candidates := e.broad[""]
	for _, criterion := range criteriaOf(context) {
		first, _, _ := strings.Cut(criterion, ",")
		candidates = slices.Concat(candidates, e.broad[first])
	}
	contexts = append(contexts, format.Filter(candidates, func(broad string) bool { return covers(broad, context) })...)
	return slices.Compact(slices.Sorted(slices.Values(contexts)))
}
