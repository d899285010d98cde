package argv

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func sample() Syntax {
	return Syntax{Flags: []Flag{
		{Long: "dry-run", Short: "n", Seniority: 1},
		{Long: "disable-saving", Short: "S", Seniority: 1},
		{Long: "diff"},
		{Long: "check"},
		{Long: "verbose", Short: "v", Seniority: 1},
		{Long: "conf-dir", Short: "c", TakesValue: true, Seniority: 1},
		{Long: "log-level", Short: "l", TakesValue: true, Seniority: 1},
		{Long: "jobs", Short: "j", TakesValue: true, Accepts: IsNumber, Bare: "-1", Seniority: 1},
		{Long: "json"},
	}}
}

func expect(t *testing.T, syntax Syntax, cases map[string]string) {
	t.Helper()
	for typed, want := range cases {
		line, err := syntax.Parse(strings.Fields(typed))
		got := strings.Join(line.Words(), " ")
		if err != nil {
			got = "error: " + err.Error()
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", typed, got, want)
		}
	}
}

func TestSpellings(t *testing.T) {
	expect(t, sample(), map[string]string{
		"a -n b":               "--dry-run -- a b",
		"-vvv --verbose":       "--verbose --verbose --verbose --verbose --",
		"-j4 -nj 5 -j=6 a":     "--jobs=4 --dry-run --jobs=5 --jobs=6 -- a",
		"-j a":                 "--jobs=-1 -- a",
		"-j 192.0.2.1 --jobs":  "--jobs=-1 --jobs=-1 -- 192.0.2.1",
		"-j -n":                "--jobs=-1 --dry-run --",
		"-c a,b --conf=x=y -":  "--conf-dir=a,b --conf-dir=x=y -- -",
		"-c - -l -1 -l-1 -c-n": "--conf-dir=- --log-level=-1 --log-level=-1 --conf-dir=-n --",
		"--dr --dif --ch --js": "--dry-run --diff --check --json --",
		"--di --c x --j":       "--disable-saving --conf-dir=x --jobs=-1 --",
		"a -- -n":              "-- a -n",
	})
}

func TestMistakes(t *testing.T) {
	expect(t, sample(), map[string]string{
		"--d":          "error: --d is ambiguous: it could be --diff, --disable-saving, --dry-run",
		"--dryrun":     "error: unknown flag --dryrun; did you mean --dry-run?",
		"-dry-run":     "error: unknown flag -dry-run; did you mean --dry-run?",
		"-check":       "error: unknown flag -check; did you mean --check?",
		"-x":           "error: unknown flag -x",
		"-né":          "error: unknown flag -é in -né",
		"--dry-run=no": "error: --dry-run takes no value",
		"a -c":         "error: --conf-dir needs a value",
		"-c -n a":      "error: --conf-dir needs a value, but -n follows; if that is the value, write --conf-dir=-n",
	})
}

func TestVerbatimTail(t *testing.T) {
	syntax := sample()
	syntax.Verbatim = 2
	expect(t, syntax, map[string]string{"host -c d type -c --x -- y": "--conf-dir=d -- host type -c --x -- y"})
}

func TestForwarding(t *testing.T) {
	syntax := sample()
	syntax.Forwarding = true
	expect(t, syntax, map[string]string{
		"key --merge deep -c d -vv --dr -5 -cold": "--conf-dir=d --verbose --verbose -- key --merge deep --dr -5 -cold",
		"f -- -c d": "-- f -- -c d",
	})
}

// checkLine holds for any words: the canonical spelling means the same, and a -n
// before "--" is never lost.
func checkLine(t *testing.T, words []string) {
	t.Helper()
	line, err := sample().Parse(words)
	if err != nil {
		return
	}
	again, err := sample().Parse(line.Words())
	if err != nil || !reflect.DeepEqual(again.Words(), line.Words()) {
		t.Fatalf("%q is spelled %q, which reads as %q, %v", words, line.Words(), again.Words(), err)
	}
	if at := slices.Index(words, "-n"); at >= 0 && !slices.Contains(words[:at], "--") && !line.Has("dry-run") {
		t.Fatalf("%q is no dry run", words)
	}
}

func TestRandomLines(t *testing.T) {
	vocabulary := []string{"-n", "-c", "-j", "-l", "4", "-1", "host", "-", "--", "--conf", "--jobs", "-vj", "-vc", "", "--c=", "a b"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		words := make([]string, random.IntN(7))
		for i := range words {
			words[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		checkLine(t, words)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("host|-nj4|--conf|x|-n")
	f.Fuzz(func(t *testing.T, text string) { checkLine(t, strings.Split(text, "|")) })
}
