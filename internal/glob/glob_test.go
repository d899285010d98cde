package glob

import (
	"os/exec"
	"testing"
)

func TestMatchAgreesWithTheShell(t *testing.T) {
	patterns := []string{"", "*", "a", "a*", "*/b", "a?b", "[a-c]", "[!a]", "[]a]", "[[:digit:]]*", `a\*`, "a.b", "a+(b)", "{a,b}", "[a", "*ä", "*\xe4"}
	texts := []string{"", "a", "b", "]", "a/b", "a\nb", "a.b", ".a", "a*", "1.2", "a+(b)", "{a,b}", "[a", "aä", "a\xe4"}
	for _, pattern := range patterns {
		for _, text := range texts {
			want := exec.Command("sh", "-c", `case $2 in $1) ;; *) exit 1; esac`, "sh", pattern, text).Run() == nil
			if got := Match(pattern, text); got != want {
				t.Errorf("Match(%q, %q) = %v", pattern, text, got)
			}
		}
	}
}

func TestInvalidPatternMatchesItself(t *testing.T) {
	for _, pattern := range []string{"[z-a]", `a\`, "[[:nope:]]"} {
		if !Match(pattern, pattern) || Match(pattern, "a") {
			t.Errorf("%q is taken for a pattern", pattern)
		}
	}
}

func TestValid(t *testing.T) {
	for pattern, want := range map[string]bool{"a": true, "[!a]*": true, "[[:digit:]]": true, "[a": false, `a\`: false} {
		if Valid(pattern) != want {
			t.Errorf("Valid(%q) = %v", pattern, !want)
		}
	}
}

func TestMatchNamePassesOverHiddenNames(t *testing.T) {
	if MatchName("*", ".a") || MatchName("?a", ".a") || !MatchName(".*", ".a") || !MatchName("*.a", "b.a") {
		t.Error("only a leading dot may match a leading dot")
	}
}
