package filemapper

import (
	"fmt"
	"testing"

	"cdist/types/filemapper/internal/sysctl"
)

func sysctlLaws() laws {
	return laws{
		use:       "sysctl",
		records:   []string{"a.b = 1", " a/b=2\t3 ", "-c.d=", "n/eth0.1/x = M\xfcller # no comment"},
		foreign:   []string{"", "# a.b = 1", "; a.b=1", "-a.b", "a b = 1", "\x00"},
		wishes:    []Wish{wish("a.b", "value=2 3"), wish("c.d", "value=x"), wish("n.eth0/1.x", "value=")},
		fresh:     []Wish{wish("new.key", "value=1")},
		withValue: func(id, value string) Wish { return wish(id, "value="+value) },
		numbered:  func(n int) (string, Wish) { return fmt.Sprintf("k.%d=1", n), wish(fmt.Sprint("k.", n), "value=2") },
	}
}

func TestSysctlLaws(t *testing.T)  { sysctlLaws().test(t) }
func FuzzSysctl(f *testing.F)      { sysctlLaws().fuzz(f) }
func BenchmarkSysctl(b *testing.B) { sysctlLaws().benchmark(b) }

func TestSysctl(t *testing.T) {
	runExamples(t, "sysctl", []example{
		{name: "tabs are spaces", before: "a/b = 1\t 2\n", wish: wish("a.b", "value=1 2"), after: unchanged},
		{name: "last wins", before: "a.b=2\n-a.b = 1\n", wish: wish("a.b", "value=2"), after: "a.b=2\n-a.b = 2\n", says: "updated"},
		{name: "all go", before: "a.b=2\na.bc=1\na.b=1\n", wish: absent(wish("a.b")), after: "a.bc=1\n"},
		{name: "no value", wish: wish("a.b"), refused: "--value is required"},
		{name: "bad key", wish: wish("a.b=1", "value=1"), refused: "kernel parameter"},
	})
	runTreeExamples(t, "sysctl", []treeExample{
		{name: "with sysctl.d", before: []string{"/etc/sysctl.d/README", ""}, wish: wish("a.b", "value=1"), changed: []string{sysctl.FragmentFile, "a.b=1\n"}},
		{name: "without", wish: wish("a.b", "value=1"), changed: []string{sysctl.MainFile, "a.b=1\n"}},
	})
}
