package value

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Print returns the value for a shell script: a scalar and a newline, a list of
// scalars one a line, null as an empty line, and anything else as one line of JSON.
func (v Value) Print() string {
	if v.kind == Null || v.kind == Scalar {
		return v.text + "\n"
	}
	if texts, ok := v.Texts(); ok {
		if len(texts) == 0 {
			return ""
		}
		return strings.Join(texts, "\n") + "\n"
	}
	return string(v.JSON()) + "\n"
}

// Texts returns the spellings of a scalar or of a list of scalars.
func (v Value) Texts() ([]string, bool) {
	if v.kind == Scalar {
		return []string{v.text}, true
	}
	texts := make([]string, len(v.Items()))
	for i, item := range v.Items() {
		if item.kind != Scalar {
			return nil, false
		}
		texts[i] = item.text
	}
	return texts, v.kind == Sequence
}

// JSON returns the value on one line, without a final newline. A scalar whose
// spelling JSON has no room for, such as 0644 or no, becomes a string.
func (v Value) JSON() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	v.writeJSON(&out, func(text string) {
		_ = encoder.Encode(text) // a string into memory cannot fail
		out.Truncate(out.Len() - len("\n"))
	})
	return out.Bytes()
}

// MarshalJSON lets a Value stand inside other JSON.
func (v Value) MarshalJSON() ([]byte, error) { return v.JSON(), nil }

func (v Value) writeJSON(out *bytes.Buffer, writeString func(string)) {
	switch v.kind {
	case Null:
		out.WriteString("null")
	case Scalar:
		truth, isBool := v.Boolean()
		switch word := strconv.FormatBool(truth); {
		case isBool && strings.EqualFold(v.text, word):
			out.WriteString(word)
		case v.form == formNumber && isJSONNumber(v.text):
			out.WriteString(v.text)
		default:
			writeString(v.text)
		}
	case Sequence:
		out.WriteByte('[')
		for i, item := range v.Items() {
			if i > 0 {
				out.WriteByte(',')
			}
			item.writeJSON(out, writeString)
		}
		out.WriteByte(']')
	case Mapping:
		out.WriteByte('{')
		for i, pair := range v.Pairs() {
			if i > 0 {
				out.WriteByte(',')
			}
			writeString(pair.Key)
			out.WriteByte(':')
			pair.Value.writeJSON(out, writeString)
		}
		out.WriteByte('}')
	}
}

func isJSONNumber(text string) bool {
	return text != "" && strings.Contains("-0123456789", text[:1]) && json.Valid([]byte(text))
}

// YAML returns the value in block style, without a final newline. Numbers and
// booleans keep their spelling. A string is quoted wherever a reader of YAML 1.1
// or 1.2 could take it for something else, and stays on one line.
func (v Value) YAML() (string, error) {
	out, err := yaml.Dump(v.yamlNode(), yaml.WithIndent(2), yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
	return strings.TrimSuffix(string(out), "\n"), err
}

func (v Value) yamlNode() *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: v.text}
	switch v.kind {
	case Null:
		node.Value = "null"
	case Scalar:
		if v.form == formString && !isPlainWord(v.text) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case Sequence:
		node.Kind = yaml.SequenceNode
		for _, item := range v.Items() {
			node.Content = append(node.Content, item.yamlNode())
		}
	case Mapping:
		node.Kind = yaml.MappingNode
		for _, pair := range v.Pairs() {
			node.Content = append(node.Content, String(pair.Key).yamlNode(), pair.Value.yamlNode())
		}
	}
	return node
}

func isPlainWord(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz_/"
	lower := strings.ToLower(text)
	_, isBool := booleanWord(lower)
	return !isBool && lower != "" && lower != "null" && lower != "y" && lower != "n" &&
		strings.Contains(letters, lower[:1]) && strings.Trim(lower, letters+"0123456789.-") == ""
}
