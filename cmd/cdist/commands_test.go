package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
	"mvdan.cc/sh/v3/syntax"
)

func eachCommand(group *cli.Command, path []string, visit func(*cli.Command, []string)) {
	for _, command := range group.VisibleCommands() {
		path := append(slices.Clone(path), command.Name)
		visit(command, path)
		eachCommand(command, path, visit)
	}
}

// TestHelpExamplesParse keeps the examples in step with the flags.
func TestHelpExamplesParse(t *testing.T) {
	eachCommand(rootCommand(commands()), []string{"cdist"}, func(command *cli.Command, path []string) {
		examples := 0
		for line := range strings.Lines(description(strings.Join(path, " "), command)) {
			if !strings.HasPrefix(line, "  ") {
				continue
			}
			file, err := syntax.NewParser().Parse(strings.NewReader(line), "example")
			if err != nil {
				t.Errorf("%v: %s: %v", path, line, err)
				continue
			}
			syntax.Walk(file, func(node syntax.Node) bool {
				if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && call.Args[0].Lit() == "cdist" {
					examples++
					checkExample(t, call)
				}
				return true
			})
		}
		if examples == 0 && len(path) == 2 {
			t.Errorf("%v has no example", path)
		}
	})
}

func checkExample(t *testing.T, call *syntax.CallExpr) {
	t.Helper()
	var words []string
	for _, word := range call.Args[1:] {
		words = append(words, word.Lit())
	}
	command, path, rest := descend(rootCommand(commands()), words)
	if _, err := syntaxOf(command, path).Parse(rest); err != nil || len(command.Subcommands) > 0 {
		t.Errorf("the example %q does not parse: %v", words, err)
	}
}

// TestAbbreviationsOfCdist7 takes the flags from "cdist config --help" of 7.0.0.
func TestAbbreviationsOfCdist7(t *testing.T) {
	old := strings.Fields(`help log-level quiet verbose beta colors config-file force-ipv4 force-ipv6 cache-path-pattern
		conf-dir initial-manifest jobs log-server dry-run out-dir timestamp use-archiving remote-out-dir remote-copy remote-exec
		disable-saving-output-streams inventory all-tagged all file parallel sequential tag`)
	command, path, _ := descend(rootCommand(commands()), []string{"config"})
	for _, name := range old {
		for end := 1; end <= len(name); end++ {
			prefix := name[:end]
			if prefix != name && slices.ContainsFunc(old, func(other string) bool { return other != name && strings.HasPrefix(other, prefix) }) {
				continue
			}
			if line, err := syntaxOf(command, path).Parse([]string{"--" + prefix, "x"}); err != nil || !line.Has(name) {
				t.Errorf("--%s should be --%s; got %q, %v", prefix, name, line.Words(), err)
			}
		}
	}
}

func TestNewFlagKeepsOldAbbreviation(t *testing.T) {
	command, path, _ := descend(rootCommand(commands()), []string{"facts"})
	for word, want := range map[string]string{"--a": "accept-new", "--as": "ask-pass", "--t=1": "timeout", "--b=sudo": "become"} {
		if line, err := syntaxOf(command, path).Parse([]string{word}); err != nil || !line.Has(want) {
			t.Errorf("%s should be --%s; got %q, %v", word, want, line.Words(), err)
		}
	}
}

func TestManualCoversCommandsAndConfigFlags(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "command-line.md"))
	if err != nil {
		t.Fatal(err)
	}
	root := rootCommand(commands())
	terms := commandNames(root)
	for _, flag := range root.Command("config").Flags {
		terms = append(terms, "--"+flag.Names()[0])
	}
	for _, term := range terms {
		if !strings.Contains(string(manual), "`"+term) {
			t.Errorf("docs/command-line.md lacks %s", term)
		}
	}
}

func TestShardsPartitionEvenlyAndStably(t *testing.T) {
	sizes := make([]int, 8)
	for n := range 4000 {
		holders := 0
		for i := range sizes {
			slice := shard{uint64(i + 1), 8}
			if slice.holds(fmt.Sprint("web", n)) {
				holders++
				sizes[i]++
				if !slice.holds(fmt.Sprintf("admin@WEB%d:22", n)) {
					t.Fatalf("web%d moves with its spelling", n)
				}
			}
		}
		if holders != 1 {
			t.Fatalf("web%d is in %d shards", n, holders)
		}
	}
	if slices.Min(sizes) < 400 || slices.Max(sizes) > 600 {
		t.Errorf("uneven shards: %v", sizes)
	}
}
