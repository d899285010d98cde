package value

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"cdist/internal/lookalike"
	"cdist/internal/textfile"
)

const (
	// maxDepth bounds the nesting of lists and maps.
	maxDepth = 200
	// maxAliasBytes bounds what a document's aliases add to it, since a few
	// lines of aliases to aliases can stand for terabytes.
	maxAliasBytes = 16 << 20
	// nodeBytes is what a node counts for, apart from its text.
	nodeBytes = 16
)

// ParseYAML reads one document. A file without one, such as an empty file, is
// null. Errors start with file and line.
func ParseYAML(file string, content []byte) (Value, error) { return parseYAML(file, content, false) }

// ParseYAMLWithVault is ParseYAML for a caller that decrypts: it takes a value
// with Ansible's tag !vault for Ciphertext.
func ParseYAMLWithVault(file string, content []byte) (Value, error) {
	return parseYAML(file, content, true)
}

func parseYAML(file string, content []byte, takesVault bool) (Value, error) {
	content = textfile.Decode(content)
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	reader := yamlReader{file: file, takesVault: takesVault, anchors: map[*yaml.Node]anchor{}}
	var result Value
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return result, nil
		} else if err != nil {
			return Value{}, yamlError(file, content, err)
		}
		for _, node := range document.Content {
			v, err := reader.read(node, 0)
			switch {
			case err != nil:
				return Value{}, err
			case v.kind == Null:
			case result.kind != Null:
				return Value{}, Position{file, document.Line}.Errorf("a second YAML document starts here; remove the --- or split the file")
			default:
				result = v
			}
		}
	}
}

func yamlError(file string, content []byte, err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return Position{File: file}.Errorf("invalid YAML: %w", err)
	}
	at := Position{file, load.Mark.Line}
	if at.Line == 0 {
		at.Line = lineAt(content, load.Mark.Index)
	}
	// The parser notices an unclosed construct only at the end of the file.
	at.Line = min(at.Line, lineAt(content, len(content)-1))
	message := load.Message
	if strings.Contains(message, "cannot start any token") {
		message += ` (indent with spaces, and quote a value that starts with % or @)`
	}
	if start := load.ContextMark.Line; start != 0 && start != at.Line {
		return at.Errorf("invalid YAML: %s, %s that starts at %s%s", message, load.ContextMsg, Position{file, start}, lookalike.Note(content))
	}
	return at.Errorf("invalid YAML: %s%s", message, lookalike.Note(content))
}

type yamlReader struct {
	file       string
	takesVault bool
	anchors    map[*yaml.Node]anchor // those that have been read to their end
	size       int                   // of all that was read, with aliases expanded
	aliased    int                   // the part of size that aliases added
}

type anchor struct {
	value Value
	size  int
}

func (r *yamlReader) at(node *yaml.Node) Position { return Position{r.file, node.Line} }

func (r *yamlReader) read(node *yaml.Node, depth int) (v Value, err error) {
	if depth > maxDepth {
		return Value{}, r.at(node).Errorf("data is nested more than %d levels deep", maxDepth)
	}
	before := r.size
	r.size += nodeBytes + len(node.Value)
	switch node.Kind {
	case yaml.AliasNode:
		v, err = r.alias(node)
	case yaml.SequenceNode:
		v, err = r.sequence(node, depth)
	case yaml.MappingNode:
		v, err = r.mapping(node, depth)
	default:
		v, err = r.scalar(node)
	}
	if node.Anchor != "" {
		r.anchors[node] = anchor{v, r.size - before}
	}
	return v.At(r.at(node)), err
}

func (r *yamlReader) alias(node *yaml.Node) (Value, error) {
	target, ok := r.anchors[node.Alias]
	if !ok {
		return Value{}, r.at(node).Errorf("the alias *%s stands inside its own anchor", node.Value)
	}
	r.size += target.size
	r.aliased += target.size
	if r.aliased > maxAliasBytes {
		return Value{}, r.at(node).Errorf("with the alias *%s, aliases expand to more than %d MiB; nest fewer of them", node.Value, maxAliasBytes>>20)
	}
	return target.value, nil
}

func (r *yamlReader) scalar(node *yaml.Node) (Value, error) {
	if blank, found := blankAsSyntax(node.Value); found && node.Style == 0 {
		return Value{}, r.at(node).Errorf("this line or the next has %s, which to YAML is a letter; type a plain space, or quote the text if it is meant", lookalike.Name(blank))
	}
	if r.takesVault && node.Tag == "!vault" {
		return Ciphertext(node.Value), nil
	}
	switch tag := node.ShortTag(); tag {
	case "!!null":
		return Value{}, nil
	case "!!int", "!!float":
		return Number(node.Value), nil
	case "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(node.Value), ""))
		if err != nil {
			return Value{}, r.at(node).Errorf("invalid !!binary value: %w", err)
		}
		return String(string(decoded)), nil
	case "!!bool", "!!str", "!!timestamp", "!!merge", "!":
		v := String(node.Value)
		if _, ok := booleanWord(node.Value); ok && (node.Style == 0 || tag == "!!bool") {
			v.form = formBool
		}
		return v, nil
	default:
		return Value{}, r.at(node).Errorf("unsupported YAML tag %s; quote a value that starts with !", tag)
	}
}

// blankAsSyntax finds, in unquoted text, a look-alike of a space in a place where
// a plain one would have indented or separated. Between two words it is data.
func blankAsSyntax(text string) (blank rune, found bool) {
	for i, r := range text {
		if !lookalike.IsBlank(r) {
			continue
		}
		before, after := text[:i], text[i+utf8.RuneLen(r):]
		startsComment := after == "#" || strings.HasPrefix(after, "# ")
		if before == "" || before == "-" || after == "" || startsComment || strings.ContainsAny(before[i-1:], ": \n") {
			return r, true
		}
	}
	return 0, false
}

func (r *yamlReader) sequence(node *yaml.Node, depth int) (v Value, err error) {
	items := make([]Value, len(node.Content))
	for i, child := range node.Content {
		if items[i], err = r.read(child, depth+1); err != nil {
			return Value{}, err
		}
	}
	return List(items...), nil
}

func (r *yamlReader) mapping(node *yaml.Node, depth int) (Value, error) {
	var inherited, own []Pair
	for i := 0; i+1 < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		key, err := r.read(keyNode, depth+1)
		if err != nil {
			return Value{}, err
		}
		v, err := r.read(node.Content[i+1], depth+1)
		if err != nil {
			return Value{}, err
		}
		switch {
		case keyNode.Value == "<<" && keyNode.Style == 0:
			if inherited, err = inherit(inherited, v); err != nil {
				return Value{}, err
			}
		case key.kind == Null:
			own = append(own, Pair{keyNode.Value, v.At(key.at)})
		case key.kind == Scalar:
			own = append(own, Pair{key.text, v.At(key.at)})
		default:
			return Value{}, key.at.Errorf("a key must be a scalar, not %s; quote text that starts with { or [", key.kind)
		}
	}
	result, err := distinctMap(own)
	if err != nil || inherited == nil {
		return result, err
	}
	return Map(append(inherited, own...)...), nil
}

// inherit adds the entries that a merge key brings; the earliest source wins.
func inherit(inherited []Pair, from Value) ([]Pair, error) {
	sources := from.Items()
	if from.kind != Sequence {
		sources = []Value{from}
	}
	have := map[string]bool{}
	for _, pair := range inherited {
		have[pair.Key] = true
	}
	for _, source := range sources {
		if source.kind != Mapping {
			return nil, source.at.Errorf("the merge key << takes maps, not %s", source.kind)
		}
		for _, pair := range source.Pairs() {
			if !have[pair.Key] {
				have[pair.Key] = true
				inherited = append(inherited, pair)
			}
		}
	}
	return inherited, nil
}

// distinctMap is Map, but refuses to drop one of a key's differing values.
func distinctMap(pairs []Pair) (Value, error) {
	result := Map(pairs...)
	if len(result.Pairs()) == len(pairs) {
		return result, nil
	}
	for _, pair := range pairs {
		if last, _ := result.Get(pair.Key); !last.Equal(pair.Value) {
			return Value{}, last.at.Errorf("the key %q already has another value at line %d; remove one of them", pair.Key, pair.Value.at.Line)
		}
	}
	return result, nil
}
