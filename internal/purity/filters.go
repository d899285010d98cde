package purity

import "strings"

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
