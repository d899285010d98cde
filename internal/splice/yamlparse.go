package splice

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

// oddBreaks end a line for the library, but not for an editor or a newer parser.
const oddBreaks = "\r\u0085\u2028\u2029"

// parseYAML gives the first document that is not null.
func parseYAML(source string) (*node, error) {
	if at := strings.IndexRune(source, utf8.RuneError); at >= 0 && !utf8.ValidString(source) {
		return nil, problemAt(at, "the file is not in UTF-8, which YAML needs; convert it with iconv")
	}
	var doubt error
	if at := strings.IndexAny(strings.ReplaceAll(strings.TrimSuffix(source, "\r"), "\r\n", " \n"), oddBreaks+byteOrderMark); at >= 0 {
		doubt = problemAt(at, "the line holds a lone carriage return, a Unicode line break or a byte order mark, which parsers disagree about; remove or escape it")
	}
	r := &yamlReader{source: source, line: 1, column: 1, anchored: map[*yaml.Node]*node{}}
	decoder := yaml.NewDecoder(strings.NewReader(asVersion11(source)))
	root := &node{}
	for count := 1; ; count++ {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, cmp.Or(doubt, brokenYAML(source, err))
		}
		if count > 1 && doubt == nil {
			doubt = problemAt(r.offset(&document), "a second document starts here, so a key names no single value; split the file, or manage it whole with __file")
		}
		if root.kind == null && len(document.Content) > 0 {
			root = r.read(document.Content[0], 0)
		}
	}
	if root.kind == null {
		root = &node{kind: mapping, start: root.start, end: root.end}
	}
	root.doubt = cmp.Or(doubt, root.doubt)
	return root, nil
}

func brokenYAML(source string, err error) error {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	} else if failure.Mark.Line == 0 {
		return broken(source, failure.Mark.Index, "YAML", failure.Message)
	}
	at := lineOffset(source, failure.Mark.Line)
	if isAt(source, skip(source, at, " "), "\t") {
		return broken(source, at, "YAML", "the line is indented with a tab, and YAML needs spaces")
	}
	return broken(source, at, "YAML", failure.Message)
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
	for r.at < len(r.source) && (r.line < y.Line || r.line == y.Line && r.column < y.Column) {
		c, size := utf8.DecodeRuneInString(r.source[r.at:])
		if r.column++; c == '\n' || strings.ContainsRune(oddBreaks, c) && !strings.HasPrefix(r.source[r.at:], "\r\n") {
			r.line, r.column = r.line+1, 1
		}
		r.at += size
	}
	return r.at
}

// read converts a value. One that is left out stands at lead, after its colon or dash.
func (r *yamlReader) read(y *yaml.Node, lead int) *node {
	if y.Kind == yaml.ScalarNode && y.Value == "" && y.Style == 0 && y.Anchor == "" {
		return &node{kind: null, text: "null", style: scalar, start: lead, end: lead}
	}
	n := &node{style: scalar, start: r.offset(y), origin: y}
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
		r.readCollection(n, y)
	}
	if y.Anchor != "" {
		r.anchored[y] = n
	}
	return n
}

func (r *yamlReader) readCollection(n *node, y *yaml.Node) {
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
			r.readKey(n, m, content[0])
		} else if n.style == yamlBlock {
			m.start = skipComments(r.source, n.end, whitespace)
			m.lead = min(m.start+1, len(r.source))
		}
		m.old = r.read(content[stride-1], m.lead)
		if n.end = n.addParsed(m).end; n.kind == list && n.style == flow {
			m.start = m.old.start
		} else if n.kind == mapping && content[0].ShortTag() == "!!merge" {
			n.merge(m.old)
		}
	}
	if bracketed {
		n.end = min(skipComments(r.source, n.end, whitespace+",:")+1, len(r.source))
	}
}

func (r *yamlReader) readKey(n *node, m *member, y *yaml.Node) {
	key := r.read(y, n.end)
	m.key, m.start, m.lead = y.Value, key.start, key.end
	if y.Kind != yaml.ScalarNode {
		m.key = "\x00" + key.JSON()
	}
	if colon := skip(r.source, key.end, blanks); isAt(r.source, colon, ":") && y.Kind == yaml.ScalarNode && key.end > key.start {
		m.lead = colon + 1
	} else {
		n.hazard = "this mapping has a key that is not written as 'name: value'; write it so"
	}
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
