package lines

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzRoundTrip(f *testing.F) {
	for _, content := range []string{"", "\n", "a", "a\r", "a\r\nb\n", BOM, BOM + "a\x00\xfc\r\r\n"} {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if file, err := Parse("f", []byte(content)); err == nil && string(file.Bytes()) != content {
			t.Errorf("%q became %q", content, file.Bytes())
		}
		if row := Split(content, 0, "#"); row.String() != content {
			t.Errorf("the row %q became %q", content, row)
		}
	})
}

func TestRefusals(t *testing.T) {
	for _, content := range []string{"\xfe\xff\x00a", "\xff\xfe\x00\x00", "\x00a\x00b\x00\n", "a\x00\x00\x00b\x00\x00\x00\n\x00\x00\x00", "a\rb", "\x1f\x8b\x08\x00"} {
		if _, err := Parse("f", []byte(content)); err == nil {
			t.Errorf("%q was accepted", content)
		}
	}
}

// Most insertions go near the top, which uses up the room between ranks.
func TestIndexAndOrderFollowEdits(t *testing.T) {
	file, _ := Parse("f", []byte("0\n1\n"))
	index := file.Index(func(text string, add func(string)) { add(text) })
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		all := slices.Collect(file.All())
		text, line := fmt.Sprint(random.IntN(3)), all[random.IntN(len(all))]
		switch choice := random.IntN(8); {
		case choice == 0 && len(all) > 1:
			file.Remove(line)
		case choice == 1:
			file.Set(line, text)
		case choice == 2:
			file.InsertAfter(nil, text)
		default:
			file.InsertAfter(file.First(), text)
		}
		var want []*Line
		for line := range file.All() {
			if line.Next() != nil && !line.Before(line.Next()) {
				t.Fatal("ranks are out of order")
			}
			if line.Text() == text {
				want = append(want, line)
			}
		}
		if !slices.Equal(index.Lines(text), want) {
			t.Fatalf("the index is wrong for %q", text)
		}
	}
}
