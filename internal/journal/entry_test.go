package journal

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

func lineOf(e Entry) string {
	return "\nentry " + words(strings.Join(e.Objects, "\n"), string(e.Secrecy)) + " " + e.Words() + "\t#\n"
}

// checkEntry wants an entry to be read as it was written, and no part of it to be read at all.
func checkEntry(t *testing.T, name, argument string) Entry {
	e := Entry{Author{[]string{"__a/b c", "__d/it's"}, Open}, Hook, "f1", name, []string{argument, ""}}
	line := lineOf(e)
	if got := ParseLog([]byte(line)); !reflect.DeepEqual(got, []Entry{e}) {
		t.Errorf("%q is read as %q", line, got)
	}
	for cut := range len(line) - 1 {
		if got := ParseLog([]byte(line[:cut] + line)); len(got) != 1 {
			t.Errorf("%q before a whole line gives %q", line[:cut], got)
		}
	}
	return e
}

func TestGoAndTheShellReadEntriesAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"'", `"`, "\t", "#", "\n", " ", "$quote", `"$tab"`, `\`, "a", "\xff", "*", "`x`"}
	text := func() (text string) {
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	script, want := "quote=\\' tab='\t' newline='\n'\nentry() { printf '<%s|%s>' \"$5\" \"$6\"; }\n", ""
	for range 300 {
		e := checkEntry(t, text(), text())
		script, want = script+lineOf(e), want+fmt.Sprintf("<%s|%s>", e.Path, e.Args[0])
	}
	if got, err := exec.Command("sh", "-c", script).CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("sh prints %q, want %q: %v", got, want, err)
	}
}

func FuzzLog(f *testing.F) {
	f.Add("/it's\t#\n", "entry a open path f1 /x\t#")
	f.Fuzz(func(t *testing.T, name, argument string) {
		if len(name)+len(argument) < 500 {
			checkEntry(t, name, argument)
		}
		for _, e := range ParseLog([]byte(argument)) {
			e.HoldsSecret()
		}
	})
}
