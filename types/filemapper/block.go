package filemapper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/lines"
)

// The default markers are cdist 7's, followed by the object's id.
const (
	blockPrefix = "#cdist:__block/"
	blockSuffix = "#/cdist:__block/"
)

// blockMapper treats the lines between two marker lines as a record.
type blockMapper struct{ lineBased }

func openBlock(b base) (Mapper, error) {
	b.idIsPath = true
	return blockMapper{b.withEditor(newBlockEditor)}, nil
}

type blockWish struct {
	prefix, suffix string
	body           []string
	// loose ignores blank lines at the end, which a parameter cannot hold.
	loose bool
}

// blockMarker gives a line as markers are compared, since editors trim lines.
func blockMarker(text string) string { return strings.TrimRight(text, lines.Blanks+"\r") }

func readBlockWish(wish Wish) (blockWish, error) {
	p := wish.Parameters
	marker := func(parameter, standard string) string {
		if p.Has(parameter) {
			return strings.TrimRight(p.Get(parameter), "\r\n")
		}
		return standard + wish.ID
	}
	w := blockWish{prefix: marker("prefix", blockPrefix), suffix: marker("suffix", blockSuffix)}
	switch {
	case blockMarker(w.prefix) == "" || blockMarker(w.suffix) == "":
		return w, errors.New("--prefix or --suffix is blank, so it could not mark the block; is a variable unset?")
	case !callable(w.prefix, w.suffix):
		return w, errors.New("--prefix and --suffix must be one line each")
	case wish.Absent:
		return w, nil
	case !p.Has("text"):
		return w, missing("text")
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
		if m := blockMarker(line); m == blockMarker(w.prefix) || m == blockMarker(w.suffix) {
			return w, fmt.Errorf("line %d of --text equals the marker %q and would break out of the block; choose another --prefix or --suffix", len(w.body)+1, m)
		}
		w.body = append(w.body, line)
	}
	return w, nil
}

// text gives the wanted lines, each ended by a plain newline.
func (w blockWish) text() string {
	var text strings.Builder
	for _, line := range w.body {
		text.WriteString(strings.TrimSuffix(line, "\r") + "\n")
	}
	return text.String()
}

func (w blockWish) metBy(b block) bool {
	if w.loose {
		return strings.TrimRight(b.text(), "\n") == strings.TrimRight(w.text(), "\n")
	}
	return b.text() == w.text()
}

func (blockMapper) Claim(wish Wish) (Claim, error) {
	w, err := readBlockWish(wish)
	return claim(wish, blockMarker(w.prefix), fmt.Sprintf("the text %q", w.text())), err
}

func newBlockEditor(file *lines.File) editor {
	return blockEditor{file, file.Index(func(text string, add func(string)) { add(blockMarker(text)) })}
}

type blockEditor struct {
	*lines.File
	byMarker *lines.Index
}

type block struct {
	start, end *lines.Line
	body       []*lines.Line
}

func (b block) text() string {
	var text strings.Builder
	for _, line := range b.body {
		text.WriteString(line.Text() + "\n")
	}
	return text.String()
}

// find gives the blocks between two markers, which may be equal.
func (e blockEditor) find(prefix, suffix string) ([]block, error) {
	prefix, suffix = blockMarker(prefix), blockMarker(suffix)
	var found []block
	for _, start := range e.byMarker.Lines(prefix) {
		if len(found) > 0 && found[len(found)-1].end == start {
			continue
		}
		b := block{start: start, end: start.Next()}
		for ; b.end == nil || blockMarker(b.end.Text()) != suffix; b.end = b.end.Next() {
			if b.end == nil || blockMarker(b.end.Text()) == prefix {
				return nil, e.Errorf(start, "the block that starts with %q has no end marker; put the line %q where it ends", prefix, suffix)
			}
			b.body = append(b.body, b.end)
		}
		found = append(found, b)
	}
	return found, nil
}

func (e blockEditor) plan(wish Wish) (edit, error) {
	w, err := readBlockWish(wish)
	if err != nil {
		return edit{}, err
	}
	found, err := e.find(w.prefix, w.suffix)
	if err != nil {
		return edit{}, err
	}
	key, wanted := blockMarker(w.prefix), []string{w.text()}
	wrong := those(found, func(b block) bool { return wish.Absent || !w.metBy(b) })
	var result edit
	switch {
	case len(found) == 0 && !wish.Absent:
		result = newEdit(Add, key, differ("text", nil, wanted), func() {
			for _, text := range slices.Concat([]string{w.prefix}, w.body, []string{w.suffix}) {
				e.Append(text)
			}
		}).saying("add")
	case len(wrong) == 0:
		return edit{}, nil
	case wish.Absent:
		result = newEdit(Remove, key, differ("text", []string{wrong[0].text()}, nil), func() {
			for _, b := range wrong {
				e.Remove(append(b.body, b.start, b.end)...)
			}
		}).saying("remove")
	default:
		result = newEdit(Update, key, differ("text", []string{wrong[0].text()}, wanted), func() {
			for _, b := range wrong {
				e.rewrite(b, w.body)
			}
		}).saying("update")
	}
	result.Touched = append(result.Touched, nestedBlocks(w, wrong)...)
	return result, nil
}

// nestedBlocks names the blocks whose markers lie in the old or the new text.
func nestedBlocks(w blockWish, old []block) (keys []string) {
	text := w.text()
	for _, b := range old {
		text += b.text()
	}
	for line := range strings.SplitSeq(text, "\n") {
		for _, marker := range []string{blockPrefix, blockSuffix} {
			if id, found := strings.CutPrefix(blockMarker(line), marker); found {
				keys = append(keys, blockPrefix+id)
			}
		}
	}
	return keys
}

// rewrite leaves the lines at either end of the block that are right already.
func (e blockEditor) rewrite(b block, wanted []string) {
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
func (e blockEditor) Entries(filter cconfig.Parameters) ([]Entry, error) {
	var entries []Entry
	for line := range e.All() {
		prefix := blockMarker(line.Text())
		id, standard := strings.CutPrefix(prefix, blockPrefix)
		suffix, parameters := blockSuffix+id, cconfig.Parameters{}
		if chosen := filter.Has("suffix") && prefix != "" && prefix == blockMarker(filter.Get("prefix")); chosen {
			suffix, id = filter.Get("suffix"), prefix
		} else if !standard {
			continue
		}
		if e.byMarker.First(prefix) != line || !callable(prefix) {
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
		if id = entryID(id); prefix != blockPrefix+id || suffix != blockSuffix+id {
			parameters["prefix"], parameters["suffix"] = []string{prefix}, []string{suffix}
		}
		entries = append(entries, newEntry(prefix, id, parameters))
	}
	return entries, nil
}
