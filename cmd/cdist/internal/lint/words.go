package lint

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknownText stands in an argument for whatever the shell will put there.
const unknownText = "${…}"

func isKnown(text string) bool { return !strings.Contains(text, unknownText) }

// argument is a word of a command, as far as it can be read without running it.
type argument struct {
	text string
	// splits is set where the word may become any number of arguments.
	splits bool
}

func readArgument(word *syntax.Word) argument {
	var arg argument
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			arg.text += unescape(part.Value, false)
			if strings.ContainsAny(part.Value, "*?[~{") {
				arg.text += unknownText
			}
		case *syntax.SglQuoted:
			arg.text += part.Value
			if part.Dollar {
				arg.text += unknownText
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					arg.text += unescape(lit.Value, true)
					continue
				}
				arg.text += unknownText
				arg.splits = arg.splits || expandsToList(inner)
			}
		default:
			arg.text += unknownText
			arg.splits = true
		}
	}
	return arg
}

// expandsToList finds "$@" and the arrays of bash.
func expandsToList(part syntax.WordPart) (found bool) {
	syntax.Walk(part, func(node syntax.Node) bool {
		if p, ok := node.(*syntax.ParamExp); ok && (p.Index != nil || p.Param != nil && p.Param.Value == "@") {
			found = true
		}
		_, isCommand := node.(*syntax.CmdSubst)
		return !isCommand
	})
	return found
}

func unescape(text string, quoted bool) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\\n", text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}
