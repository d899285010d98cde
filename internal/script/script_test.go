package script

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

func eachShell(t *testing.T, test func(t *testing.T, run func(parts ...Part) []Result)) {
	for _, name := range []string{"dash", "bash", "mksh", "yash", "busybox sh"} {
		t.Run(name, func(t *testing.T) {
			words := strings.Fields(name)
			testhost.Need(t, words[0])
			test(t, func(parts ...Part) []Result {
				dir := t.TempDir()
				s := &Script{Title: "a\ntitle", Number: 1, WorkDir: dir, StateDir: dir, Parts: parts}
				for i := range parts {
					parts[i].Code = strings.ReplaceAll(parts[i].Code, "STOP", s.StopCode())
				}
				path := filepath.Join(dir, "payload", "1.sh")
				if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, s.Text(), 0o600); err != nil {
					t.Fatal(err)
				}
				cmd := exec.Command(words[0], append(words[1:], path)...)
				progress := s.Follow(func(_, pid int) {
					if pid <= 1 {
						t.Errorf("the script's process is %d", pid)
					}
				})
				cmd.Dir, cmd.Stdin, cmd.Stdout = dir, strings.NewReader("for the script\n"), progress
				if err := cmd.Run(); err != nil {
					t.Fatal(err)
				}
				return progress.Results
			})
		})
	}
}

func TestLivePartsKeepTheirResults(t *testing.T) {
	eachShell(t, func(t *testing.T, run func(parts ...Part) []Result) {
		results := run(
			Part{Code: "echo quick", MayStartDaemons: true, Live: true},
			Part{Code: "echo slow; sleep 1; echo why >&2; exit 3", MayStartDaemons: true, Live: true})
		if quick, slow := results[0], results[1]; string(quick.Stdout) != "quick\n" || len(quick.Stderr) > 0 ||
			string(slow.Stdout) != "slow\n" || string(slow.Stderr) != "why\n" || slow.Status != 3 {
			t.Errorf("got %+v", results)
		}
	})
}

func TestPartsAreIsolatedAndAFailureEndsTheScript(t *testing.T) {
	eachShell(t, func(t *testing.T, run func(...Part) []Result) {
		got := run(
			Part{Heading: "one\nexit 9", Code: "name=set; cd /; cat; printf out; exit 0"},
			Part{Code: `printf %s "${name-unset}"; [ -d payload ]; cdist_greet >&2`, Libraries: []string{"cdist_greet() { echo hello; }"}, MayStartDaemons: true},
			Part{Code: "echo why >&2; (exit 3); echo went on"},
			Part{Code: "echo never"})
		want := []Result{
			{Started: true, Ended: true, Stderr: []byte("out")},
			{Started: true, Ended: true, Stdout: []byte("unset"), Stderr: []byte("hello\n")},
			{Started: true, Ended: true, Status: 3, Stderr: []byte("why\n")},
			{},
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestStopEndsTheScriptBetweenParts(t *testing.T) {
	eachShell(t, func(t *testing.T, run func(...Part) []Result) {
		if got := run(Part{Code: "STOP; printf finished"}, Part{Code: ":"}); string(got[0].Stderr) != "finished" || !got[0].Ended || got[1].Started {
			t.Errorf("got %+v", got)
		}
	})
}

func TestWriteFileIsExact(t *testing.T) {
	eachShell(t, func(t *testing.T, run func(...Part) []Result) {
		for _, content := range []string{"", "no newline", "CDIST_END\n$HOME `x` \\\n", "-é\x00\xff%s'\r\n", strings.Repeat("it's long\n", 5000)} {
			got := run(Part{Code: WriteFile("file", []byte(content)) + "cat file"})[0]
			if got.Status != 0 || string(got.Stderr) != content {
				t.Errorf("%.40q is written as %.40q, status %d", content, got.Stderr, got.Status)
			}
		}
	})
}

func TestKeptTextLacksSensitiveCode(t *testing.T) {
	s := &Script{Parts: []Part{{Heading: "private", Code: "echo hunter2", Sensitive: true}, {Code: "echo public"}}}
	kept := string(s.KeptText())
	if strings.Contains(kept, "hunter2") || !strings.Contains(kept, "# private") || !strings.Contains(kept, "echo public") {
		t.Errorf("kept:\n%s", kept)
	}
	if !bytes.Contains(s.Text(), []byte("hunter2")) {
		t.Error("the script that runs lacks the code too")
	}
}

func TestProgressIsTheSameHoweverOutputIsDivided(t *testing.T) {
	s := &Script{Parts: make([]Part, 2)}
	stream := strings.ReplaceAll("banner@begin 0 77\n"+strings.Repeat("x", 2*largestOutput)+"end@end 0 0\n@begin 7 77\n@end -1 0\n@\n@begin 1 77\ncut@end 1",
		"@", "\n"+s.marker()+" ")
	for _, size := range []int{1, 7, 4096, len(stream)} {
		progress := s.Follow(func(int, int) {})
		for piece := range slices.Chunk([]byte(stream), size) {
			if _, err := progress.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		first, second := progress.Results[0], progress.Results[1]
		if !first.Ended || string(first.Stderr) != strings.Repeat("x", largestOutput-3)+"end" || !second.Started || second.Ended {
			t.Errorf("in pieces of %d: ended %v with %d bytes, then %+v", size, first.Ended, len(first.Stderr), second)
		}
	}
}

func FuzzProgress(f *testing.F) {
	f.Add("@begin 0 5\nout@stdout 0\nmore@end 0 1\n")
	f.Fuzz(func(t *testing.T, stream string) {
		s := &Script{Parts: make([]Part, 2)}
		progress := s.Follow(func(part, _ int) { _ = s.Parts[part] })
		_, _ = progress.Write([]byte(strings.ReplaceAll(stream, "@", "\n"+s.marker()+" ")))
		for _, result := range progress.Results {
			if len(result.Stdout) > largestOutput || len(result.Stderr) > largestOutput {
				t.Error("output is kept without bound")
			}
		}
	})
}
