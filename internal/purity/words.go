package purity

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These marks stand in a text for what is not literal.
const (
	unknown = "\x00" // text that only the run knows
	global  = "\x01" // $__global, where every permitted path starts
	own     = "\x02" // starts the made-up names of the script's own places
	globs   = "\x03" // the next character is special in a file name pattern
	splits  = "\x04" // the word may become no argument, or several
	marks   = unknown + global + own + globs + splits

	blanks = " \t\n"

	changingNames = "$ ! PPID RANDOM SRANDOM SECONDS BASHPID EPOCHSECONDS EPOCHREALTIME"
)

// values are the texts that a word or variable may have, sorted.
type values []string

func union(a, b values) values {
	if slices.Equal(a, b) {
		return a
	}
	return tidy(slices.Concat(a, b))
}

// tidy also bounds the number and the length of the texts.
func tidy(v values) values {
	slices.Sort(v)
	if v = slices.Compact(v); len(v) > 32 || slices.ContainsFunc(v, func(text string) bool { return len(text) > 1<<14 }) {
		return v.blur()
	}
	return v
}

// blur forgets the texts, but for what would make them unsafe as data.
func (v values) blur() values {
	blurred := values{unknown}
	for _, hint := range [][2]string{{globs, globs + "*"}, {splits, splits}, {"*", "*"}, {"?", "*"}, {"..", "/../"}} {
		if v.contain(hint[0]) {
			blurred = append(blurred, unknown+hint[1])
		}
	}
	if v.startsWith("-") {
		blurred = append(blurred, "-"+unknown)
	}
	slices.Sort(blurred)
	return slices.Compact(blurred)
}

func (v values) contain(part string) bool {
	return slices.ContainsFunc(v, func(text string) bool { return strings.Contains(text, part) })
}

func (v values) each(change func(string) string) values {
	changed := make(values, len(v))
	for i, text := range v {
		changed[i] = change(text)
	}
	return tidy(changed)
}

// literal gives the only text, or unknown.
func (v values) literal() string {
	if len(v) != 1 || strings.ContainsAny(v[0], marks) {
		return unknown
	}
	return v[0]
}

// An argument is an expanded word.
type argument struct {
	values
	spreads bool // it may be any number of arguments, each with one of the values
}

func anyOf(args []argument) (all values) {
	for _, arg := range args {
		all = union(all, arg.values)
	}
	if all == nil {
		return anything
	}
	return all
}

// arguments expands words as a command's, where a pattern reads a directory.
func (p *prover) arguments(words []*syntax.Word) []argument {
	args := make([]argument, len(words))
	for i, word := range words {
		texts := p.expand(word.Parts, false)
		args[i].values = texts.each(func(text string) string {
			matched, isPattern := matches(text)
			if isPattern {
				p.read(values{strings.ReplaceAll(matched, splits, "")})
			}
			args[i].spreads = args[i].spreads || isPattern
			return matched
		})
		if texts.contain(splits) {
			args[i] = argument{values: args[i].each(unmarked).blur(), spreads: true}
		}
	}
	return args
}

// matches gives the paths that a text stands for, if it is a pattern.
func matches(text string) (paths string, isPattern bool) {
	if !strings.Contains(text, "]") {
		text = strings.ReplaceAll(text, globs+"[", "[")
	}
	names := strings.Split(text, "/")
	for i, name := range names {
		if start, _, found := strings.Cut(name, globs); found {
			names[i], isPattern = start+unknown, true
			if start == "." || start == ".." { // .* matches the parent.
				names[i] = ".."
			}
		}
	}
	return strings.Join(names, "/"), isPattern
}

func unmarked(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, globs, ""), splits, "")
}

// text expands a word where it is neither split nor matched against files.
func (p *prover) text(word *syntax.Word) values {
	if word == nil {
		return values{""}
	}
	return p.expand(word.Parts, false).each(unmarked)
}

func (p *prover) expand(parts []syntax.WordPart, quoted bool) values {
	if len(parts) == 1 {
		return p.part(parts[0], quoted)
	}
	whole := values{""}
	for i, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok && !quoted && i+1 < len(parts) && strings.HasSuffix(lit.Value, "$") && !strings.HasSuffix(lit.Value, `\$`) {
			p.refuse("uses $'...' or the like, which shells read differently")
		}
		var longer values
		for _, end := range p.part(part, quoted) {
			for _, start := range whole {
				longer = append(longer, start+end)
			}
		}
		whole = tidy(longer)
	}
	return whole
}

func (p *prover) part(part syntax.WordPart, quoted bool) values {
	switch part := part.(type) {
	case *syntax.Lit:
		return values{unescape(part.Value, quoted)}
	case *syntax.SglQuoted:
		if !quoted && !part.Dollar {
			return values{part.Value}
		}
		if part.Dollar || strings.ContainsAny(part.Value, "$`") { // In "${a:-'$(b)'}", b runs.
			p.refuse("uses quotes that shells read differently")
		}
	case *syntax.DblQuoted:
		return p.expand(part.Parts, true)
	case *syntax.ParamExp:
		return p.parameter(part, quoted)
	case *syntax.CmdSubst:
		p.subshell(part.Stmts...)
	case *syntax.ArithmExp:
		p.arithmetic(part.X)
		return anything
	default:
		p.refuse("uses syntax that is not POSIX")
	}
	return p.expose(anything, quoted)
}

// unescape removes backslashes, and marks what is special without one.
func unescape(raw string, quoted bool) string {
	if !strings.ContainsAny(raw, `\*?[{`+blanks) || quoted && !strings.Contains(raw, `\`) {
		return raw
	}
	var text strings.Builder
	for i := 0; i < len(raw); i++ {
		switch c := raw[i : i+1]; {
		case c == `\` && i+1 < len(raw) && (!quoted || only(raw[i+1:i+2], "$`\"\\")):
			i++
		case !quoted && only(c, "*?["):
			text.WriteString(globs)
		case !quoted && only(c, blanks+"{"): // bash expands braces, even as sh.
			text.WriteString(splits)
		}
		text.WriteByte(raw[i])
	}
	return text.String()
}

// expose marks what the shell does to an expansion without quotes.
func (p *prover) expose(v values, quoted bool) values {
	if quoted {
		return v
	}
	return v.each(func(text string) string {
		if text == "" || strings.ContainsAny(text, blanks+unknown) || p.get("IFS").literal() != blanks {
			text += splits
		}
		if strings.ContainsAny(text, "*?[") && strings.Contains(text, splits) {
			text = unknown + text // Any of the pieces may be the pattern.
		}
		for _, special := range []string{"*", "?", "["} {
			text = strings.ReplaceAll(text, special, globs+special)
		}
		return text
	})
}

func (p *prover) parameter(exp *syntax.ParamExp, quoted bool) values {
	name := exp.Param.Value
	held := p.get(name)
	switch place := p.place(name); {
	case place != "" && exp.Index == nil:
		held = values{place}
	case exp.Index != nil:
		p.refuse("uses an array")
	case among(name, changingNames):
		p.refuse("uses $%s, which differs each time", name)
	case name == "@" || name == "*":
		held = p.get("@").each(func(text string) string { return text + splits })
	}
	if exp.Length {
		return anything
	}
	if exp.Exp == nil {
		return p.expose(held, quoted)
	}
	word := p.expose(values{""}, quoted)
	if exp.Exp.Word != nil {
		word = p.expand(exp.Exp.Word.Parts, quoted)
	}
	switch strings.TrimPrefix(exp.Exp.Op.String(), ":") {
	case "?":
		return p.expose(held, quoted)
	case "=":
		p.assign(name, union(held, word.each(unmarked)))
		return p.expose(p.get(name), quoted)
	case "-":
		return union(p.expose(held, quoted), word)
	case "+":
		return union(p.expose(values{""}, quoted), word)
	}
	return p.expose(held.blur(), quoted)
}

func (p *prover) arithmetic(expr syntax.ArithmExpr) {
	switch expr := expr.(type) {
	case *syntax.Word:
		if name := p.text(expr).literal(); among(name, changingNames) {
			p.refuse("uses $%s, which differs each time", name)
		}
	case *syntax.ParenArithm:
		p.arithmetic(expr.X)
	case *syntax.UnaryArithm:
		p.arithmetic(expr.X)
	case *syntax.BinaryArithm:
		if op := expr.Op.String(); strings.HasSuffix(op, "=") && !among(op, "== != <= >=") {
			p.refuse("assigns within $((...))")
		}
		p.arithmetic(expr.X)
		p.arithmetic(expr.Y)
	}
}
