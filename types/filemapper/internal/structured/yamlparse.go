package structured

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const mergeKey = "<<"

func parseYAML(source string) (*node, error) {
	if at := strings.IndexFunc(source, func(r rune) bool { return r == utf8.RuneError }); at >= 0 && !utf8.ValidString(source) {
		return nil, problemAt(at, "the file is not in UTF-8, which YAML needs; convert it with iconv")
	}
	// The library would count lines where an editor and newer parsers see none.
	if at := strings.IndexAny(strings.ReplaceAll(strings.TrimSuffix(source, "\r"), "\r\n", " \n"), "\r\u0085\u2028\u2029\ufeff"); at >= 0 {
		return nil, problemAt(at, "the line holds a lone carriage return, a Unicode line break or a byte order mark, which parsers disagree about; remove or escape it")
	}
	r := &yamlReader{source: source, line: 1, column: 1, anchored: map[*yaml.Node]*node{}}
	decoder := yaml.NewDecoder(strings.NewReader(asVersion11(source)))
	var document, second yaml.Node
	err := decoder.Decode(&document)
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			return nil, problemAt(r.offset(&second), "a second document starts here, so a key names no single value; split the file, or manage it whole with __file")
		}
	}
	if failure, ok := errors.AsType[*yaml.LoadError](err); ok {
		if failure.Mark.Line == 0 {
			return nil, broken(source, failure.Mark.Index, "YAML", failure.Message)
		}
		at := lineOffset(source, failure.Mark.Line)
		if isAt(source, skip(source, at, " "), "\t") {
			return nil, broken(source, at, "YAML", "the line is indented with a tab, and YAML needs spaces")
		}
		return nil, broken(source, at, "YAML", failure.Message)
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(document.Content) == 0 {
		return &node{kind: mapping}, nil
	}
	root, err := r.read(document.Content[0], 0)
	if err == nil && root.kind == null {
		return &node{kind: mapping, start: root.start, end: root.end}, nil
	}
	return root, err
}

// asVersion11 changes a directive for YAML 1.2, which the library refuses, and keeps all offsets.
func asVersion11(source string) string {
	at := skipComments(source, 0, whitespace)
	if rest, found := strings.CutPrefix(source[at:], "%YAML 1.2"); found {
		return source[:at] + "%YAML 1.1" + rest
	}
	return source
}

// yamlReader finds the bytes of the library's nodes, which only know the line and
// column of their start.
type yamlReader struct {
	source string
	// at is the offset of line and column. It only moves forward, so a long line is read once.
	at, line, column int
	anchored         map[*yaml.Node]*node
}

func (r *yamlReader) offset(y *yaml.Node) int {
	for ; r.line < y.Line; r.line++ {
		r.at, r.column = nextLine(r.source, r.at), 1
	}
	for ; r.column < y.Column; r.column++ {
		_, size := utf8.DecodeRuneInString(r.source[r.at:])
		r.at += size
	}
	return r.at
}

// read converts a value. One that is left out stands at lead, after its colon or dash.
func (r *yamlReader) read(y *yaml.Node, lead int) (*node, error) {
	if y.Kind == yaml.ScalarNode && y.Value == "" && y.Style == 0 && y.Anchor == "" {
		return &node{kind: null, text: "null", style: scalar, start: lead, end: lead}, nil
	}
	n := &node{style: scalar, start: r.offset(y)}
	switch y.Kind {
	case yaml.AliasNode:
		n.kind, n.text, n.end = opaque, "*"+y.Value, min(n.start+1+len(y.Value), len(r.source))
		n.hazard = "this is an alias of another value; write the value out in the file"
		if n.target = r.anchored[y.Alias]; n.target != nil {
			n.target.hazard = "an alias repeats this value elsewhere, which would change too; write the value out there"
		}
	case yaml.ScalarNode:
		n.kind, n.text = yamlScalar(y)
		r.measureScalar(n, y)
	default:
		if err := r.readCollection(n, y); err != nil {
			return nil, err
		}
	}
	if y.Anchor != "" {
		r.anchored[y] = n
	}
	return n, nil
}

func (r *yamlReader) readCollection(n *node, y *yaml.Node) (err error) {
	n.kind, n.style, n.end = list, yamlBlock, skipProperties(r.source, n.start)
	stride := 1
	if y.Kind == yaml.MappingNode {
		n.kind, stride = mapping, 2
	}
	// A pair within a list has no braces, even if its key starts with some.
	bracketed := y.Style&yaml.FlowStyle != 0 && isAt(r.source, n.end, "[{") &&
		(len(y.Content) == 0 || y.Content[0].Line != y.Line || y.Content[0].Column != y.Column)
	if bracketed {
		n.style, n.end = flow, n.end+1
	} else if y.Style&yaml.FlowStyle != 0 {
		n.hazard = "this mapping has no braces; add them"
	}
	for content := range slices.Chunk(y.Content, stride) {
		m := &member{lead: n.end}
		if n.kind == mapping {
			err = r.readKey(n, m, content[0])
		} else if n.style == yamlBlock {
			m.start = skipComments(r.source, n.end, whitespace)
			m.lead = min(m.start+1, len(r.source))
		}
		if err == nil {
			m.old, err = r.read(content[stride-1], m.lead)
		}
		if err == nil {
			err = n.addParsed(m)
		}
		if err != nil {
			return err
		}
		if n.end = m.old.end; n.kind == list && n.style == flow {
			m.start = m.old.start
		} else if n.kind == mapping && content[0].ShortTag() == "!!merge" {
			n.merge(m.old)
		}
	}
	if bracketed {
		n.end = min(skipComments(r.source, n.end, whitespace+",:")+1, len(r.source))
	}
	return nil
}

func (r *yamlReader) readKey(n *node, m *member, y *yaml.Node) error {
	key, err := r.read(y, n.end)
	if err != nil {
		return err
	}
	m.key, m.start, m.lead = y.Value, key.start, key.end
	if y.Kind != yaml.ScalarNode {
		m.key = "\x00" + show(key)
	}
	if colon := skip(r.source, key.end, blanks); isAt(r.source, colon, ":") && y.Kind == yaml.ScalarNode && key.end > key.start {
		m.lead = colon + 1
	} else {
		n.hazard = "this mapping has a key that is not written as 'name: value'; write it so"
	}
	return nil
}

// merge notes what the value of a merge key brings in. The earlier mapping wins.
func (n *node) merge(value *node) {
	value.hazard = "this merge key brings in values from elsewhere; write them out in the file"
	n.merged = map[string]*node{}
	sources := []*member{{value: value}}
	if value.kind == list {
		sources = value.members
	}
	for _, m := range slices.Backward(sources) {
		source := cmp.Or(m.value.target, m.value)
		maps.Copy(n.merged, source.merged)
		for key, own := range source.byKey {
			n.merged[key] = own.value
		}
	}
}

// skipProperties gives the start of a value that may have an anchor and a tag.
func skipProperties(source string, at int) int {
	for isAt(source, at, "&!") {
		at = skipComments(source, propertyEnd(source, at), whitespace)
	}
	return at
}

func propertyEnd(source string, at int) int {
	for at < len(source) && !isAt(source, at, whitespace+",]}") {
		at++
	}
	return at
}

// measureScalar finds the end of a scalar.
func (r *yamlReader) measureScalar(n *node, y *yaml.Node) {
	source, at := r.source, skipProperties(r.source, n.start)
	switch {
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		n.end = quotedEnd(source, at)
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		n.style, n.end = yamlBlockScalar, lineEnd(source, foldedEnd(source, lineEnd(source, at), y.Value))
		// Blank lines at the end belong to the value if it keeps them, or if they hold its spaces.
		for range strings.Count(y.Value[len(strings.TrimRight(y.Value, whitespace)):], "\n") - 1 {
			n.end = lineEnd(source, nextLine(source, n.end))
		}
	case y.Value == "":
		n.end = propertyEnd(source, n.start)
		if next := skip(source, n.end, blanks); isAt(source, next, "&!") {
			n.end = propertyEnd(source, next)
		}
	default:
		n.end = foldedEnd(source, at, y.Value)
	}
}

func quotedEnd(source string, start int) int {
	for at := start + 1; at < len(source); at++ {
		if source[start] == '"' && source[at] == '\\' || source[start] == '\'' && strings.HasPrefix(source[at:], "''") {
			at++
		} else if source[at] == source[start] {
			return at + 1
		}
	}
	return len(source)
}

// foldedEnd gives the end of a value without escapes, which differs from its text only in whitespace.
func foldedEnd(source string, at int, value string) int {
	for i := range len(value) {
		if !isAt(value, i, whitespace) {
			at = min(skip(source, at, whitespace)+1, len(source))
		}
	}
	return at
}

var (
	// yamlNumber matches the numbers that JSON and both versions of YAML read alike.
	yamlNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+([eE][-+]\d+)?)?$`)
	})
	// yamlNoString matches the plain scalars that some version of YAML takes for no string.
	yamlNoString = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null|~|=|<<|\d{4}-\d\d?-\d\d?([t\s].*)?|[-+]?(\.inf|\.nan|` +
			`0[xob][\da-f_]+|(\d[\d_]*\.?[\d_]*|\.[\d_]+)(e[-+]?\d+)?|\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?))$`)
	})
)

func yamlScalar(y *yaml.Node) (kind, string) {
	switch tag := y.ShortTag(); {
	case y.Style&yaml.TaggedStyle != 0 && tag != "!!str":
		return opaque, tag + " " + y.Value
	case y.Style != 0:
		return text, y.Value
	case tag == "!!null":
		return null, "null"
	case tag == "!!bool":
		return boolean, strings.ToLower(y.Value)
	case yamlNumber().MatchString(y.Value):
		return number, y.Value
	case tag != "!!str" || yamlNoString().MatchString(y.Value):
		return opaque, y.Value
	}
	return text, y.Value
}
