package functions

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// newLibrary has the conf dirs high/ and low/, and types in types/.
func newLibrary(t *testing.T, files map[string]string) (*Library, string) {
	t.Helper()
	root := t.TempDir() + "/"
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(root+name), 0o700), os.WriteFile(root+name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return NewLibrary([]string{root + "high", root + "low"}, func(name string) (string, bool) { return root + "types/" + name, true }), root
}

// check compares the path of the program that each call chooses, a built-in's result, or a part of the error.
func check(t *testing.T, files, calls map[string]string) {
	t.Helper()
	library, root := newLibrary(t, files)
	for line, want := range calls {
		words := strings.Split(line, " ")
		output, err := library.Run(t.Context(), Call{
			Name: words[0], Args: words[1:], Host: "web1",
			Exec: func(_ context.Context, path string, _ []string, _ []byte, _ int) ([]byte, error) {
				return []byte(path), nil
			},
		})
		if part, wantsError := strings.CutPrefix(want, "error: "); wantsError {
			if err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), root, ""), part) {
				t.Errorf("%s: got %s, %v; want %s", line, output, err, want)
			}
		} else if got := strings.TrimPrefix(strings.TrimSpace(string(output)), root); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", line, got, err, want)
		}
	}
}

func TestMostSpecificVariantWins(t *testing.T) {
	const f = "high/functions/f/"
	check(t, map[string]string{
		f + "any": "# param: Any a", f + "bool": "# param: Boolean b", f + "numeric": "// param: Numeric n",
		f + "int":    "\ufeff#!/bin/sh\r\n\r\n#Param:  integer n  how many\r\necho\r\n# param: String late\r\n",
		f + "int~":   "# param: Integer n",
		f + "string": "# param: String s", f + "pair": "# param: String s\n# optional: Integer n",
		f + "words": "# param: String s\n# repeated: String rest", f + "rest": "echo", f + "README.md": "Text.",
	}, map[string]string{
		"f 7": f + "int", "f -07": f + "int", "f 1.5": f + "numeric", "f 1e3": f + "numeric", "f true": f + "bool",
		"f inf": f + "string", "f 0x1": f + "string", "f ": f + "string",
		"f a 1": f + "pair", "f a b": f + "words", "f a 1 2": f + "words", "f": f + "rest",
	})
}

func TestBadCalls(t *testing.T) {
	check(t, map[string]string{
		"high/functions/f/a": "# param: Integer n", "high/functions/f/b": "# param: Boolean b\n# optional: Any o\n# repeated: String r",
		"high/functions/twin/a": "# param: String x", "high/functions/twin/b": "# param: String y",
		"high/functions/typo": "#!/bin/sh\n# param: Int n", "high/functions/order": "# optional: Any a\n# param: Any b", "high/x": "",
	}, map[string]string{
		"f x 1":  "error: (String, Integer); it has:\n  f(Integer n)  high/functions/f/a\n  f(Boolean b, [Any o], [String r...])",
		"f":      "error: no signature",
		"twin x": "error: equally well", "typo 1": `error: typo:2: unknown type "Int"`, "order": "error: order:2: headers must come",
		"twim": "error: did you mean twin?", "../x": "error: no function name", "..::x": "error: no function name",
	})
}

func TestNamesAndRanks(t *testing.T) {
	check(t, map[string]string{
		"high/functions/a": "", "low/functions/a": "", "low/functions/b.py": "", "low/functions/make_boolean": "",
		"types/app/functions/c": "", "types/app/functions/d": "", "low/functions/app/d": "", "low/functions/net/ip/first": "",
	}, map[string]string{
		"a 1 2": "high/functions/a", "b": "low/functions/b.py", "make_boolean": "low/functions/make_boolean",
		"app::c": "types/app/functions/c", "app::d": "low/functions/app/d", "net::ip::first": "low/functions/net/ip/first",
		"c": "error: unknown function",
	})
}

func TestBuiltins(t *testing.T) {
	check(t, nil, map[string]string{
		"make_boolean off": "false", "make_boolean YES": "true", "make_boolean ": "false", "make_boolean 0.0": "false", "make_boolean 2": "true",
		"make_boolean maybe": "error: neither true nor false", "make_boolean": "error: make_boolean(Any value)  built in",
		"get_subnet 10.1.2.3 255.255.0.0": "10.1.0.0", "get_subnet 10.1.2.200 /25": "10.1.2.128", "get_subnet 10.1.2.3 0.0.0.0": "0.0.0.0",
		"get_subnet 2001:db8::1 32": "2001:db8::", "get_subnet 2001:db8::1 ffff::": "2001::",
		"get_subnet 10.1.2.3 255.0.255.0": "error: no netmask", "get_subnet 10.1.2.3 33": "error: no netmask",
		"get_subnet ::1 255.0.0.0": "error: no netmask", "get_subnet 10.1.2 8": "error: no IP address",
		"fqdn_rand 1000": "402", "fqdn_rand 1000 backup": "667", "fqdn_rand 0": "error: 1 or more",
	})
}

func TestRandomNumbersSpreadOverHosts(t *testing.T) {
	seen := map[string]bool{}
	for i := range 200 {
		n, _ := hostRandom("web"+strconv.Itoa(i), []string{"10"})
		seen[n] = true
	}
	if len(seen) != 10 || !seen["0"] || !seen["9"] {
		t.Errorf("got %v", seen)
	}
}

func TestRunawayRecursionFailsEvenIfIgnored(t *testing.T) {
	library, _ := newLibrary(t, map[string]string{"high/functions/f": ""})
	programs, end := 0, -1
	var run func(depth int) error
	run = func(depth int) error {
		_, err := library.Run(t.Context(), Call{Name: "f", Depth: depth,
			Exec: func(_ context.Context, _ string, _ []string, _ []byte, depth int) ([]byte, error) {
				if programs++; depth != end && programs < 1000 {
					_, _ = run(depth), run(depth)
				}
				return nil, nil
			}})
		return err
	}
	if err := run(0); err == nil || !strings.Contains(err.Error(), "functions/f: runaway recursion") || programs != maxDepth {
		t.Errorf("got %v after %d programs", err, programs)
	}
	end = 4
	if err := run(0); err != nil {
		t.Errorf("recursion that ends: %v", err)
	}
}

func TestSignatureCountsArguments(t *testing.T) {
	counts := rapid.SliceOfN(rapid.IntRange(0, 3), 4, 4)
	for seed := range 200 {
		n := counts.Example(seed)
		must, may, repeats, given := n[0]+1, n[1], n[2]%2, n[3]*2
		s, err := parseSignature("f", strings.Repeat("# param: Any a\n", must)+strings.Repeat("# optional: Any b\n", may)+strings.Repeat("# repeated: Any c\n", repeats))
		if _, fits := s.rank(make([]string, given)); err != nil || fits != (given >= must && (repeats == 1 || given <= must+may)) {
			t.Fatalf("%s with %d arguments: %v, %v", s, given, fits, err)
		}
	}
}

func FuzzSignature(f *testing.F) {
	f.Add("# param: Integer n\n# repeated: String s\n", "1 a")
	f.Fuzz(func(t *testing.T, program, args string) {
		if s, err := parseSignature("f", program); err == nil {
			s.rank(strings.Fields(args))
		} else if !strings.HasPrefix(err.Error(), "f:") {
			t.Fatalf("the error names no file: %v", err)
		}
	})
}
