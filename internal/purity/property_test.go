package purity

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

// nests are pure, and may run whatever stands for the %. N makes a name unique.
var nests = []string{
	"(\n%\n)", "{\n%\n} 2>/dev/null", "if %\nthen :; fi", "if false; then :; elif true; then %\nfi", "if false; then :; else %\nfi",
	"while %\ndo break; done", "until true; do %\ndone", "for i in a b; do %\ndone", "for i in \"$(\n%\n)\"; do :; done",
	"case $x in a) ;; *) %\n;; esac", "case $(\n%\n) in a) esac", "case a in \"$(\n%\n)\") esac",
	"true && {\n%\n}", "{\n%\n} || :", "echo | {\n%\n}", "! {\n%\n} | cat", "fN() {\n%\n}\nfN",
	"x=$(\n%\n)", "export x=\"$(\n%\n)\"", "x=$(\n%\n) __file a", "echo \"${x:-$(\n%\n)}\"", ": \"${x#$(\n%\n)}\"", ": \"${x:?$(\n%\n)}\"",
	": $((1 + $(\n%\n)))", "cat <<EN\n$(\n%\n)\nEN", ": >\"$__object/files/$(\n%\n)\"", "echo before\n%\necho after", "exit\n%",
}

func TestNestingKeepsTheVerdict(t *testing.T) {
	places, random := site(t), rand.New(rand.NewPCG(1, 2))
	for name, want := range map[string]bool{"pure.txt": true, "impure.txt": false} {
		for _, fragment := range scripts(t, name) {
			for range 20 {
				code := fragment
				for depth := range 1 + random.IntN(3) {
					nest := strings.ReplaceAll(nests[random.IntN(len(nests))], "N", string(rune('0'+depth)))
					code = strings.Replace(nest, "%", code, 1)
				}
				if got := ProveCode(code, places); got.Pure != want {
					t.Errorf("%s\n%+v", code, got)
					break
				}
			}
		}
	}
}

// GNU sed's sandbox refuses the commands that use files or run programs.
func TestSedAgreesThatProgramsOnlyFilter(t *testing.T) {
	if exec.Command("sed", "--sandbox", "p").Run() != nil {
		testhost.Lack(t, "this test needs GNU sed")
	}
	pieces := strings.Fields(`s/ s/a/ s,a, y/ / / / , [ ] [^ [: :] [:alpha:] \ \/ ; ; { } ! 1 $ # a b : p g w e r`)
	pieces = append(pieces, "\n", " ")
	random := rand.New(rand.NewPCG(3, 4))
	for tried := 0; tried < 200; {
		program := ""
		for range 3 + random.IntN(8) {
			program += pieces[random.IntN(len(pieces))]
		}
		if !strings.ContainsAny(program, "wer") || strings.ContainsAny(program[:1], "a#") || !sedOnlyFilters(program) {
			continue
		}
		tried++
		if output, _ := exec.Command("sed", "--sandbox", "-e", program).CombinedOutput(); strings.Contains(string(output), "sandbox") {
			t.Errorf("%q: %s", program, output)
		}
	}
}

func FuzzProveCode(f *testing.F) {
	for _, code := range append(scripts(f, "pure.txt"), scripts(f, "impure.txt")...) {
		f.Add(code)
	}
	places := site(f)
	f.Fuzz(func(t *testing.T, code string) {
		verdict := ProveCode(code, places)
		if verdict.Pure != (verdict.Reason == "") || !verdict.Pure && verdict != impure(verdict.Reason) {
			t.Fatalf("%+v", verdict)
		}
		if ProveCode("date\n"+code, places).Pure {
			t.Fatal("what follows an impure command makes it pure")
		}
	})
}
