package splice

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

type jsonLocator struct {
	text    string
	decoder *json.Decoder
	// line is that of the offset counted.
	line, counted int
}

func locateJSON(text string) (*Node, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	} else if !json.Valid([]byte(text)) {
		return nil, errors.New("invalid JSON")
	}
	l := jsonLocator{text: text, decoder: json.NewDecoder(strings.NewReader(text)), line: 1}
	l.decoder.UseNumber()
	return l.locate(nil, 0)
}

// next returns the offset of the next token.
func (l *jsonLocator) next() int {
	return len(l.text) - len(strings.TrimLeft(l.text[l.decoder.InputOffset():], " \t\r\n,:"))
}

func (l *jsonLocator) locate(key []string, entry int) (*Node, error) {
	start := l.next()
	l.line, l.counted = l.line+strings.Count(l.text[l.counted:start], "\n"), start
	n := &Node{Key: key, Line: l.line, entry: entry, start: start, inside: start, inFlow: true}
	token, err := l.decoder.Token()
	switch token {
	case nil:
		n.kind = null
	case json.Delim('['):
		err = l.locateMembers(n, list)
	case json.Delim('{'):
		err = l.locateMembers(n, mapping)
	default:
		n.Text = fmt.Sprint(token)
	}
	n.end = int(l.decoder.InputOffset())
	return n, err
}

func (l *jsonLocator) locateMembers(n *Node, k kind) error {
	n.kind, n.isFlow = k, true
	for l.decoder.More() {
		entry, segment := l.next(), strconv.Itoa(len(n.members))
		if k == mapping {
			name, err := l.decoder.Token()
			if err != nil {
				return err
			}
			segment = fmt.Sprint(name)
		}
		member, err := l.locate(n.memberKey(segment), entry)
		if err != nil {
			return err
		}
		n.members = append(n.members, member)
	}
	_, err := l.decoder.Token()
	return err
}
