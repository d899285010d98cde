package conf

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

// What the shell library's emit prints must run as exactly the words it was given.
func TestLibraryQuotesAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"'", `"`, `\`, "$(x)", "`", " ", "\n", "*", "-", "%s", "é", "\xff", "a"}
	words := []string{""}
	for range 300 {
		word := ""
		for range 1 + random.IntN(6) {
			word += pieces[random.IntN(len(pieces))]
		}
		words = append(words, word)
	}
	const code = `. builtin/library.sh; eval "$(emit printf '%s\0' "$@")"`
	output, err := exec.Command("/bin/sh", append([]string{"-ec", code, "sh"}, words...)...).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(output) != want {
		t.Errorf("got %q, %v; want %q", output, err, want)
	}
}
