package functions

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"cdist/internal/textfile"
	"cdist/internal/value"
)

// arity says how many arguments a parameter takes. The lower is the more specific.
type arity int

const (
	required arity = iota
	optional
	repeated
	// undeclared is the one parameter of a program without headers: it takes all that come.
	undeclared
)

type parameter struct {
	accepts argumentType
	arity   arity
	name    string
}

// signature lists required parameters, then optional ones, then at most one that repeats.
type signature []parameter

func (s signature) String() string {
	words := make([]string, len(s))
	for i, p := range s {
		words[i] = strings.TrimSpace(p.accepts.String() + " " + p.name)
		if p.arity >= repeated {
			words[i] += "..."
		}
		if p.arity != required {
			words[i] = "[" + words[i] + "]"
		}
	}
	return "(" + strings.Join(words, ", ") + ")"
}

// maxHeader bounds the part of a program that is searched for headers.
const maxHeader = 64 << 10

func readSignature(path string) (signature, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, maxHeader))
	if err != nil {
		return nil, err
	}
	return parseSignature(path, string(textfile.Decode(head)))
}

// parseSignature reads the headers in the comments before a program's first line of code.
func parseSignature(path, program string) (signature, error) {
	var s signature
	for i, line := range strings.Split(program, "\n") {
		line = strings.TrimSpace(line)
		comment := strings.TrimLeft(line, "#/")
		if line != "" && comment == line {
			break
		}
		keyword, declaration, isHeader := strings.Cut(comment, ":")
		a := slices.Index([]string{"param", "optional", "repeated"}, strings.ToLower(strings.TrimSpace(keyword)))
		if !isHeader || a < 0 {
			continue
		}
		at := value.Position{File: path, Line: i + 1}
		accepts, rest, err := parseType(declaration)
		if err != nil {
			return nil, at.Errorf("%v", err)
		}
		if len(s) > 0 && (s[len(s)-1].arity > arity(a) || s[len(s)-1].arity == repeated) {
			return nil, at.Errorf("headers must come in the order param, optional, repeated, with one repeated at most")
		}
		s = append(s, parameter{accepts, arity(a), append(strings.Fields(rest), "")[0]})
	}
	if s == nil {
		return signature{{only(anything), undeclared, ""}}, nil
	}
	return s, nil
}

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
	var breadths, arities []int
	for i, arg := range args {
		p := s[min(i, len(s)-1)]
		k, takes := p.accepts.match(arg)
		if !takes {
			return nil, false
		}
		rank, breadths, arities = append(rank, int(k)), append(breadths, len(p.accepts)), append(arities, int(p.arity))
	}
	return slices.Concat(rank, breadths, arities, []int{int(last.arity), len(s)}), true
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
