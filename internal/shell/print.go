package shell

import (
	_ "embed"
	"strings"
)

// PrintFunctions defines cdist_literal and cdist_bytes, which print exactly the
// same bytes in every shell and locale.
//
//go:embed print.sh
var PrintFunctions string

// PrintChunk is the most bytes for one call of cdist_bytes. Encoded, they stay
// below the 128 KiB that Linux allows an argument or a variable of a program.
const PrintChunk = 30 << 10

// PrintFormat returns the word that makes cdist_bytes print data. It is ASCII,
// since some shells refuse or damage other bytes depending on the locale.
func PrintFormat(data []byte) string {
	var word strings.Builder
	word.Grow(len(data) + 2)
	word.WriteByte('\'')
	for i, b := range data {
		if b > '~' || b < ' ' && b != '\n' && b != '\t' || b == '%' || b == '\\' || b == '\'' || b == '-' && i == 0 {
			word.Write([]byte{'\\', '0' + b>>6, '0' + b>>3&7, '0' + b&7})
		} else {
			word.WriteByte(b)
		}
	}
	word.WriteByte('\'')
	return word.String()
}
