package value

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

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
