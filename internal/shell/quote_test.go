package shell_test

import (
	"flag"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cdist/internal/shell"
	"cdist/internal/testhost"
)

// The seed is fixed; -rapid.seed=0 tries new cases.
func init() { _ = flag.Set("rapid.seed", "1") }

// expand returns the words that a real shell makes of the quoted ones. The
// directory has files, so that a glob would show.
func expand(command string, words []string) ([]string, error) {
	args := strings.Fields(command)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(`printf '%s\000' first ` + shell.Join(words...) + "\n")
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	fields := strings.Split(string(output), "\x00")
	return fields[1 : len(fields)-1], nil
}

var awkward = []string{"", "'", `"`, `\`, "\n", "\r", "\t", " ", "$HOME", "$(echo)", "`echo`", "*", "?", "[a-z]", "~", "#", "!",
	"{a,b}", ";", "&", "a=b", "-n", "%s", "é", "\x01", "\x7f", "\x81", "\x88", "\xff", "word"}

func TestShellsReadBackWhatWasQuoted(t *testing.T) {
	piece := rapid.OneOf(rapid.SampledFrom(awkward), rapid.Map(rapid.ByteMin(1), func(b byte) string { return string([]byte{b}) }))
	word := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(pieces []string) string { return strings.Join(pieces, "") })
	for _, command := range []string{"dash", "busybox sh", "bash"} {
		t.Run(command, func(t *testing.T) {
			testhost.Need(t, strings.Fields(command)[0])
			rapid.Check(t, func(t *rapid.T) {
				words := rapid.SliceOf(word).Draw(t, "words")
				if got, err := expand(command, words); err != nil || !slices.Equal(got, words) {
					t.Fatalf("got %q, %v", got, err)
				}
			})
		})
	}
}

func TestPlainWordsStayReadable(t *testing.T) {
	if got := shell.Join("chmod", "0644", "/etc/a-b.conf", "two words"); got != "chmod 0644 /etc/a-b.conf 'two words'" {
		t.Errorf("got %s", got)
	}
}

func FuzzQuote(f *testing.F) {
	testhost.Need(f, "dash", "busybox")
	for _, seed := range awkward {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		words := strings.Split(text, "\x00")
		for _, command := range []string{"dash", "busybox sh"} {
			if got, err := expand(command, words); err != nil || !slices.Equal(got, words) {
				t.Errorf("%s: got %q, %v", command, got, err)
			}
		}
	})
}
