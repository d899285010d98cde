// Package manual checks that the manual's commands work as they are printed.
package manual

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

const root = "../../.."

func codeBlocks(t *testing.T, page, language string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, page))
	if err != nil {
		t.Fatal(err)
	}
	var blocks []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// session splits a page's first console block into the commands and the output that it shows.
func session(t *testing.T, page string) (commands, shown string) {
	t.Helper()
	for line := range strings.Lines(codeBlocks(t, page, "console")[0]) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			commands += command
		} else {
			shown += line
		}
	}
	return commands, shown
}

func run(t *testing.T, dir, code string, env ...string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", code)
	command.Dir = dir
	command.Env = append(env, "PATH="+filepath.Dir(testhost.Binary(t))+":"+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v:\n%s", code, err, output)
	}
	return string(output)
}

func TestPagesRunFromTopToBottom(t *testing.T) {
	for _, page := range []string{"docs/tutorial.md", "docs/writing-types.md", "docs/attributes.md", "docs/filemapper.md", "docs/testing-types.md"} {
		t.Run(page, func(t *testing.T) {
			dir, home := t.TempDir(), t.TempDir()
			// The settings keep @local out of this machine's /var/lib.
			settings := "[GLOBAL]\nremote_out_path = " + home + "/target\n"
			if err := os.WriteFile(home+"/.cdist.cfg", []byte(settings), 0o600); err != nil {
				t.Fatal(err)
			}
			if output := run(t, dir, strings.Join(codeBlocks(t, page, "sh"), "\n"), "HOME="+home); !strings.Contains(output, "changed") {
				t.Errorf("the page applied nothing:\n%s", output)
			}
		})
	}
}

func TestReadmeRunsAsShownAndWritesOnlyUnderScratch(t *testing.T) {
	const goRun = "go run ./cmd/cdist"
	code := strings.Replace(codeBlocks(t, "README.md", "sh")[0], goRun, "cdist", 1)
	dir, home := t.TempDir(), t.TempDir()
	if err := os.CopyFS(dir+"/examples/hello", os.DirFS(root+"/examples/hello")); err != nil {
		t.Fatal(err)
	}
	if output := run(t, dir, code, "HOME="+home); !strings.Contains(output, "+<h1>Hello</h1>") {
		t.Errorf("the first run shows no diff:\n%s", output)
	}
	if output := run(t, dir, code, "HOME="+home); !strings.Contains(output, " 0 changed") {
		t.Errorf("the second run changes something:\n%s", output)
	}
	commands, shown := session(t, "README.md")
	commands = strings.ReplaceAll(commands, goRun, "cdist")
	cloneAndTime := regexp.MustCompile(`/\S*/scratch/|\([\d.]+s\)`)
	if output := run(t, dir, commands, "HOME="+home); cloneAndTime.ReplaceAllString(output, "") != cloneAndTime.ReplaceAllString(shown, "") {
		t.Errorf("the README shows:\n%s\nbut its commands print:\n%s", shown, output)
	}
	run(t, dir, "grep -x workers=16 scratch/hello/app.ini")
	if listing := run(t, dir, `ls -A . "$HOME" | xargs`, "HOME="+home); listing != ".: examples scratch "+home+":\n" {
		t.Errorf("files outside scratch: %s", listing)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	hasAnchor := func(text []byte, anchor string) bool {
		return slices.ContainsFunc(heading.FindAllSubmatch(text, -1), func(match [][]byte) bool {
			words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(string(match[1])), "")
			return strings.ReplaceAll(words, " ", "-") == anchor
		})
	}
	err := filepath.WalkDir(root, func(page string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(page, ".md") || strings.HasPrefix(page, root+"/scratch/") || strings.HasPrefix(page, root+"/vendor/") {
			return err
		}
		text, err := os.ReadFile(page)
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			content, _ := os.ReadFile(target) // a directory has no anchors
			if _, err := os.Stat(target); err != nil || match[2] != "" && !hasAnchor(content, match[2]) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
