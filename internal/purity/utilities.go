package purity

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// utilities are programs whose use of files shows in their arguments, with their
// harmless options: those without a value, and those with one.
var utilities = map[string]struct{ switches, valued string }{
	"awk":   {"", "Fv"},
	"cat":   {"benstuv", ""},
	"cksum": {},
	"comm":  {"123", ""},
	"cut":   {"s", "bcdf"},
	"diff":  {"q", ""},
	"grep":  {"EFGPachinoqsvwx", "ABCem"},
	"head":  {"q0123456789", "cn"},
	"mkdir": {"p", "m"},
	"sed":   {"Enr", "e"},
	"sort":  {"bcdfghnrsuV", "kt"},
	"tail":  {"q0123456789", "cn"},
	"wc":    {"clmw", ""},
}

// utility takes an option after an operand for a path, and so refuses it.
func (p *prover) utility(name string, args []string) {
	rule, known := utilities[name]
	if !known {
		p.refuse("runs %s", show(name))
	}
	needsProgram := among(name, "awk grep sed")
	for len(args) > 0 && isOption(args[0]) && args[0] != "-" {
		option := args[0]
		if args = args[1:]; option == "--" {
			break
		}
		switch rest := strings.TrimLeft(strings.TrimPrefix(option, "-"), rule.switches); {
		case rest == "":
		case !only(rest[:1], rule.valued) || len(rest) == 1 && len(args) == 0:
			p.refuse("runs %s %s", name, show(option))
		default:
			value := rest[1:]
			if value == "" {
				value, args = args[0], args[1:]
			}
			p.value(name, value, rest[0] == 'e')
			needsProgram = needsProgram && rest[0] != 'e'
		}
	}
	for i, arg := range args {
		switch variable, _, assigns := strings.Cut(arg, "="); {
		case needsProgram && i == 0:
			p.value(name, arg, true)
		case name == "mkdir":
			p.write(arg)
		case arg != "-" && (name != "awk" || !assigns || !syntax.ValidName(variable)):
			p.read(arg)
		}
	}
}

// value judges an argument that is no path. A pattern of grep is only text.
func (p *prover) value(name, text string, isProgram bool) {
	switch {
	case spreads(text):
		p.refuse("gives %s a word that may be several arguments", name)
	case !isProgram || name == "grep":
	case strings.ContainsAny(text, marks):
		p.refuse("builds a program for %s from variables", name)
	case name == "sed" && !sedOnlyFilters(text), name == "awk" && !awkOnlyFilters(text):
		p.refuse("gives %s a program that may use files or commands", name)
	}
}

// sedFilter matches addresses, commands without an argument, and s. Seds disagree
// about a delimiter or a backslash within brackets, so there may be none.
var sedFilter = sync.OnceValue(func() *regexp.Regexp {
	const pattern = `(\\.|[^\\\n/[]|\[\^?(\[:[a-z]+:\]|[^]^\\\n/[])+\])*`
	commands := `[0-9 \t\n;,$!{}=dDgGhHnNpPqx]|/` + pattern + `/`
	for _, delimiter := range []string{"/", ",", "#"} {
		commands += strings.ReplaceAll(`|s/`+pattern+`/(\\.|[^\\\n/])*/`, "/", delimiter)
	}
	return regexp.MustCompile(`^(` + commands + `)*$`)
})

func sedOnlyFilters(program string) bool { return sedFilter().MatchString(program) }

// awkOnlyFilters reports whether a program stays within awk's input and output.
// Only a full parser can tell a regular expression from a division, so a word
// counts even in a string or a comment, and so does any > or | after a print.
func awkOnlyFilters(program string) bool {
	program = strings.ReplaceAll(program, "\\\n", "")
	_, printed, _ := strings.Cut(program, "print")
	forbidden := strings.Fields("system getline ARGV ARGC SYMTAB PROCINFO rand systime strftime extension @")
	return !strings.ContainsAny(strings.ReplaceAll(printed, "||", ""), ">|") &&
		!slices.ContainsFunc(forbidden, func(word string) bool { return strings.Contains(program, word) })
}
