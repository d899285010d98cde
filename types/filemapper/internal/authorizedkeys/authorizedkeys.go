// Package authorizedkeys reads the authorized_keys of sshd(8). A record is a public
// key, whatever its options and comment.
package authorizedkeys

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

type mapper struct{ format.LineBased }

func Open(b format.Base) (format.Mapper, error) {
	return mapper{b.WithEditor(newEditor)}, nil
}

func readWish(wish format.Wish) (keyLine, error) {
	p := wish.Parameters
	text := strings.Trim(strings.TrimPrefix(p.Get("key"), lines.BOM), " \t\r\n")
	k, ok := parseKeyLine(text)
	switch {
	case strings.Contains(text, "PRIVATE KEY-----"):
		return k, errors.New("--key holds a private key; give the public key, from the file that ends in .pub")
	case strings.HasPrefix(text, "---- BEGIN SSH2"):
		return k, errors.New("--key is a public key in the format of RFC 4716; convert it with ssh-keygen -i")
	case !format.Callable(text):
		return k, errors.New("--key holds a line break; give one public key, or use __ssh_authorized_keys for several")
	case !ok:
		return k, fmt.Errorf("--key %.60q is not a valid public key; give a line such as ssh-ed25519 AAAA... name", text)
	case wish.Absent:
		return k, nil
	}
	if err := k.check(); err != nil {
		return k, fmt.Errorf("--key %.60q is not a valid public key: %w", text, err)
	}
	join := joinOptions
	if p.Has("unchecked-options") {
		join = joinUnchecked
	}
	options, err := join(append(slices.Clone(p["option"]), k.options))
	if err != nil {
		return k, err
	}
	comment := k.comment()
	if p.Has("comment") {
		comment = lines.Trim(p.Get("comment"))
	}
	if !format.Callable(comment) {
		return k, errors.New("--comment must be one line")
	}
	return k.with(options, comment), nil
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	k, err := readWish(wish)
	if err != nil {
		return "", "", err
	}
	return k.fingerprint(), fmt.Sprintf("the options %q and the comment %q", k.options, k.comment()), nil
}

func newEditor(file *lines.File) format.Editor {
	return editor{file, file.Index(func(text string, add func(string)) {
		if k, ok := parseKeyLine(text); ok {
			add(k.fingerprint())
		}
	})}
}

type editor struct {
	*lines.File
	byKey *lines.Index
}

func (e editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := readWish(wish)
	if err != nil {
		return format.Edit{}, err
	}
	key := w.fingerprint()
	found := e.byKey.Lines(key)
	added := fmt.Sprintf("added to %s (%s)", e.Path(), w)
	switch {
	case wish.Absent && len(found) == 0:
		return format.Edit{}, nil
	case wish.Absent:
		return e.remove(format.Remove, key, found), nil
	case len(found) == 0:
		return format.Replace(key, "key", nil, []string{w.String()}, func() { e.Append(w.String()) }).Saying(added), nil
	}
	// Another line with the same key would let it in without the wanted options.
	surplus := func(kept int) []*lines.Line {
		if wish.Parameters.Has("keep-duplicates") {
			return nil
		}
		return slices.Delete(slices.Clone(found), kept, kept+1)
	}
	if i := slices.IndexFunc(found, func(line *lines.Line) bool { return len(w.differences(line)) == 0 }); i >= 0 {
		return e.remove(format.Update, key, surplus(i)), nil
	}
	return format.NewEdit(format.Update, key, w.differences(found[0]), func() {
		k, _ := parseKeyLine(found[0].Text())
		k.row.Fields[0] = w.kind()
		e.Set(found[0], k.with(w.options, w.comment()).String())
		e.Remove(surplus(0)...)
	}).Saying(added), nil
}

func (k keyLine) differences(line *lines.Line) []record.Difference {
	old, _ := parseKeyLine(line.Text())
	properties := func(k keyLine) cconfig.Parameters {
		return cconfig.Parameters{"option": {k.options}, "type": {k.kind()}, "comment": {k.comment()}}
	}
	return record.Record{Properties: properties(old)}.Compare(properties(k))
}

func (e editor) remove(action format.Action, key string, found []*lines.Line) format.Edit {
	if len(found) == 0 {
		return format.Edit{}
	}
	text := lines.Trim(found[0].Text())
	return format.NewEdit(action, key, format.Differ("key", []string{text}, nil), func() { e.Remove(found...) }).
		Saying(fmt.Sprintf("removed from %s (%s)", e.Path(), text))
}

// Entries names a key after its comment, which is what --keep can match.
func (e editor) Entries(cconfig.Parameters) []format.Entry {
	list := format.NewEntryList()
	for line := range e.All() {
		k, ok := parseKeyLine(line.Text())
		if !ok || !format.Callable(line.Text()) || k.check() != nil {
			continue
		}
		key, name := k.fingerprint(), k.comment()
		p := cconfig.Parameters{"key": {lines.Trim(line.Text())}}
		if len(e.byKey.Lines(key)) > 1 {
			p["keep-duplicates"] = nil
		}
		if options, err := joinOptions([]string{k.options}); err != nil || options != k.options {
			p["unchecked-options"] = nil
		}
		if name == "" {
			name = strings.ReplaceAll(key, "/", "_")
		}
		list.Add(key, format.EntryID(name), p)
	}
	return list.Entries
}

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
