package purity

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A utility is a program whose use of files shows in its arguments.
type utility struct {
	names   string
	options string // the harmless ones, as for getopt
	// operands has a letter for each operand, and the last one repeats: r is
	// read, w is written to, c is changed, t is text, p is a program or pattern
	// unless -e or -f gives that, and - is not allowed.
	operands string
}

var utilities = [...]utility{
	{"cat", "benstuv", "r"},
	{"cksum md5sum sha1sum sha256sum sha512sum rev tac", "", "r"},
	{"base64", "dw:", "r"},
	{"cmp", "s", "r"},
	{"comm", "123", "r"},
	{"diff", "q", "r"},
	{"ls", "1A", "r"},
	{"cut", "sb:c:d:f:", "r"},
	{"fold", "bsw:", "r"},
	{"head tail", "q0123456789c:n:", "r"},
	{"paste", "sd:", "r"},
	{"sort", "bcdfghnrsuVk:t:", "r"},
	{"uniq", "cdiu", "r-"},
	{"wc", "clmw", "r"},
	{"grep egrep fgrep", "EFGPachinoqsvwxA:B:C:e:f:m:", "pr"},
	{"sed", "Enre:f:", "pr"},
	{"awk", "F:f:v:", "pr"},
	{"tee", "a", "w"},
	{"mkdir", "pm:", "c"},
	{"touch", "c", "c"},
	{"rm", "frR", "c"},
	{"mv", "f", "c"},
	{"chmod", "", "tc"},
	{"cp", "fp", "rc-"},
}

func utilityNamed(name string) (utility, bool) {
	for _, rule := range utilities {
		if among(name, rule.names) {
			return rule, true
		}
	}
	return utility{}, false
}

func (p *prover) utility(name string, rule utility, args []argument) {
	operands, hasProgram := p.options(name, rule.options, args)
	if name == "ls" && len(operands) == 0 {
		p.refuse("lists the working directory")
	}
	roles := rule.operands
	if hasProgram {
		roles = roles[1:]
	}
	for _, arg := range operands {
		if arg.spreads && len(roles) > 1 {
			p.refuse("gives %s a word that may be several arguments", name)
		}
		switch variable, _, assigns := strings.Cut(arg.values[0], "="); roles[0] {
		case 'p':
			p.inline(name, arg.values)
		case 'r':
			if isSetting := name == "awk" && assigns && len(arg.values) == 1 && syntax.ValidName(variable); !isSetting && arg.literal() != "-" {
				p.read(arg.values)
			}
		case 'w':
			p.write(arg.values)
		case 'c':
			p.change(arg.values)
		case '-':
			p.refuse("gives %s too many operands", name)
		}
		roles = roles[min(1, len(roles)-1):]
	}
}

// options judges the options, which GNU's utilities also find after an operand.
func (p *prover) options(name, allowed string, args []argument) (operands []argument, hasProgram bool) {
	for i := 0; i < len(args); i++ {
		word := args[i].values[0]
		switch {
		case args[i].literal() == "--":
			return append(operands, args[i+1:]...), hasProgram
		case !args[i].startsWith("-") || args[i].literal() == "-" || name == "awk" && len(operands) > 0:
			operands = append(operands, args[i])
			continue
		case len(args[i].values) > 1:
			p.refuse("gives %s an option that varies", name)
		}
		for at := 1; at < len(word); at++ {
			letter := word[at : at+1]
			if letter == ":" || !strings.Contains(allowed, letter) {
				p.refuse("runs %s %s", name, show(word))
			} else if strings.Contains(allowed, letter+":") {
				value := argument{values: values{word[at+1:]}}
				if at+1 == len(word) && i+1 < len(args) {
					i++
					value = args[i]
				}
				hasProgram = p.optionValue(name, letter, value) || hasProgram
				break
			}
		}
	}
	return operands, hasProgram
}

func (p *prover) optionValue(name, letter string, value argument) (isProgram bool) {
	switch {
	case value.spreads:
		p.refuse("gives %s a word that may be several arguments", name)
	case name == "cut" || !among(letter, "e f"):
		return false
	case letter == "e":
		p.inline(name, value.values)
	case among(name, "sed awk"):
		p.ReadsSite = true
		p.follow(value, func(_, program string) { p.inline(name, values{program}) })
	default:
		p.read(value.values)
	}
	return true
}

// inline judges the program of sed or awk. A pattern of grep is only text.
func (p *prover) inline(name string, programs values) {
	for _, program := range programs {
		if among(name, "sed awk") && strings.ContainsAny(program, marks) {
			p.refuse("builds a program for %s from variables", name)
		} else if name == "sed" && !sedOnlyFilters(program) || name == "awk" && !awkOnlyFilters(program) {
			p.refuse("gives %s a program that may use files or commands", name)
		}
	}
}
