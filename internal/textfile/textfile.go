// Package textfile reads the text files that users write, however their editor
// saved them.
package textfile

import (
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a byte order mark, and turns the UTF-16 that one announces into
// UTF-8. All other bytes stay as they are, line endings and invalid UTF-8 too.
func Decode(content []byte) []byte {
	// These decoders do not fail: broken UTF-16 becomes U+FFFD.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text
}

// Read is os.ReadFile followed by Decode.
func Read(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	return Decode(content), err
}

// UnixLines turns each CRLF, and each lone CR, into LF.
func UnixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
