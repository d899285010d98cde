package purity

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These marks stand in a text for what is not literal.
const (
	unknown = "\x00" // text that only the run knows
	place   = "\x01" // starts the name of one of the engine's variables that holds a path
	globs   = "\x02" // the next character is special in a file name pattern
	splits  = "\x03" // the word may become no argument, or several
	marks   = unknown + place + globs + splits

	blanks = " \t\n"

	changingNames = "$ ! _ PPID RANDOM SRANDOM SECONDS BASHPID EPOCHSECONDS EPOCHREALTIME"
)

var (
	unmarked  = strings.NewReplacer(globs, "", splits, "").Replace
	markGlobs = strings.NewReplacer("*", globs+"*", "?", globs+"?", "[", globs+"[").Replace
	// These remove backslashes. The second also marks what is special without one; bash expands braces, even as sh.
	unescapeQuoted = strings.NewReplacer(`\\`, `\`, `\$`, "$", `\"`, `"`, "\\`", "`").Replace
	unescape       = strings.NewReplacer(`\\`, `\`, `\*`, "*", `\?`, "?", `\[`, "[", `\`, "",
		"*", globs+"*", "?", globs+"?", "[", globs+"[", "{", splits+"{", " ", splits+" ", "\t", splits+"\t", "\n", splits+"\n").Replace
)

func spreads(text string) bool { return strings.Contains(text, splits) }

func isOption(text string) bool { return strings.HasPrefix(strings.TrimLeft(text, marks), "-") }

// show spells a text for a type's author.
func show(text string) string {
	if text == "" || strings.HasPrefix(text, unknown) {
		return "something that only the run knows"
	}
	return strings.NewReplacer(place, "$", unknown, "*", "\n", `\n`).Replace(unmarked(text))
}

// either gives a text that stands for each of some.
func either(texts ...string) string {
	if len(slices.Compact(slices.Clone(texts))) == 1 {
		return texts[0]
	}
	return blur(texts...)
}

// blur forgets texts, but for what would make one of them unsafe as data.
func blur(texts ...string) string {
	all, blurred := " "+strings.Join(texts, " ")+" ", unknown
	if slices.ContainsFunc(strings.Fields(all), isOption) {
		blurred += "-"
	}
	// A dot at either end may meet another.
	if strings.Contains(all, "..") || strings.Contains(all, " .") || strings.Contains(all, ". ") {
		blurred += "/../"
	}
	for _, hint := range [...][2]string{{globs, globs}, {"*?[", "*"}, {splits, splits}} {
		if strings.ContainsAny(all, hint[0]) {
			blurred += hint[1]
		}
	}
	return blurred
}

func each(words []*syntax.Word, expand func(*syntax.Word) string) (texts []string) {
	for _, word := range words {
		texts = append(texts, expand(word))
	}
	return texts
}

// argument expands a word as a command's, where a pattern would read a directory.
func (p *prover) argument(word *syntax.Word) string {
	text := p.whole(word, false)
	if strings.Contains(text, globs) {
		p.refuse("may match a pattern against files")
	} else if spreads(text) {
		return blur(text)
	}
	return text
}

// text expands a word where it is neither split nor matched against files.
func (p *prover) text(word *syntax.Word) string { return unmarked(p.whole(word, false)) }

// whole expands a word that is no part of another, and notes where its paths lead.
func (p *prover) whole(word *syntax.Word, quoted bool) string {
	text := p.expand(word, quoted)
	p.ReadsFindings = p.ReadsFindings || mayNameFindings(unmarked(text))
	return text
}

func (p *prover) expand(word *syntax.Word, quoted bool) (text string) {
	if word == nil {
		return ""
	}
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if quoted {
				text += unescapeQuoted(part.Value)
			} else if text += unescape(part.Value); i+1 < len(word.Parts) && strings.HasSuffix(part.Value, "$") && !strings.HasSuffix(part.Value, `\$`) {
				p.refuse("uses $'...' or the like, which shells read differently")
			}
		case *syntax.SglQuoted:
			if part.Dollar || quoted && strings.ContainsAny(part.Value, "$`") { // In "${a:-'$(b)'}", b runs.
				p.refuse("uses quotes that shells read differently")
			}
			text += part.Value
		case *syntax.DblQuoted:
			text += p.expand(&syntax.Word{Parts: part.Parts}, true)
		case *syntax.ParamExp:
			text += p.parameter(part, quoted)
		case *syntax.CmdSubst:
			line := p.line
			p.branch(part.Stmts...)
			text, p.line = text+p.expose(unknown, quoted), line
		case *syntax.ArithmExp:
			syntax.Walk(part, p.arithmetic)
			text += unknown
		default:
			p.refuse("uses syntax that is not POSIX")
		}
	}
	if len(text) > 1<<16 { // Each x=$x$x would double it.
		return blur(text)
	}
	return text
}

// expose marks what the shell does to an expansion without quotes.
func (p *prover) expose(text string, quoted bool) string {
	if quoted {
		return text
	}
	if text == "" || strings.ContainsAny(text, blanks+unknown) || p.vars.get("IFS") != blanks {
		text += splits
	}
	return markGlobs(text)
}

func (p *prover) parameter(exp *syntax.ParamExp, quoted bool) string {
	name := exp.Param.Value
	held := p.vars.get(name)
	switch {
	case exp.Index != nil || among(name, changingNames):
		p.refuse("uses $%s, which differs each time or is an array", name)
	case exp.Length:
		return unknown
	case among(name, placeNames), among(name, "__type __object") && p.places.Type != "":
		held = place + name
	case among(name, "@ *"):
		held = p.vars.get("@") + splits
	case name != "1" && only(name, "0123456789"):
		held = p.vars.get("@")
	}
	if exp.Exp == nil {
		return p.expose(held, quoted)
	}
	switch word := p.whole(exp.Exp.Word, quoted); strings.TrimPrefix(exp.Exp.Op.String(), ":") {
	case "?":
	case "=":
		p.refuse("assigns within ${...}")
	case "-":
		p.ReadsFindings = p.ReadsFindings || mayNameFindings(held)
		return either(p.expose(held, quoted), word)
	case "+":
		return blur(p.expose("", quoted), word)
	default:
		p.ReadsFindings = p.ReadsFindings || strings.Contains(held, place)
		held = blur(held)
	}
	return p.expose(held, quoted)
}

func (p *prover) arithmetic(node syntax.Node) (descend bool) {
	switch node := node.(type) {
	case *syntax.Word:
		if name := p.text(node); among(name, changingNames) {
			p.refuse("uses $%s, which differs each time", name)
		}
		return false
	case *syntax.BinaryArithm:
		if op := node.Op.String(); strings.HasSuffix(op, "=") && !among(op, "== != <= >=") {
			// A name that only the run knows is no valid one.
			name := ""
			if word, ok := node.X.(*syntax.Word); ok {
				name = word.Lit()
			}
			p.assign(name, either(p.vars.get(name), unknown))
		}
	}
	return true
}
