package localrun

import (
	"bytes"
	"fmt"
)

// checkEncoding refuses a script that an editor saved in a form that neither
// the kernel nor a shell understands.
func checkEncoding(path string, text []byte) error {
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case bytes.HasPrefix(text, []byte("\xef\xbb\xbf")):
		return fmt.Errorf("%s:1: the script starts with a byte order mark (BOM); save it as UTF-8 without a BOM", path)
	case bytes.HasPrefix(text, []byte("\xff\xfe")), bytes.HasPrefix(text, []byte("\xfe\xff")):
		return fmt.Errorf("%s:1: the script is UTF-16 with a byte order mark (BOM); save it as UTF-8 without a BOM", path)
	case bytes.Contains(firstLine, []byte{0}):
		return nil // a compiled program
	case bytes.HasSuffix(firstLine, []byte("\r")):
		return carriageReturnError(path, 1)
	}
	return nil
}

func carriageReturnError(path string, line int) error {
	return fmt.Errorf("%s:%d: the script has Windows line endings (CRLF); save it with Unix line endings (LF), for example with dos2unix", path, line)
}
