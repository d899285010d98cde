package filemapper

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/lines"
)

// laws describes a format to the checks that every format must pass. A format's
// tests call its methods test, fuzz and benchmark.
type laws struct {
	use string
	// records are pieces of a file, of one line or more, that hold records.
	records []string
	// foreign are single lines that no wish concerns: comments and the like.
	foreign []string
	// wishes are tried on files made of those pieces. Each is tried absent too.
	wishes []Wish
	// fresh are wishes for records that no piece holds.
	fresh []Wish
	// filter is passed to Entries.
	filter cconfig.Parameters
	// withValue gives a wish that holds any text, which it may refuse.
	withValue func(id, value string) Wish
	// numbered gives the text of record n, and a wish that changes or adds it.
	numbered func(n int) (string, Wish)
}

// file makes content as people save it, with any line endings and marks.
func (l laws) file(random *rand.Rand) string {
	pieces := slices.Concat(l.records, l.foreign)
	var content strings.Builder
	if random.IntN(4) == 0 {
		content.WriteString(lines.BOM)
	}
	endings := [][]string{{"\n"}, {"\r\n"}, {"\n", "\r\n"}}[random.IntN(3)]
	for range random.IntN(10) {
		for text := range strings.SplitSeq(pieces[random.IntN(len(pieces))], "\n") {
			content.WriteString(text + endings[random.IntN(len(endings))])
		}
	}
	if random.IntN(4) == 0 {
		return strings.TrimRight(content.String(), "\r\n")
	}
	return content.String()
}

func (l laws) test(t *testing.T) {
	mapper := openUse(t, l.use)
	random := rand.New(rand.NewPCG(1, 2))
	wishes := slices.Concat(l.wishes, l.fresh)
	tried, accepted := 0, 0
	for range 300 {
		content := l.file(random)
		if !l.checkReading(t, mapper, content) {
			continue
		}
		var sequence []Wish
		for range 4 {
			w := wishes[random.IntN(len(wishes))]
			w.Absent = w.Absent || random.IntN(3) == 0
			tried++
			if after, ok := l.checkEdit(t, mapper, content, w); ok {
				accepted++
				sequence = append(sequence, w)
				l.checkForeign(t, content, after, w)
			}
		}
		checkSequence(t, mapper, content, sequence)
		for _, w := range l.fresh {
			checkRestores(t, mapper, content, w)
		}
	}
	if accepted < 600 {
		t.Errorf("only %d of %d edits were accepted, so the laws were hardly tested", accepted, tried)
	}
	for _, value := range []string{"", " x", "x ", "a b", "a\nb", "a\rb", "a\tb", "#", "a #b", "a:b", "a=b", "[x]", `\`, `'"`, "$(x)", "M\xfcller", "é", "-", "%"} {
		for range 10 {
			content := l.file(random)
			l.checkEdit(t, mapper, content, l.withValue(l.wishes[0].ID, value))
			l.checkEdit(t, mapper, content, l.withValue("x"+value, "v"))
		}
	}
	for _, wide := range []string{"\xff\xfea\x00\n\x00", "a\x00=\x001\x00\n\x00"} {
		_, err := mapper.ParseFile(testPath, []byte(wide))
		wantError(t, err, testPath+":1: the file is in UTF-16")
	}
}

func (l laws) fuzz(f *testing.F) {
	mapper := openUse(f, l.use)
	random := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		f.Add(l.file(random), l.wishes[random.IntN(len(l.wishes))].ID, "value")
	}
	f.Fuzz(func(t *testing.T, content, id, value string) {
		// No argument holds a NUL, and a mark inside the text moves with edits.
		if clean, err := cconfig.CleanID(id); err != nil || clean != id || strings.Contains(value, "\x00") ||
			strings.Contains(strings.TrimPrefix(content, lines.BOM)+id+value, lines.BOM) {
			return
		}
		if l.checkReading(t, mapper, content) {
			l.checkEdit(t, mapper, content, l.withValue(id, value))
			l.checkEdit(t, mapper, content, absent(l.withValue(id, value)))
		}
	})
}

// benchmark applies one wish per 20 records; time per record must not grow.
func (l laws) benchmark(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		var content strings.Builder
		var wishes []Wish
		for n := range size + size/40 {
			text, w := l.numbered(n)
			if n < size {
				content.WriteString(text + "\n")
			}
			if n >= size || n%40 == 0 {
				wishes = append(wishes, w)
			}
		}
		b.Run(fmt.Sprintf("%d wishes on %d records", len(wishes), size), func(b *testing.B) {
			mapper := openUse(b, l.use)
			for b.Loop() {
				if after, _, err := applyAll(mapper, content.String(), wishes...); err != nil || after == content.String() {
					b.Fatal("nothing changed: ", err)
				}
			}
		})
	}
}

// checkReading checks that formatting gives the same bytes, and that each entry
// is a call that changes nothing and can remove its record. It reports whether
// the content was accepted.
func (l laws) checkReading(t *testing.T, mapper Mapper, content string) bool {
	t.Helper()
	doc, err := mapper.ParseFile(testPath, []byte(content))
	if err != nil {
		return false
	}
	entries, err := doc.Entries(l.filter)
	if err != nil {
		return false
	}
	ids, keys := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		w := wishOf(entry.ID, entry.Properties)
		if clean, err := cconfig.CleanID(entry.ID); err != nil || clean != entry.ID || ids[entry.ID] || keys[entry.Key] {
			t.Fatalf("in %q, entry %q has a bad or repeated id or key (%v)", content, entry, err)
		}
		ids[entry.ID], keys[entry.Key] = true, true
		if claim, err := mapper.Claim(w); err != nil || claim.Record != entry.Key {
			t.Fatalf("in %q, entry %q claims %q, %v", content, entry, claim.Record, err)
		}
		// A line of fstab that hides another is listed, so that it can be purged, but its call moves it.
		if change, err := doc.Check(w); err != nil || change.Action != None && (len(change.Differences) != 1 || change.Differences[0].Property != "position") {
			t.Fatalf("in %q, entry %q would change %v, %v", content, entry, change, err)
		}
		if change, err := doc.Check(absent(w)); err == nil && (change.Action != Remove || !slices.Contains(change.Touched, entry.Key)) {
			t.Fatalf("in %q, entry %q cannot be purged: %v", content, entry, change)
		}
	}
	if formatted, err := mapper.FormatFile(doc); err != nil || string(formatted) != content {
		t.Fatalf("%q is formatted as %q, %v", content, formatted, err)
	}
	return true
}

// checkEdit checks that a wish is refused, or else is met and alters no other
// record. It gives the new content.
func (l laws) checkEdit(t *testing.T, mapper Mapper, content string, w Wish) (after string, accepted bool) {
	t.Helper()
	doc, err := mapper.ParseFile(testPath, []byte(content))
	if _, refusal := mapper.Claim(w); err != nil || refusal != nil {
		return "", false
	}
	fail := func(format string, args ...any) {
		t.Helper()
		t.Fatalf("%s\n  wish %q %q, absent %v\nbefore %q\n after %q", fmt.Sprintf(format, args...), w.ID, w.Parameters, w.Absent, content, after)
	}
	others, _ := doc.Entries(l.filter)
	predicted, refusal := doc.Check(w)
	change, err := doc.Apply(w)
	formatted, _ := mapper.FormatFile(doc)
	after = string(formatted)
	if !reflect.DeepEqual(predicted, change) || (err == nil) != (refusal == nil) {
		fail("Check says %v, %v, but Apply %v, %v", predicted, refusal, change, err)
	}
	if (after == content) != (change.Action == None) {
		fail("the action is %v", change.Action)
	}
	if err != nil {
		return "", false
	}
	if _, err := lines.Parse(testPath, formatted); err != nil {
		return "", false // Only stray NULs or carriage returns are left; the engine refuses that.
	}
	reparsed, err := mapper.ParseFile(testPath, formatted)
	if err != nil {
		fail("the result is refused: %v", err)
	}
	for _, d := range []Document{doc, reparsed} {
		if again, err := d.Check(w); err != nil || again.Action != None {
			fail("not settled: %v, %v", again, err)
		}
		entries, _ := d.Entries(l.filter)
		if was, is := untouched(others, change), untouched(entries, change); !reflect.DeepEqual(was, is) {
			fail("other records were %q and are %q", was, is)
		}
	}
	return after, true
}

func untouched(entries []Entry, change Change) map[string]cconfig.Parameters {
	byKey := map[string]cconfig.Parameters{}
	for _, entry := range entries {
		if !slices.Contains(change.Touched, entry.Key) {
			byKey[entry.Key] = entry.Properties
		}
	}
	return byKey
}

// checkForeign checks that foreign lines keep their bytes and their order.
func (l laws) checkForeign(t *testing.T, before, after string, w Wish) {
	t.Helper()
	foreign := func(content string) (found []string) {
		for line := range strings.Lines(strings.TrimPrefix(content, lines.BOM)) {
			if text := strings.TrimRight(line, "\r\n"); text != "" && slices.Contains(l.foreign, text) {
				found = append(found, line)
			}
		}
		return found
	}
	// The prefix allows for the ending that a last line gains.
	if !slices.EqualFunc(foreign(after), foreign(before), strings.HasPrefix) || strings.HasPrefix(before, lines.BOM) != strings.HasPrefix(after, lines.BOM) {
		t.Fatalf("wish %q %q altered foreign lines\nbefore %q\n after %q", w.ID, w.Parameters, before, after)
	}
}

// checkSequence checks that edits of one document have the same effect as edits
// with a new parse between them, which they would not with a stale index.
func checkSequence(t *testing.T, mapper Mapper, content string, wishes []Wish) {
	t.Helper()
	together, _, err := applyAll(mapper, content, wishes...)
	apart := content
	for _, w := range wishes {
		if err == nil {
			apart, _, err = applyAll(mapper, apart, w)
		}
	}
	// Edits may tip the prevailing ending, and end the last line.
	plain := func(text string) string { return strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n") }
	if err == nil && plain(together) != plain(apart) {
		t.Fatalf("on %q, wishes %v give\n%q together, but\n%q apart", content, wishes, together, apart)
	}
}

// checkRestores checks that adding and then removing a record leaves no trace
// but the ending that a last line had to gain.
func checkRestores(t *testing.T, mapper Mapper, content string, w Wish) {
	t.Helper()
	added, _, err := applyAll(mapper, content, w)
	if err != nil {
		return
	}
	removed, _, err := applyAll(mapper, added, absent(w))
	gained, kept := strings.CutPrefix(removed, content)
	if err != nil || added == content || !kept || gained != "" && (strings.HasSuffix(content, "\n") || gained != "\n" && gained != "\r\n") {
		t.Fatalf("wish %q %q turns %q into %q, and its removal gives %q, %v", w.ID, w.Parameters, content, added, removed, err)
	}
}
