package shell

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/lookalike"
)

// Parse reads bash's syntax even for sh: where sh is bash, scripts use it,
// and the POSIX grammar would take the inside of [[ a && $b ]] for a command.
func Parse(text []byte, options ...syntax.ParserOption) (*syntax.File, error) {
	return syntax.NewParser(append(options, syntax.Variant(syntax.LangBash))...).Parse(bytes.NewReader(asASCII(text)), "")
}

// asASCII spells each other character in as many control characters as it has bytes, so
// that offsets stay and words still differ. To a shell both are letters, but the parser
// insists on UTF-8, and misses a quoted here-document's end that does not start in ASCII.
func asASCII(text []byte) []byte {
	const first, count = 0x0e, 18
	ascii, numbers := bytes.Clone(text), map[string]int{}
	for i, size := 0, 0; i < len(text); i += size {
		if _, size = utf8.DecodeRune(text[i:]); text[i] < utf8.RuneSelf {
			continue
		}
		number, seen := numbers[string(text[i:i+size])]
		if !seen {
			number = len(numbers)
			numbers[string(text[i:i+size])] = number
		}
		for j := range size {
			ascii[i+j], number = byte(first+number%count), number/count
		}
	}
	return ascii
}

// IsScript reports whether the text is for a shell: it has no #! line, or one that names a shell.
func IsScript(text []byte) bool {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return !bytes.Contains(line, []byte{0}) && (!bytes.HasPrefix(line, []byte("#!")) ||
		slices.ContainsFunc(strings.Fields(string(line)), func(word string) bool { return IsShell(path.Base(word)) }))
}

// IsShell reports whether a program of this name reads the POSIX shell's language.
func IsShell(name string) bool {
	return slices.Contains([]string{"sh", "dash", "bash", "ash", "ksh", "mksh", "yash"}, name)
}

// CheckTyping finds the slips that a shell runs without a word, or reports as
// something else. All other syntax errors are left to the shell.
func CheckTyping(name string, text []byte) error {
	unusual := bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
	if !unusual && !bytes.Contains(text, []byte("<<")) && !bytes.Contains(text, []byte(`\ `)) {
		return nil
	}
	at := func(offset int, message string) error {
		return fmt.Errorf("%s:%d: %s", name, 1+bytes.Count(text[:min(offset, len(text))], []byte("\n")), message)
	}
	file, err := Parse(text, syntax.KeepComments(true))
	if offset, message := unendedDocument(text, err); message != "" {
		return at(offset, message)
	}
	if err != nil {
		// The blanks may be the cause. With plain ones the script shows where they stand.
		plain := bytes.Clone(text)
		for offset, r := range string(text) {
			if lookalike.IsBlank(r) {
				copy(plain[offset:], strings.Repeat(" ", utf8.RuneLen(r)))
			}
		}
		if file, _ = Parse(plain, syntax.KeepComments(true)); file == nil {
			return nil
		}
	}
	data := dataBytes(file, text)
	for offset, r := range string(text) {
		if lookalike.IsBlank(r) && !data[offset] {
			return at(offset, "the line has "+lookalike.Name(r)+", which to a shell is a letter; type a plain space, or quote it if it is meant")
		}
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && strings.HasPrefix(call.Args[0].Lit(), "__") {
			if offset, message := mistypedArgument(text, call); message != "" {
				return at(offset, message)
			}
		}
	}
	return nil
}

// unendedDocument explains the parser's error if it is a here-document that takes
// in the rest of the script.
func unendedDocument(text []byte, err error) (offset int, message string) {
	mistake, _ := errors.AsType[syntax.ParseError](err)
	word, unended := strings.CutPrefix(mistake.Text, "unclosed here-document ")
	if !unended {
		return 0, ""
	}
	offset = min(int(mistake.Pos.Offset()), len(text))
	word, _ = strconv.Unquote(word)
	if at := bytes.Index(asASCII(text)[offset:], []byte(word)); at >= 0 {
		word = string(text[offset+at:][:len(word)])
	}
	// Some shells let the end of a substitution follow on the same line.
	if bytes.Contains(text[offset:], []byte(word+")")) || bytes.Contains(text[offset:], []byte(word+"`")) {
		return 0, ""
	}
	return offset, "this here-document never ends, and would take in the rest of the script; end it with a line that is only " +
		word + ", without spaces before or after it"
}

// dataBytes marks what stands in quotes, here-documents and comments.
func dataBytes(file *syntax.File, text []byte) []bool {
	data := make([]bool, len(text))
	mark := func(node syntax.Node, isData bool) {
		for i := int(node.Pos().Offset()); i < min(int(node.End().Offset()), len(data)); i++ {
			data[i] = isData
		}
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted, *syntax.ParamExp:
			mark(node, true)
		case *syntax.Comment:
			mark(node, node.Pos().Offset() > 0 || !strings.HasPrefix(node.Text, "!"))
		case *syntax.Redirect:
			if node.Hdoc != nil {
				mark(node.Hdoc, true)
			}
		case *syntax.CmdSubst:
			mark(node, false)
		}
	}
	return data
}

// mistypedArgument finds, in a type's call, what a word processor makes of quotes
// and dashes, and a space after the backslash that should continue the line.
func mistypedArgument(text []byte, call *syntax.CallExpr) (offset int, message string) {
	for _, word := range call.Args[1:] {
		offset = min(int(word.Pos().Offset()), len(text))
		rest, _, _ := bytes.Cut(text[offset:], []byte("\n"))
		switch r, _ := utf8.DecodeRune(rest); {
		case strings.ContainsRune("“”„‘’", r):
			return offset, fmt.Sprintf(`%c is a typographic quote, which to a shell is a letter; type " or ', or quote it if it is meant`, r)
		case strings.ContainsRune("–—−", r):
			return offset, fmt.Sprintf("%c is a typographic dash; type -- before a parameter, or quote it if it is meant", r)
		case len(rest) > 1 && string(bytes.TrimRight(rest, " \t")) == `\`:
			return offset, "a space follows the backslash, so the line does not continue; remove the space"
		}
	}
	return 0, ""
}
