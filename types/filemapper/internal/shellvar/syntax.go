package shellvar

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/types/filemapper/internal/lines"
)

// sourceText is a file's text beside a copy with plain line endings. Offsets
// refer to the copy.
type sourceText struct {
	original, plain string
	// returns holds the offsets at which the copy lacks a carriage return.
	returns []int
}

func newSourceText(text string) sourceText {
	s := sourceText{original: text}
	var plain strings.Builder
	for line := range strings.Lines(text) {
		body, ended := strings.CutSuffix(line, "\n")
		body, hadReturn := strings.CutSuffix(body, "\r")
		plain.WriteString(body)
		if hadReturn {
			s.returns = append(s.returns, plain.Len())
		}
		if ended {
			plain.WriteByte('\n')
		}
	}
	s.plain = plain.String()
	return s
}

// cut gives the original text between two offsets.
func (s sourceText) cut(from, to int) string { return s.original[s.locate(from):s.locate(to)] }

func (s sourceText) locate(offset int) int {
	dropped, _ := slices.BinarySearch(s.returns, offset)
	return offset + dropped
}

// spells reports whether an assignment's name and operator stand in one piece.
// The parser's offsets are right only then.
func (s sourceText) spells(word *syntax.Assign) bool {
	rest, found := strings.CutPrefix(s.plain[word.Pos().Offset():], word.Name.Value)
	return found && (word.Index != nil || strings.HasPrefix(strings.TrimPrefix(rest, "+"), "="))
}

// parse reads the text as bash would, which accepts what POSIX shells do. The
// parser wants UTF-8, so bytes that mean nothing to a shell are masked.
func (s sourceText) parse(path string) (*syntax.File, error) {
	masked := []byte(s.plain)
	for i, b := range masked {
		if b >= 0x80 || b == 0 || b == '\r' {
			masked[i] = '%'
		}
	}
	tree, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(string(masked)), path)
	if problem := (syntax.ParseError{}); errors.As(err, &problem) {
		err = fmt.Errorf("%s:%d: %s", path, problem.Pos.Line(), problem.Text)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; the file is not valid shell, so repair it first, or edit it with __key_value", err)
	}
	return tree, nil
}

func (e *Editor) read(text string) error {
	source := newSourceText(text)
	tree, err := source.parse(e.file.Path())
	if err != nil {
		return err
	}
	done := 0
	for _, statement := range tree.Stmts {
		for _, name := range unsetBy(statement) {
			e.unset[name] = true
		}
		assignments := assignmentsOf(statement)
		for _, word := range assignments {
			if !word.Naked && !source.spells(word) {
				return fmt.Errorf("%s:%d: a backslash splits the start of an assignment; join the two lines", e.file.Path(), word.Pos().Line())
			}
		}
		if len(assignments) > 0 {
			done = e.readStatement(source, done, statement, assignments)
		}
	}
	e.rest = text[source.locate(done):]
	if last := e.file.Last(); last != nil && !strings.HasPrefix(lines.Trim(last.Text()), "#") {
		e.dangling = (len(last.Text())-len(strings.TrimRight(last.Text(), `\`)))%2 == 1
	}
	return nil
}

// assignmentsOf gives the words of a command that does nothing but assign.
func assignmentsOf(statement *syntax.Stmt) []*syntax.Assign {
	if statement.Negated || statement.Background || len(statement.Redirs) > 0 {
		return nil
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		// The parser takes 0=x for an assignment, and a shell for a command.
		if len(command.Args) == 0 && !slices.ContainsFunc(command.Assigns, func(word *syntax.Assign) bool { return !syntax.ValidName(word.Name.Value) }) {
			return command.Assigns
		}
	case *syntax.DeclClause:
		first := slices.IndexFunc(command.Args, func(word *syntax.Assign) bool { return word.Name != nil })
		if first >= 0 && slices.Contains([]string{"export", "readonly", "declare", "typeset"}, command.Variant.Value) {
			return command.Args[first:]
		}
	}
	return nil
}

func unsetBy(statement *syntax.Stmt) (names []string) {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 1 && call.Args[0].Lit() == "unset" && call.Args[1].Lit() != "-f" {
		for _, word := range call.Args[1:] {
			names = append(names, word.Lit())
		}
	}
	return names
}

// readStatement takes the text from the offset done to the end of the statement,
// and gives the offset of that end.
func (e *Editor) readStatement(source sourceText, done int, node *syntax.Stmt, assignments []*syntax.Assign) int {
	plain := source.plain
	start, at := int(node.Pos().Offset()), int(assignments[0].Pos().Offset())
	statement, headEnd := &assignCommand{}, at
	for _, assignment := range assignments {
		from, to := int(assignment.Pos().Offset()), wordEnd(plain, assignment)
		word := &assignWord{gap: source.cut(at, from), source: source.cut(from, to)}
		if !assignment.Naked && assignment.Index == nil && syntax.ValidName(assignment.Name.Value) {
			word.name = assignment.Name.Value
			word.source = strings.TrimPrefix(word.source, word.name)
			if _, quoted, _ := strings.Cut(plain[from:to], "="); !assignment.Append && assignment.Array == nil {
				word.value, word.literal = unquote(quoted)
			}
			e.byName[word.name], e.unset[word.name] = append(e.byName[word.name], word), false
		}
		statement.words, at = append(statement.words, word), to
	}

	end := at
	if node.Semicolon.IsValid() {
		end = int(node.Semicolon.Offset()) + 1
		end += len(lines.Indent(plain[end:]))
	}
	// A statement that has its lines to itself owns them, with their comment.
	lineStart := done + len(strings.TrimRight(plain[done:start], lines.Blanks))
	if startsLine := lineStart == 0 || plain[lineStart-1] == '\n' && !strings.HasSuffix(plain[:lineStart], "\\\n"); startsLine {
		after, _, ended := strings.Cut(plain[end:], "\n")
		if rest := lines.Trim(after); rest == "" || rest[0] == '#' {
			start, end = lineStart, end+len(after)
			if ended {
				end++
			}
		}
	}
	statement.before, statement.head, statement.tail = source.cut(done, start), source.cut(start, headEnd), source.cut(at, end)
	e.statements = append(e.statements, statement)
	return end
}

// wordEnd gives the end of an assignment, without a line continuation that
// the parser counts to it.
func wordEnd(plain string, assignment *syntax.Assign) int {
	start, end := int(assignment.Pos().Offset()), min(int(assignment.End().Offset()), len(plain))
	for strings.HasSuffix(plain[start:end], "\\\n") {
		end -= 2
	}
	return end
}

// unquote gives the value of a word, unless it holds an expansion.
func unquote(word string) (string, bool) {
	var value strings.Builder
	var quote byte
	for i := 0; i < len(word); i++ {
		switch c, rest := word[i], word[i+1:]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			value.WriteByte(c)
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\' && rest != "" && (quote == 0 || strings.ContainsAny(rest[:1], "$`\"\\\n")):
			if i++; rest[0] != '\n' {
				value.WriteByte(rest[0])
			}
		case c == '`', c == '$' && rest != "" && (quote == 0 || !strings.ContainsAny(rest[:1], "\" ")),
			c == '~' && quote == 0 && (i == 0 || word[i-1] == ':'), c == '(' && quote == 0:
			return "", false
		default:
			value.WriteByte(c)
		}
	}
	return value.String(), true
}
