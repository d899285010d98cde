// Package script assembles a combined script from parts and follows its
// progress. Each part runs in a subshell with its own stdin and output, so that
// nothing it does (exit, cd, variables, reading) reaches the next one.
package script

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cdist/internal/shell"
)

//go:embed runner.sh
var runner string

var runnerLibrary = sync.OnceValue(func() string { return shell.PrintFunctions + shell.Compact(runner) })

//go:embed follow.sh
var follower string

// Part is one object's share of a script.
type Part struct {
	// Heading is the comment above the part.
	Heading string
	// Code runs under set -e, and Libraries hold the functions that it calls.
	Code      string
	Libraries []string
	// Before runs ahead of Code, as part of it. OnSuccess and OnFailure follow
	// outside its subshell, with its status in $part_status.
	Before, OnSuccess, OnFailure string
	// MayStartDaemons sends the part's output through files.
	MayStartDaemons bool
	// Live has those files passed on while the part runs, unless it is quick.
	Live bool
	// Sensitive code is left out of the copy that is kept.
	Sensitive bool
}

// Script is a combined script.
type Script struct {
	Title             string
	Number            int
	WorkDir, StateDir string
	// Preamble precedes the parts. Unlike a library, it reaches nothing outside this script.
	Preamble string
	Parts    []Part

	tag string
}

// StopCode gives code that, run beside the script, makes it end before its next part.
func (s *Script) StopCode() string { return ": >" + s.stopFile() }

// UnlessStopped gives code that ends its shell if the script was stopped or has failed.
func (s *Script) UnlessStopped() string { return "[ ! -e " + s.stopFile() + " ] || exit 1\n" }

func (s *Script) stopFile() string {
	return shell.Quote(fmt.Sprintf("%s/payload/%d.stop", s.WorkDir, s.Number))
}

// Libraries lists the functions that the script calls.
func (s *Script) Libraries() []string {
	libraries := []string{runnerLibrary()}
	if slices.ContainsFunc(s.Parts, func(part Part) bool { return part.Live }) {
		libraries = append(libraries, shell.Compact(follower))
	}
	for _, part := range s.Parts {
		for _, library := range part.Libraries {
			if library != "" && !slices.Contains(libraries, library) {
				libraries = append(libraries, library)
			}
		}
	}
	return libraries
}

// Text gives the script for a new shell.
func (s *Script) Text() []byte { return s.text(s.Libraries(), false) }

// BareText gives the script for a shell that has the Libraries.
func (s *Script) BareText() []byte { return s.text(nil, false) }

// KeptText is Text without the sensitive parts.
func (s *Script) KeptText() []byte { return s.text(s.Libraries(), true) }

func (s *Script) text(libraries []string, redact bool) []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "#!/bin/sh\n%s\ncdist_work=%s\ncdist_state=%s\nscript_number=%d\nscript_tag=%s\n",
		comment(s.Title), shell.Quote(s.WorkDir), shell.Quote(s.StateDir), s.Number, s.marker())
	for _, library := range libraries {
		text.WriteString("\n" + library + "\n")
	}
	text.WriteString(s.Preamble)
	for i, part := range s.Parts {
		code, output := strings.TrimSuffix(part.Code, "\n"), "2>&1"
		if redact && part.Sensitive {
			code = ": 'sensitive code is not kept'"
		}
		if part.MayStartDaemons {
			output = `>"$part_out" 2>"$part_err"`
		}
		follow, unfollow := "", ""
		if part.Live {
			follow, unfollow = "part_follow\n", "part_unfollow\n"
		}
		fmt.Fprintf(&text, "\n%s\npart_begin %d\n%s(\nset -e\n%s\n) </dev/null %s\n", comment(part.Heading), i, follow, part.Before+code, output)
		if unfollow+part.OnSuccess+part.OnFailure == "" {
			text.WriteString("part_end $?\n")
		} else {
			fmt.Fprintf(&text, "part_status=$?\n%sif [ $part_status -eq 0 ]; then :\n%selse :\n%sfi\npart_end $part_status\n", unfollow, part.OnSuccess, part.OnFailure)
		}
	}
	return text.Bytes()
}

func (s *Script) marker() string {
	if s.tag == "" {
		s.tag = rand.Text()
	}
	return s.tag
}

// comment keeps to printable ASCII, which every shell reads in every locale.
func comment(text string) string {
	return "# " + strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, text)
}

// WriteFile gives code that writes content to the file that word expands to, given
// shell.PrintFunctions. Plain text stays readable, as a here-document.
func WriteFile(word string, content []byte) string {
	plain := len(content) > 0 && content[len(content)-1] == '\n' && !slices.ContainsFunc(content, func(b byte) bool {
		return b > '~' || b < ' ' && b != '\n' && b != '\t'
	})
	// Above this size a shell keeps a here-document in a temporary file.
	const largestPiped = 4096
	if plain && len(content) <= largestPiped {
		end := "CDIST_END"
		for bytes.Contains(content, []byte(end)) {
			end += "_"
		}
		// The shell reads a byte at a time, which beats a process only for little text.
		copier := "cat"
		if len(content) <= 512 {
			copier = "cdist_copy_lines"
		}
		return fmt.Sprintf("%s >%s <<'%s'\n%s%s\n", copier, word, end, content, end)
	}
	code := ": >" + word + "\n"
	for chunk := range slices.Chunk(content, shell.PrintChunk) {
		code += "cdist_bytes " + shell.PrintFormat(chunk) + " >>" + word + "\n"
	}
	return code
}
