package filemapper

import (
	"fmt"
	"testing"
)

func hostsLaws() laws {
	return laws{
		use: "hosts",
		records: []string{
			"10.0.0.1   db  db.lan # main", "10.0.0.2\tDB", " fd00::1 db#x", "10.0.0.3\tweb  # __hosts/web", "::1 localhost ip6-localhost", "fe80::1%lo0 l\xfc",
		},
		foreign:   []string{"", "# M\xfcller", "#10.0.0.1 db", "10.0.0.9", "db 10.0.0.1", "10.0.0.4 db2 db", "\x00"},
		wishes:    []Wish{wish("db", "ip=10.0.0.2"), wish("db", "ip=fd00:0::1", "alias=a", "alias=b"), wish("web", "ip=::5"), wish("db", "ip=10.0.0.1", "alias=")},
		fresh:     []Wish{wish("new", "ip=10.1.1.1", "alias=n")},
		withValue: func(id, value string) Wish { return wish(id, "ip=10.0.0.7", "alias="+value) },
		numbered: func(n int) (string, Wish) {
			return fmt.Sprint("10.0.0.1 host", n), wish(fmt.Sprint("host", n), "ip=10.0.0.2")
		},
	}
}

func TestHostsLaws(t *testing.T)  { hostsLaws().test(t) }
func FuzzHosts(f *testing.F)      { hostsLaws().fuzz(f) }
func BenchmarkHosts(b *testing.B) { hostsLaws().benchmark(b) }

func TestHosts(t *testing.T) {
	const both, marked = "10.0.0.1 db\nfd00::1 db\n", "10.0.0.2\tdb\ta  # __hosts/db\n"
	runExamples(t, "hosts", []example{
		{name: "adds as cdist 7 does", wish: wish("db", "ip=10.0.0.2", "alias=a"), after: marked, says: "added"},
		{name: "keeps spacing", before: "10.0.0.1   db  db.lan # main\n", wish: wish("db", "ip=10.0.0.2", "alias=db.lan"), after: "10.0.0.2   db  db.lan # main\n", says: "updated"},
		{name: "absent spares manual lines", before: both + marked, wish: absent(wish("db")), after: both, says: "removed"},
		{name: "bad address", wish: wish("db", "ip=10.0.0.256"), refused: "10.0.0.256"},
		{name: "no address", wish: wish("db"), refused: "--ip is required"},
		{name: "bad alias", wish: wish("db", "ip=::1", "alias=a#b"), refused: "--alias"},
	})
}
