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

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
)

// sedOnlyFilters reports whether a program has only commands that stay within
// sed's input and output. Each line must pass alone, since seds disagree about
// where a label or a text ends, but all start a command only where this does.
func sedOnlyFilters(program string) bool {
	for line := range strings.SplitSeq(program, "\n") {
		for ok := true; line != ""; {
			switch command, rest := line[:1], line[1:]; {
			case only(command, digits+" \t;,$!{}=dDgGhHnNpPqx"):
				line = rest
			case only(command, "#aic"):
				line = ""
			case only(command, ":bt"):
				line = strings.TrimLeft(strings.TrimLeft(rest, " "), letters+digits)
				ok = line == "" || only(line[:1], " ;")
			case command == "/":
				line, ok = afterDelimiter(rest, '/', true)
			case only(command, "sy") && rest != "" && only(rest[:1], "/,:|#@!%;=+_~"):
				if line, ok = afterDelimiter(rest[1:], rest[0], command == "s"); ok {
					line, ok = afterDelimiter(line, rest[0], false)
				}
				line = strings.TrimLeft(line, digits+"gpiI \t")
				ok = ok && (line == "" || only(line[:1], ";}"))
			default:
				ok = false
			}
			if !ok {
				return false
			}
		}
	}
	return true
}

// afterDelimiter skips a regular expression or a replacement. A sed that ends the
// former within brackets is left with an open bracket, and fails.
func afterDelimiter(text string, delimiter byte, isPattern bool) (rest string, ok bool) {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == delimiter:
			return text[i+1:], true
		case text[i] == '\\':
			i++
		case text[i] == '[' && isPattern:
			i = len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[i+1:], "^"), "]"))
			for ; i < len(text) && text[i] != ']'; i++ {
				if class, ok := strings.CutPrefix(text[i:], "[:"); ok && strings.HasPrefix(strings.TrimLeft(class, letters), ":]") {
					i += strings.Index(text[i:], "]")
				} else if text[i] == '[' && i+1 < len(text) && only(text[i+1:i+2], ":.=") {
					return "", false
				}
			}
		}
	}
	return "", false
}

// awkOnlyFilters reports whether a program stays within awk's input and output.
// Only a full parser can tell a regular expression from a division, so a word
// counts even in a string or a comment.
func awkOnlyFilters(program string) bool {
	program = strings.ReplaceAll(program, "\\\n", "") + "\n"
	for word := range strings.FieldsSeq("system getline ARGV ARGC SYMTAB PROCINFO rand systime strftime extension @") {
		if strings.Contains(program, word) {
			return false
		}
	}
	for found := true; found; {
		if _, program, found = strings.Cut(program, "print"); found && mayRedirect(program) {
			return false
		}
	}
	return true
}

// mayRedirect looks at what follows print, up to the certain end of the statement.
func mayRedirect(text string) bool {
	for i, inString := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == ';' || c == '}' || c == '\n' && (i == 0 || only(text[i-1:i], letters+digits+`")]`)):
			return false
		case c == '>' || c == '|' || c == '/' || c == '#':
			return strings.ContainsAny(text[i:], ">|")
		}
	}
	return false
}
