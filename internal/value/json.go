package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"cdist/internal/lookalike"
	"cdist/internal/textfile"
)

// ParseJSON reads one JSON value. A blank file is null. Errors start with file and line.
func ParseJSON(file string, content []byte) (Value, error) {
	content = textfile.Decode(content)
	if len(bytes.TrimSpace(content)) == 0 {
		return Value{}, nil
	}
	// The decoder would quietly replace such bytes.
	for offset := 0; offset < len(content); {
		r, size := utf8.DecodeRune(content[offset:])
		if r == utf8.RuneError && size == 1 {
			return Value{}, Position{file, lineAt(content, offset)}.Errorf("invalid JSON: the text is not UTF-8; save it as UTF-8")
		}
		offset += size
	}
	// Only a check of the whole text reports exact offsets.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage))); ok {
		return Value{}, Position{file, lineAt(content, int(syntax.Offset)-1)}.Errorf("invalid JSON: %w%s", syntax, lookalike.Note(content))
	}
	reader := jsonReader{decoder: json.NewDecoder(bytes.NewReader(content)), content: content, at: Position{file, 1}}
	reader.decoder.UseNumber()
	return reader.read(0)
}

func lineAt(content []byte, offset int) int {
	return 1 + bytes.Count(content[:max(0, min(offset, len(content)))], []byte("\n"))
}

type jsonReader struct {
	decoder *json.Decoder
	content []byte
	counted int64    // the offset that at describes
	at      Position // of the last token
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	if err != nil {
		return nil, r.at.Errorf("invalid JSON: %w", err)
	}
	offset := r.decoder.InputOffset()
	r.at.Line += bytes.Count(r.content[r.counted:offset], []byte("\n"))
	r.counted = offset
	return token, nil
}

func (r *jsonReader) read(depth int) (Value, error) {
	if depth > maxDepth {
		return Value{}, r.at.Errorf("data is nested more than %d levels deep", maxDepth)
	}
	token, err := r.token()
	v, at := Value{}, r.at
	switch token := token.(type) {
	case string:
		v = String(token)
	case json.Number:
		v = Number(token.String())
	case bool:
		v = Bool(token)
	case json.Delim:
		v, err = r.members(token == '{', depth)
	}
	return v.At(at), err
}

// members reads the rest of an array or object, whose opening token is consumed.
func (r *jsonReader) members(isObject bool, depth int) (Value, error) {
	var items []Value
	for r.decoder.More() {
		item, err := r.read(depth + 1)
		if err != nil {
			return Value{}, err
		}
		items = append(items, item)
	}
	if _, err := r.token(); err != nil || !isObject {
		return List(items...), err
	}
	pairs := make([]Pair, len(items)/2)
	for i := range pairs {
		key := items[2*i]
		pairs[i] = Pair{key.text, items[2*i+1].At(key.at)}
	}
	return distinctMap(pairs)
}
