package filemapper

import (
	"fmt"
	"slices"
	"testing"
)

const (
	inittabUse  = "table\ndelimiter=:\ncolumns=id runlevels action process\nrest=yes\n"
	crypttabUse = "table\ncolumns=name device keyfile options\nminimum=2\n"
)

func tableLaws() laws {
	return laws{
		use:       inittabUse,
		records:   []string{"1:2345:respawn:/sbin/getty tty1", "si::sysinit:/x a:b", "1:3:off:", "/x:::M\xfcller"},
		foreign:   []string{"", "#1:2:3:4", "1:2", "::once:/busybox", "\x00"},
		wishes:    []Wish{wish("1", "action=off"), wish("si", "runlevels=S", "process=a:b")},
		fresh:     []Wish{wish("new", "action=once")},
		withValue: func(id, value string) Wish { return wish(id, "action="+value, "process="+value) },
		numbered: func(n int) (string, Wish) {
			return fmt.Sprintf("%d:2:off:x", n), wish(fmt.Sprint(n), "action=once")
		},
	}
}

func blankTableLaws() laws {
	return laws{
		use:       crypttabUse,
		records:   []string{"home  /dev/a\tnone luks # c", " swap /dev/b ", "home /dev/c none"},
		foreign:   []string{"", "# home /dev/z", "home", "a b c d e"},
		wishes:    []Wish{wish("home", "device=/dev/n"), wish("swap", "device=d", "keyfile=k", "options=o")},
		fresh:     []Wish{wish("new", "device=d")},
		withValue: func(id, value string) Wish { return wish(id, "device="+value) },
	}
}

func TestTableLaws(t *testing.T) {
	tableLaws().test(t)
	blankTableLaws().test(t)
}
func FuzzTable(f *testing.F)      { tableLaws().fuzz(f) }
func FuzzBlankTable(f *testing.F) { blankTableLaws().fuzz(f) }
func BenchmarkTable(b *testing.B) { tableLaws().benchmark(b) }

func TestTable(t *testing.T) {
	runExamples(t, inittabUse, []example{
		{name: "one column", before: "1:2:respawn:a:b\r\n", wish: wish("1", "action=off"), after: "1:2:off:a:b\r\n", says: "updated"},
		{name: "missing columns are empty", wish: wish("1", "action=off"), after: "1::off:\n", says: "added"},
		{name: "delimiter", wish: wish("1", "action=a:b"), refused: "column action"},
		{name: "comment sign", wish: wish("#1", "action=a"), refused: "column id"},
	})
	runExamples(t, crypttabUse, []example{
		{name: "keeps spacing", before: "a   b  # c\n", wish: wish("a", "keyfile=k"), after: "a   b   k  # c\n"},
		{name: "short row", wish: wish("a", "device=d"), after: "a\td\n"},
		{name: "gap", wish: wish("a", "device=d", "options=o"), refused: "give --keyfile"},
		{name: "blank", wish: wish("a", "device=d e"), refused: "column device"},
	})
	runExamples(t, "Table\r\n# comment\r\nDelimiter = \"\\t\"\r\ncolumns = a, b\r\nkey = b\r\n", []example{
		{name: "tabs and a later key", before: "x y\tk\n", wish: wish("k", "a=z z"), after: "z z\tk\n"},
	})
}

func TestTableListsAndHidesColumns(t *testing.T) {
	mapper, err := Open(Setup{
		Dir:        mapperDir(t, "use", "table\ndelimiter=:\ncolumns=name password gid member\n"),
		Properties: []string{"gid", "member"}, Multiple: []string{"member"},
	})
	if err != nil {
		t.Fatal(err)
	}
	after, _, err := applyAll(mapper, "g:secret:1:a\n", wish("g", "member=a", "member=b"))
	if after != "g:secret:1:a,b\n" {
		t.Fatalf("got %q, %v", after, err)
	}
	doc, _ := mapper.ParseFile(testPath, []byte(after))
	if entries, _ := doc.Entries(nil); entries[0].Properties.Has("password") || !slices.Equal(entries[0].Properties["member"], []string{"a", "b"}) {
		t.Errorf("entries %q", entries)
	}
	_, err = mapper.Claim(wish("g", "member=a,b"))
	wantError(t, err, "once for each item")
}
