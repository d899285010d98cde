package ere

import (
	"os/exec"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

func TestAgreesWithAwk(t *testing.T) {
	testhost.Need(t, "awk")
	subjects := []string{"", "a", "aa", "b", "ab", "a.b", "a/b", "a\tb", "a b", "]", "-", `a\b`, "\xfc", "\xe4", "é", "(a)", "a+"}
	for _, expression := range []string{
		"a", "^a$", "^$", "^a+?$", "^(a|b)*$", `a\.b`, `a\/b`, `a\tb`, "a[[:space:]]b", "^[]a]$", "^[^]a]$", "^[a-]$", `[\t]`,
		`a\\b`, "\xfc", "^.$", "^..$", `\(a\)`, `a\+`, `\141b`, "^(ab)?$",
	} {
		awk := exec.Command("awk", `{printf "%d", match($0, ENVIRON["RE"]) != 0}`)
		awk.Env, awk.Stdin = []string{"LC_ALL=C", "RE=" + expression}, strings.NewReader(strings.Join(subjects, "\n")+"\n")
		want, err := awk.Output()
		pattern, compileErr := Compile(expression)
		if err != nil || compileErr != nil {
			t.Fatalf("%q: %v, %v", expression, err, compileErr)
		}
		for i, subject := range subjects {
			if got := pattern.Match(subject); got != (want[i] == '1') {
				t.Errorf("%q on %q gives %v, unlike awk", expression, subject, got)
			}
		}
	}
}

// Not every awk knows these.
func TestExtensions(t *testing.T) {
	for _, c := range [][3]string{
		{"^a{2,3}$", "aa", "a"}, {"^a{,1}$", "", "aa"}, {"a{", "a{", "a"}, {`\<a\>`, "b a", "ba"}, {`^\s*\w$`, " a", " -"}, {"*a", "*a", "a"}, {"a)", "a)", "a"},
	} {
		if pattern, err := Compile(c[0]); err != nil || !pattern.Match(c[1]) || pattern.Match(c[2]) {
			t.Errorf("%q must match %q and not %q (%v)", c[0], c[1], c[2], err)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, expression := range []string{"(a", "[a", "[z-a]", "[[:nope:]]"} {
		if _, err := Compile(expression); err == nil {
			t.Errorf("%q was accepted", expression)
		}
	}
}

func FuzzLiterals(f *testing.F) {
	f.Add("^(ab)+c?[d]\xfc", "ababd\xfc")
	f.Fuzz(func(t *testing.T, expression, subject string) {
		if pattern, err := Compile(expression); err == nil && pattern.Match(subject) != pattern.compiled.MatchString(widen(subject)) {
			t.Errorf("the literals %q of %q hide a match in %q", pattern.Literals, expression, subject)
		}
	})
}
