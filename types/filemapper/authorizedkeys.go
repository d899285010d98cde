package filemapper

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/lines"
)

// authorizedKeysMapper reads the authorized_keys of sshd(8). A record is a public
// key, whatever its options and comment.
type authorizedKeysMapper struct{ lineBased }

func openAuthorizedKeys(b base) (Mapper, error) {
	return authorizedKeysMapper{b.withEditor(newAuthorizedKeysEditor)}, nil
}

func readKeyWish(wish Wish) (keyLine, error) {
	p := wish.Parameters
	text := strings.Trim(strings.TrimPrefix(p.Get("key"), lines.BOM), " \t\r\n")
	k, ok := parseKeyLine(text)
	switch {
	case strings.Contains(text, "PRIVATE KEY-----"):
		return k, errors.New("--key holds a private key; give the public key, from the file that ends in .pub")
	case strings.HasPrefix(text, "---- BEGIN SSH2"):
		return k, errors.New("--key is a public key in the format of RFC 4716; convert it with ssh-keygen -i")
	case !callable(text):
		return k, errors.New("--key holds a line break; give one public key, or use __ssh_authorized_keys for several")
	case !ok:
		return k, fmt.Errorf("--key %.60q is not a valid public key; give a line such as ssh-ed25519 AAAA... name", text)
	case wish.Absent:
		return k, nil
	}
	if err := k.check(); err != nil {
		return k, fmt.Errorf("--key %.60q is not a valid public key: %w", text, err)
	}
	options, comment := those(append(slices.Clone(p["option"]), k.options), func(option string) bool { return option != "" }), k.comment()
	for _, option := range options {
		if !callable(option) || keyOptionsEnd(option+" ") != len(option) || option[0] == '#' || isKeyType(option) {
			return k, fmt.Errorf(`--option %q would break out of the options; write a value with blanks as name="a b"`, option)
		}
	}
	if p.Has("comment") {
		comment = lines.Trim(p.Get("comment"))
	}
	if !callable(comment) {
		return k, errors.New("--comment must be one line")
	}
	return k.with(strings.Join(options, ","), comment), nil
}

func (authorizedKeysMapper) Claim(wish Wish) (Claim, error) {
	k, err := readKeyWish(wish)
	if err != nil {
		return Claim{}, err
	}
	return claim(wish, k.fingerprint(), fmt.Sprintf("the options %q and the comment %q", k.options, k.comment())), nil
}

func newAuthorizedKeysEditor(file *lines.File) editor {
	return authorizedKeysEditor{file, file.Index(func(text string, add func(string)) {
		if k, ok := parseKeyLine(text); ok {
			add(k.fingerprint())
		}
	})}
}

type authorizedKeysEditor struct {
	*lines.File
	byKey *lines.Index
}

func (e authorizedKeysEditor) plan(wish Wish) (edit, error) {
	w, err := readKeyWish(wish)
	if err != nil {
		return edit{}, err
	}
	key := w.fingerprint()
	found := e.byKey.Lines(key)
	added := fmt.Sprintf("added to %s (%s)", e.Path(), w)
	switch {
	case wish.Absent && len(found) == 0:
		return edit{}, nil
	case wish.Absent:
		return e.remove(Remove, key, found), nil
	case len(found) == 0:
		return newEdit(Add, key, differ("key", nil, []string{w.String()}), func() { e.Append(w.String()) }).saying(added), nil
	}
	// Another line with the same key would let it in without the wanted options.
	surplus := func(kept int) []*lines.Line {
		if wish.Parameters.Has("keep-duplicates") {
			return nil
		}
		return slices.Delete(slices.Clone(found), kept, kept+1)
	}
	if i := slices.IndexFunc(found, func(line *lines.Line) bool { return len(w.differences(line)) == 0 }); i >= 0 {
		return e.remove(Update, key, surplus(i)), nil
	}
	return newEdit(Update, key, w.differences(found[0]), func() {
		k, _ := parseKeyLine(found[0].Text())
		k.row.Fields[0] = w.kind()
		e.Set(found[0], k.with(w.options, w.comment()).String())
		e.Remove(surplus(0)...)
	}).saying(added), nil
}

func (k keyLine) differences(line *lines.Line) []record.Difference {
	old, _ := parseKeyLine(line.Text())
	properties := func(k keyLine) cconfig.Parameters {
		return cconfig.Parameters{"option": {k.options}, "type": {k.kind()}, "comment": {k.comment()}}
	}
	return record.Record{Properties: properties(old)}.Compare(properties(k))
}

func (e authorizedKeysEditor) remove(action Action, key string, found []*lines.Line) edit {
	if len(found) == 0 {
		return edit{}
	}
	text := lines.Trim(found[0].Text())
	return newEdit(action, key, differ("key", []string{text}, nil), func() { e.Remove(found...) }).
		saying(fmt.Sprintf("removed from %s (%s)", e.Path(), text))
}

// Entries names a key after its comment, which is what --keep can match.
func (e authorizedKeysEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	list := newEntryList()
	for line := range e.All() {
		k, ok := parseKeyLine(line.Text())
		if !ok || !callable(line.Text()) || k.check() != nil {
			continue
		}
		key, name := k.fingerprint(), k.comment()
		p := cconfig.Parameters{"key": {lines.Trim(line.Text())}}
		if len(e.byKey.Lines(key)) > 1 {
			p["keep-duplicates"] = nil
		}
		if name == "" {
			name = strings.ReplaceAll(key, "/", "_")
		}
		list.add(key, entryID(name), p)
	}
	return list.entries, nil
}
