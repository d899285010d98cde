package functions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// dispatch returns the most specific of the variants that take the arguments.
func dispatch(name string, variants []variant, args []string) (variant, error) {
	var best []variant
	var bestRank []int
	for _, v := range variants {
		rank, fits := v.rank(args)
		switch order := slices.Compare(rank, bestRank); {
		case !fits:
		case best == nil || order < 0:
			best, bestRank = []variant{v}, rank
		case order == 0:
			best = append(best, v)
		}
	}
	switch len(best) {
	case 0:
		return variant{}, fmt.Errorf("no signature of %s takes the arguments %s; it has:%s", name, describe(args), list(name, variants))
	case 1:
		return best[0], nil
	}
	return variant{}, fmt.Errorf("several variants of %s take the arguments %s equally well; give them different signatures:%s", name, describe(args), list(name, best))
}

// rank orders the signatures that fit a call: by the type that each argument
// meets, from the left, and then by how little else the signature would take.
func (s signature) rank(args []string) (rank []int, fits bool) {
	last := s[len(s)-1]
	tooFew := len(args) < len(s) && s[len(args)].arity == required
	if tooFew || len(args) > len(s) && last.arity < repeated {
		return nil, false
	}
	var arities []int
	for i, arg := range args {
		p := s[min(i, len(s)-1)]
		if !p.kind.takes(arg) {
			return nil, false
		}
		rank, arities = append(rank, int(p.kind)), append(arities, int(p.arity))
	}
	return slices.Concat(rank, arities, []int{int(last.arity), len(s)}), true
}

// describe gives the arguments' types rather than their values, which may be secret.
func describe(args []string) string {
	names := make([]string, len(args))
	for i, arg := range args {
		k := boolean
		for !k.takes(arg) {
			k++
		}
		names[i] = kindNames()[k]
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func list(name string, variants []variant) string {
	var lines strings.Builder
	for _, v := range variants {
		fmt.Fprintf(&lines, "\n  %s%s  %s", name, v.signature, cmp.Or(v.path, "built in"))
	}
	return lines.String()
}
