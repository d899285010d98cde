// Package purity proves, by an allow-list, that a script on the controller
// reads only its own object, the facts and the site, and writes only its output
// and under $__object. Such a script may run ahead of its turn, twice, or beside
// others. A wrong "pure" leaves a host wrong and a wrong "impure" costs a round
// trip, so whatever is unknown is impure.
//
// The proof walks the script and keeps one text for each variable, with marks
// for what is not literal. Where paths disagree, the text is blurred. It guards
// against accidents and is no sandbox: text that only the run knows is taken to be
// data, and not an option, a pattern for file names, or a ".." below a permitted
// directory.
package purity

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/stat"
)

// Places says where the paths that a script may source are on the controller.
type Places struct {
	Type    string // the directory that $__type leads to; "" if the script has no type
	Library string // the file $__cdist_library
	// Conf resolves a path below $__global/conf, such as "files/lib.sh",
	// "manifest/x" or "type/__foo/files/x"; ok is false if there is none.
	Conf func(relative string) (path string, ok bool)
}

// Verdict is what could be proved about a script.
type Verdict struct {
	Pure   bool
	Reason string // for an impure script: "FILE:LINE: it runs ssh"

	// The rest describes a pure script; for an impure one all are true.

	ReadsSite      bool // reads a file outside $__object and the facts, other than by sourcing it
	ReadsFacts     bool // reads $__global/explorer or $__explorer, or calls cdist
	ReadsFindings  bool // names a path that may lead to $__object/explorer, if only to pass it on
	WritesObject   bool // writes under $__object
	WritesMessages bool // writes to $__messages_out
}

// Prove judges the script in the file at path.
func Prove(path string, places Places) Verdict {
	code, ok := readRegular(path)
	if !ok {
		return impure(path + ":1: it is not a readable, regular file")
	}
	if line, _, _ := strings.Cut(code, "\n"); strings.HasPrefix(line, "#!") && !startsShell().MatchString(line) {
		return impure(path + ":1: it is run by " + strings.TrimSpace(line[2:]))
	}
	return prove(path, code, places)
}

var startsShell = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#! *(/usr/bin/env |(/usr|/usr/local)?/bin/)(sh|dash|bash)( -[eufx]*)? *$`)
})

// ProveCode judges code that is given to sh -c. Reasons call the file "code".
func ProveCode(code string, places Places) Verdict { return prove("code", code, places) }

func impure(reason string) Verdict {
	return Verdict{Reason: reason, ReadsSite: true, ReadsFacts: true, ReadsFindings: true, WritesObject: true, WritesMessages: true}
}

// And gives the verdict on both scripts together.
func (v Verdict) And(other Verdict) Verdict {
	if !v.Pure || !other.Pure {
		return impure(cmp.Or(v.Reason, other.Reason))
	}
	return Verdict{
		Pure: true, ReadsSite: v.ReadsSite || other.ReadsSite, ReadsFacts: v.ReadsFacts || other.ReadsFacts,
		ReadsFindings: v.ReadsFindings || other.ReadsFindings,
		WritesObject:  v.WritesObject || other.WritesObject, WritesMessages: v.WritesMessages || other.WritesMessages,
	}
}

// A prover holds one proof. The first refusal ends it.
type prover struct {
	Verdict
	frame
	places    Places
	vars      state
	outcomes  []state // one for each open call of maybe
	functions map[string]function
	steps     int // how many more statements may be visited
}

func prove(file, code string, places Places) Verdict {
	p := prover{places: places, vars: state{"IFS": blanks}, functions: map[string]function{}, steps: 20000 + len(code)}
	p.file, p.Pure = file, true
	p.script(file, code)
	if p.Reason != "" {
		return impure(p.Reason)
	}
	return p.Verdict
}

func (p *prover) refuse(format string, args ...any) {
	if p.Reason == "" {
		p.Reason = fmt.Sprintf("%s:%d: it ", p.file, max(p.line, 1)) + fmt.Sprintf(format, args...)
	}
}

func (p *prover) script(file, code string) {
	// The parser insists on UTF-8; to a shell all such bytes are plain letters.
	code = strings.ToValidUTF8(code, "\uFFFD")
	tree, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX), syntax.KeepComments(true)).Parse(strings.NewReader(code), "")
	if err != nil {
		p.refuse("cannot be read as POSIX shell: %s:%v", path.Base(file), err)
	} else if what := misread(code, tree); what != "" {
		p.refuse("cannot be followed, because %s has %s", path.Base(file), what)
	} else {
		p.enter(frame{file: file}, tree.Stmts...)
	}
}

// misread names what the parser takes otherwise than a shell, so that it could
// miss a command: a carriage return is a blank to it, a comment can start within
// a word, and a backslash after a comment continues the command before that.
func misread(code string, tree *syntax.File) (what string) {
	if strings.ContainsAny(code, marks+"\r") || strings.Contains(code, "$\\\n") {
		return "a control character, or a line break after $"
	}
	syntax.Walk(tree, func(node syntax.Node) bool {
		if comment, ok := node.(*syntax.Comment); ok {
			at := min(int(comment.Hash.Offset()), len(code))
			if at > 0 && !only(code[at-1:at], blanks+";") || strings.HasSuffix(comment.Text, "\\\n") {
				what = fmt.Sprintf("an ambiguous # in line %d", comment.Hash.Line())
			}
		}
		return what == ""
	})
	return what
}

// readRegular never opens a FIFO, whose content would be lost to the run.
func readRegular(file string) (string, bool) {
	if !stat.IsRegular(file) {
		return "", false
	}
	content, err := os.ReadFile(file)
	return string(content), err == nil
}

// among reports whether word is in a list that is separated by spaces.
func among(word, list string) bool {
	return !strings.Contains(word, " ") && strings.Contains(" "+list+" ", " "+word+" ")
}

func only(text, characters string) bool { return strings.Trim(text, characters) == "" }
