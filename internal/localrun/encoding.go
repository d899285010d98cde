package localrun

import (
	"bytes"
	"fmt"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/textfile"
)

// CheckEncoding refuses a script that an editor saved in a form that neither
// the kernel nor a shell understands.
func CheckEncoding(path string, text []byte, isShell bool) error {
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case !bytes.Equal(textfile.Decode(text), text):
		return fmt.Errorf("%s:1: the script starts with a byte order mark (BOM); save it as UTF-8 without a BOM", path)
	case bytes.Contains(firstLine, []byte{0}):
		return nil // a compiled program
	case len(firstLine) == len(text) && bytes.Contains(text, []byte("\r")):
		return fmt.Errorf("%s:1: the script's lines end in carriage returns (CR); save it with Unix line endings (LF)", path)
	case bytes.HasSuffix(firstLine, []byte("\r")):
		return carriageReturnError(path, 1)
	case isShell && bytes.Contains(text, []byte("\r\n")):
		return checkCommandEndings(path, text)
	}
	return nil
}

// checkCommandEndings finds CRLF in a file with mixed line endings. Inside
// quotes and here-documents a carriage return is data.
func checkCommandEndings(path string, text []byte) error {
	file, _ := parseShell(text)
	if file == nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if _, ok := node.(*syntax.Stmt); !ok {
			continue
		}
		// The parser reads CRLF as a newline and may count the CR as part of a word.
		end := min(int(node.End().Offset()), len(text))
		if bytes.HasPrefix(text[end:], []byte("\r\n")) || bytes.HasPrefix(text[max(end-1, 0):], []byte("\r\n")) {
			return carriageReturnError(path, int(node.End().Line()))
		}
	}
	return nil
}

func carriageReturnError(path string, line int) error {
	return fmt.Errorf("%s:%d: the script has Windows line endings (CRLF); save it with Unix line endings (LF), for example with dos2unix", path, line)
}
