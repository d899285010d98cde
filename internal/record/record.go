// Package record is what providers and mappers have in common: an id with
// properties, its text form for scripts, and its comparison with a wish.
package record

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
)

// Record is one thing found on a target, such as a package or a hosts entry.
type Record struct {
	ID         string
	Properties cconfig.Parameters
}

// Difference is one property that is not as wanted. Old or New is nil where
// the property is or becomes unset.
type Difference struct {
	Property string   `json:"property"`
	Old      []string `json:"old"`
	New      []string `json:"new"`
}

// Compare lists the wanted properties that the record lacks or holds with other
// values, sorted by name. Lists are compared as a whole.
func (r Record) Compare(wanted cconfig.Parameters) []Difference {
	var differences []Difference
	for _, name := range wanted.Names() {
		if !slices.Equal(r.Properties[name], wanted[name]) {
			differences = append(differences, Difference{Property: name, Old: r.Properties[name], New: wanted[name]})
		}
	}
	return differences
}

// Parse reads records in their text form: name=value lines, id= first, a blank
// line between records. Errors name the source, which is the script that
// printed the text, and never show a value, since it may be a secret.
func Parse(source string, text []byte) ([]Record, error) {
	var records []Record
	inRecord, number := false, 0
	for line := range strings.Lines(string(text)) {
		number++
		line = strings.TrimSuffix(line, "\n")
		if line == "" {
			inRecord = false
			continue
		}
		name, value, err := parseLine(line, inRecord)
		if err != nil {
			return nil, fmt.Errorf("%s printed a malformed record: line %d of its output %w", source, number, err)
		}
		if inRecord {
			properties := records[len(records)-1].Properties
			properties[name] = append(properties[name], value)
		} else {
			records = append(records, Record{ID: value, Properties: cconfig.Parameters{}})
			inRecord = true
		}
	}
	return records, nil
}

func parseLine(line string, inRecord bool) (name, value string, err error) {
	name, value, found := strings.Cut(line, "=")
	switch {
	case line == "\r":
		return "", "", errors.New("is a lone carriage return; end lines with a plain newline")
	case !found || name == "":
		return "", "", errors.New(`is not name=value; write a newline inside a value as \n`)
	case strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' }):
		return "", "", errors.New("has a space or a control character in the name before =")
	case !inRecord && name != "id":
		return "", "", fmt.Errorf("starts a record with %s=; id= must come first", name)
	case inRecord && name == "id":
		return "", "", errors.New("is a second id=; print a blank line between records")
	case !inRecord && value == "":
		return "", "", errors.New("has an empty id; does the script skip blank lines?")
	}
	value, err = unescape(value)
	return name, value, err
}

var (
	escaper   = strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\n`, "\n")
)

func unescape(value string) (string, error) {
	if !strings.Contains(value, `\`) {
		return value, nil
	}
	plain := unescaper.Replace(value)
	if escaper.Replace(plain) != value {
		return "", errors.New(`has a backslash that is neither \n nor \\; write a backslash as \\`)
	}
	return plain, nil
}

// Format gives the text form of records. Properties follow the id, sorted by
// name, and a flag has an empty value. Every record ends with a blank line, so
// that a reader can act on that line alone.
func Format(records []Record) []byte {
	var text bytes.Buffer
	write := func(name, value string) {
		text.WriteString(name + "=" + escaper.Replace(value) + "\n")
	}
	for _, r := range records {
		write("id", r.ID)
		for _, name := range r.Properties.Names() {
			if len(r.Properties[name]) == 0 {
				write(name, "")
			}
			for _, value := range r.Properties[name] {
				write(name, value)
			}
		}
		text.WriteByte('\n')
	}
	return text.Bytes()
}
