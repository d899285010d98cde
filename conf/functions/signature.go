package functions

import (
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/textfile"
	"cdist/internal/value"
)

// kind is a parameter's type. Of two that take an argument, the lower is the more specific.
type kind int

const (
	boolean kind = iota
	integer
	numeric
	text
	anything
)

func kindNames() []string { return []string{"Boolean", "Integer", "Numeric", "String", "Any"} }

func (k kind) takes(arg string) bool {
	switch k {
	case boolean:
		return arg == "true" || arg == "false"
	case integer:
		return numeric.takes(arg) && !strings.ContainsAny(arg, ".eE")
	case numeric:
		_, err := strconv.ParseFloat(arg, 64)
		return err == nil && strings.Trim(arg, "0123456789+-.eE") == ""
	}
	return true
}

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
	kind  kind
	arity arity
	name  string
}

// signature lists required parameters, then optional ones, then at most one that repeats.
type signature []parameter

func (s signature) String() string {
	words := make([]string, len(s))
	for i, p := range s {
		words[i] = strings.TrimSpace(kindNames()[p.kind] + " " + p.name)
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
		words := append(strings.Fields(declaration), "", "")
		k := slices.IndexFunc(kindNames(), func(name string) bool { return strings.EqualFold(name, words[0]) })
		if k < 0 {
			return nil, at.Errorf(`unknown type %q; write a header such as "# param: Integer count", with one of %s`, words[0], strings.Join(kindNames(), ", "))
		}
		if len(s) > 0 && (s[len(s)-1].arity > arity(a) || s[len(s)-1].arity == repeated) {
			return nil, at.Errorf("headers must come in the order param, optional, repeated, with one repeated at most")
		}
		s = append(s, parameter{kind(k), arity(a), words[1]})
	}
	if s == nil {
		return signature{{anything, undeclared, ""}}, nil
	}
	return s, nil
}
