package filemapper

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"cdist/types/filemapper/internal/lines"
)

// keyLine is a line with a key. The options and their gap may be empty.
type keyLine struct {
	indent, options, gap string
	// row holds the type, the key in base64 and any comment.
	row lines.Row
}

func isKeyType(word string) bool {
	return slices.ContainsFunc([]string{"ssh-", "ecdsa-", "sk-", "rsa-sha2-", "webauthn-"}, func(prefix string) bool {
		return strings.HasPrefix(word, prefix)
	})
}

// keyOptionsEnd gives the offset of the first blank outside double quotes, or -1.
func keyOptionsEnd(text string) int {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], `\"`):
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ' ' || c == '\t'):
			return i
		}
	}
	return -1
}

// parseKeyLine also accepts a damaged key, so that one can be removed.
func parseKeyLine(text string) (k keyLine, ok bool) {
	k.indent = lines.Indent(text)
	text = text[len(k.indent):]
	end := keyOptionsEnd(text)
	if end < 0 || text[0] == '#' {
		return k, false
	}
	if !isKeyType(text) {
		k.options, k.gap = text[:end], lines.Indent(text[end:])
		text = text[end+len(k.gap):]
	}
	k.row = lines.Split(text, 3, "")
	return k, len(k.row.Fields) >= 2 && isKeyType(text)
}

func (k keyLine) kind() string    { return k.row.Fields[0] }
func (k keyLine) comment() string { return strings.Join(k.row.Fields[2:], "") }
func (k keyLine) String() string  { return k.indent + k.options + k.gap + k.row.String() }

// fingerprint is the one that ssh-keygen -l shows.
func (k keyLine) fingerprint() string {
	blob, err := base64.StdEncoding.DecodeString(k.row.Fields[1])
	if err != nil {
		blob = []byte(k.row.Fields[1])
	}
	sum := sha256.Sum256(blob)
	return "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])
}

// check refuses a key that sshd could not read. Of a type that the library does
// not know, only the framing can be checked.
func (k keyLine) check() error {
	blob, err := base64.StdEncoding.DecodeString(k.row.Fields[1])
	if err != nil {
		return errors.New("its second word is not whole base64")
	}
	name, rest, _ := cutKeyField(blob)
	if name != k.kind() && (name != ssh.KeyAlgoRSA || !strings.HasPrefix(k.kind(), "rsa-sha2-")) {
		return fmt.Errorf("its data is not of the type %s", k.kind())
	}
	if _, err = ssh.ParsePublicKey(blob); err == nil {
		return nil
	}
	for whole := strings.Contains(err.Error(), "unknown key algorithm"); whole; {
		if _, rest, whole = cutKeyField(rest); whole && len(rest) == 0 {
			return nil
		}
	}
	return errors.New("its data is cut short or damaged")
}

func cutKeyField(blob []byte) (field string, rest []byte, whole bool) {
	const lengthSize = 4
	if len(blob) < lengthSize || int64(binary.BigEndian.Uint32(blob)) > int64(len(blob)-lengthSize) {
		return "", nil, false
	}
	end := lengthSize + int(binary.BigEndian.Uint32(blob))
	return string(blob[lengthSize:end]), blob[end:], true
}

// with gives the line with other options and another comment, in its own spacing.
func (k keyLine) with(options, comment string) keyLine {
	if k.options = options; options == "" {
		k.gap = ""
	} else if k.gap == "" {
		k.gap = " "
	}
	if k.row.Fields = slices.Clone(k.row.Fields[:2]); comment != "" {
		k.row.Fields = append(k.row.Fields, comment)
	}
	return k
}
