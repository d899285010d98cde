// Package block treats the lines between two marker lines as a record.
package block

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// The default markers are cdist 7's, followed by the object's id.
const (
	defaultPrefix = "#cdist:__block/"
	defaultSuffix = "#/cdist:__block/"
)

type mapper struct{ format.LineBased }

func Open(b format.Base) (format.Mapper, error) {
	b.IDIsPath = true
	return mapper{b.WithEditor(newEditor)}, nil
}

type request struct {
	prefix, suffix string
	body           []string
	// loose ignores blank lines at the end, which a parameter cannot hold.
	loose bool
}

// asMarker gives a line as markers are compared, since editors trim lines.
func asMarker(text string) string { return strings.TrimRight(text, lines.Blanks+"\r") }

func readWish(wish format.Wish) (request, error) {
	p := wish.Parameters
	marker := func(parameter, standard string) string {
		if p.Has(parameter) {
			return strings.TrimRight(p.Get(parameter), "\r\n")
		}
		return standard + wish.ID
	}
	w := request{prefix: marker("prefix", defaultPrefix), suffix: marker("suffix", defaultSuffix)}
	switch {
	case asMarker(w.prefix) == "" || asMarker(w.suffix) == "":
		return w, errors.New("--prefix or --suffix is blank, so it could not mark the block; is a variable unset?")
	case !format.Callable(w.prefix, w.suffix):
		return w, errors.New("--prefix and --suffix must be one line each")
	case wish.Absent:
		return w, nil
	case !p.Has("text"):
		return w, format.Missing("text")
	}
	text := strings.TrimRight(p.Get("text"), "\n") + "\n"
	if w.loose = p.Get("text") != "-"; !w.loose {
		stdin, err := os.ReadFile(filepath.Join(wish.Dir, "stdin"))
		if err != nil {
			return w, fmt.Errorf("--text - needs the text on standard input: %w", err)
		}
		text = strings.TrimPrefix(string(stdin), lines.BOM)
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if m := asMarker(line); m == asMarker(w.prefix) || m == asMarker(w.suffix) {
			return w, fmt.Errorf("line %d of --text equals the marker %q and would break out of the block; choose another --prefix or --suffix", len(w.body)+1, m)
		}
		w.body = append(w.body, line)
	}
	return w, nil
}

// text gives the wanted lines, each ended by a plain newline.
func (w request) text() string {
	return strings.Join(format.Map(w.body, func(line string) string { return strings.TrimSuffix(line, "\r") + "\n" }), "")
}

func (w request) metBy(b block) bool {
	if w.loose {
		return strings.TrimRight(b.text(), "\n") == strings.TrimRight(w.text(), "\n")
	}
	return b.text() == w.text()
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readWish(wish)
	return asMarker(w.prefix), fmt.Sprintf("the text %q", w.text()), err
}

func newEditor(file *lines.File) format.Editor {
	return editor{file, file.Index(func(text string, add func(string)) { add(asMarker(text)) })}
}

type editor struct {
	*lines.File
	byMarker *lines.Index
}

type block struct {
	start, end *lines.Line
	body       []*lines.Line
}

func (b block) text() string {
	return strings.Join(format.Map(b.body, func(line *lines.Line) string { return line.Text() + "\n" }), "")
}

// find gives the blocks between two markers, which may be equal.
func (e editor) find(prefix, suffix string) ([]block, error) {
	prefix, suffix = asMarker(prefix), asMarker(suffix)
	var found []block
	for _, start := range e.byMarker.Lines(prefix) {
		if len(found) > 0 && found[len(found)-1].end == start {
			continue
		}
		b := block{start: start, end: start.Next()}
		for ; b.end == nil || asMarker(b.end.Text()) != suffix; b.end = b.end.Next() {
			if b.end == nil || asMarker(b.end.Text()) == prefix {
				return nil, e.Errorf(start, "the block that starts with %q has no end marker; put the line %q where it ends", prefix, suffix)
			}
			b.body = append(b.body, b.end)
		}
		found = append(found, b)
	}
	return found, nil
}

func (e editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := readWish(wish)
	if err != nil {
		return format.Edit{}, err
	}
	found, err := e.find(w.prefix, w.suffix)
	if err != nil {
		return format.Edit{}, err
	}
	key, wanted := asMarker(w.prefix), []string{w.text()}
	wrong := format.Filter(found, func(b block) bool { return wish.Absent || !w.metBy(b) })
	var result format.Edit
	switch {
	case len(found) == 0 && !wish.Absent:
		result = format.Replace(key, "text", nil, wanted, func() {
			for _, text := range slices.Concat([]string{w.prefix}, w.body, []string{w.suffix}) {
				e.Append(text)
			}
		}).Saying("add")
	case len(wrong) == 0:
		return format.Edit{}, nil
	case wish.Absent:
		result = format.Replace(key, "text", []string{wrong[0].text()}, nil, func() {
			for _, b := range wrong {
				e.Remove(append(b.body, b.start, b.end)...)
			}
		}).Saying("remove")
	default:
		result = format.Replace(key, "text", []string{wrong[0].text()}, wanted, func() {
			for _, b := range wrong {
				e.rewrite(b, w.body)
			}
		}).Saying("update")
	}
	result.Touched = append(result.Touched, nestedBlocks(w, wrong)...)
	return result, nil
}

// nestedBlocks names the blocks whose markers lie in the old or the new text.
func nestedBlocks(w request, old []block) (keys []string) {
	text := w.text()
	for _, b := range old {
		text += b.text()
	}
	for line := range strings.SplitSeq(text, "\n") {
		for _, marker := range []string{defaultPrefix, defaultSuffix} {
			if id, found := strings.CutPrefix(asMarker(line), marker); found {
				keys = append(keys, defaultPrefix+id)
			}
		}
	}
	return keys
}

// rewrite leaves the lines at either end of the block that are right already.
func (e editor) rewrite(b block, wanted []string) {
	same := func(line *lines.Line, text string) bool { return line.Text() == strings.TrimSuffix(text, "\r") }
	old, next := b.body, b.end
	for len(old) > 0 && len(wanted) > 0 && same(old[0], wanted[0]) {
		old, wanted = old[1:], wanted[1:]
	}
	for len(old) > 0 && len(wanted) > 0 && same(old[len(old)-1], wanted[len(wanted)-1]) {
		next, old, wanted = old[len(old)-1], old[:len(old)-1], wanted[:len(wanted)-1]
	}
	e.Remove(old...)
	for _, text := range wanted {
		e.InsertBefore(next, text)
	}
}

// Entries lists the complete blocks with default markers, and the one whose
// markers the filter gives.
func (e editor) Entries(filter cconfig.Parameters) []format.Entry {
	var entries []format.Entry
	for line := range e.All() {
		prefix := asMarker(line.Text())
		id, standard := strings.CutPrefix(prefix, defaultPrefix)
		suffix, parameters := defaultSuffix+id, cconfig.Parameters{}
		if chosen := filter.Has("suffix") && prefix != "" && prefix == asMarker(filter.Get("prefix")); chosen {
			suffix, id = filter.Get("suffix"), prefix
		} else if !standard {
			continue
		}
		if e.byMarker.First(prefix) != line || !format.Callable(prefix) {
			continue
		}
		found, err := e.find(prefix, suffix)
		if err != nil || slices.ContainsFunc(found, func(b block) bool { return b.text() != found[0].text() }) {
			continue
		}
		text := strings.TrimRight(found[0].text(), "\n")
		if strings.ContainsAny(text, "\x00\r") {
			continue
		}
		if text == "-" {
			text += "\n" // A dash alone would mean standard input.
		}
		parameters["text"] = []string{text}
		if id = format.EntryID(id); prefix != defaultPrefix+id || suffix != defaultSuffix+id {
			parameters["prefix"], parameters["suffix"] = []string{prefix}, []string{suffix}
		}
		entries = append(entries, format.NewEntry(prefix, id, parameters))
	}
	return entries
}
