package undo

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/shell"
)

var seeds = flag.Int("seeds", 5, "how many random hosts to try")

// An id cannot hold a newline, so that name is met only within trees.
var names = []string{"a", "b c", "it's", `q"$x\`, "-n", "*[?]", "t\tab #", "ü\xff", ".hidden", "new\nline"}

// chance makes hosts and sites from a seed.
type chance struct {
	*rand.Rand
	site
}

func pick[T any](c chance, choices ...T) T { return choices[c.IntN(len(choices))] }

func (c chance) content() string {
	return pick(c, "", "k=1\n", "# mine\r\nk=0", "one\ntwo\n", "\x00\x01\xff\n", strings.Repeat("long ", 1800)+fmt.Sprintln(c.Int()))
}

// fill makes a random tree. A source of __tree has only what that type can copy.
func (c chance) fill(dir string, depth int, isSource bool) {
	for _, name := range names {
		name = dir + "/" + name
		var err error
		mode := pick(c, 0o644, 0o600, 0o755, 0o640|fs.ModeSetgid, 0o711|fs.ModeSetuid)
		switch kind := c.IntN(12); {
		case kind < 4:
			err = os.WriteFile(name, []byte(c.content()), 0o600)
		case kind < 7 && depth > 0:
			mode = pick(c, 0o755, 0o700, 0o775|fs.ModeSetgid, 0o777|fs.ModeSticky)
			e2e.Must(c.T, os.Mkdir(name, 0o700))
			c.fill(name, depth-1, isSource)
		case kind == 7:
			err, mode = os.Symlink(pick(c, names...), name), 0
		case kind == 8 && !isSource && c.IntN(3) == 0:
			err = syscall.Mkfifo(name, 0o600)
		default:
			continue
		}
		e2e.Must(c.T, err)
		e2e.Must(c.T, os.Lchown(name, pick(c, 0, 0, 4000), pick(c, 0, 0, 4001)))
		if mode != 0 {
			e2e.Must(c.T, os.Chmod(name, mode))
		}
	}
}

// paths lists those that can be declared: most exist, and all have their directory.
func (c chance) paths() (paths []string) {
	e2e.Must(c.T, filepath.WalkDir(c.Host.Root+"/t", func(name string, entry fs.DirEntry, err error) error {
		if name = strings.TrimPrefix(name, c.Host.Root); err == nil && !strings.Contains(name, "\n") {
			if paths = append(paths, name); entry.IsDir() {
				paths = append(paths, name+"/"+pick(c, names[:len(names)-1]...), name+"/fresh")
			}
		}
		return err
	}))
	return paths[1:]
}

func (c chance) manifest() (lines []string) {
	paths, declared := c.paths(), map[string]bool{}
	for i := range 30 {
		name := pick(c, paths...)
		word, attributes := shell.Quote(name), pick(c, "", "", " --mode 0640", " --mode u=rwx,g+s", " --owner 4002", " --group 4003 --mode 0750")
		source := fmt.Sprintf("%s/files/%d", c.Dir, c.Int())
		if declared[name] {
			continue
		}
		declared[name] = true
		switch c.IntN(14) {
		case 0, 1, 2:
			e2e.WriteFile(c.T, source, c.content())
			lines = append(lines, "__file "+word+" --force --source "+source+attributes)
		case 3:
			lines = append(lines, "__file "+word+attributes)
		case 4, 5:
			lines = append(lines, pick(c, "__file ", "__directory ", "__link --type symbolic --source a ")+word+" --state absent")
		case 6:
			lines = append(lines, "__directory "+word+pick(c, "", "/deep/er --parents")+attributes)
		case 7:
			lines = append(lines, "__directory "+word+" --recursive"+attributes)
		case 8:
			lines = append(lines, "__link "+word+" --force --type symbolic --source="+shell.Quote(pick(c, names[:len(names)-1]...)))
		case 9:
			lines = append(lines, "__link "+word+" --force --type hard --source "+shell.Quote(path.Dir(name)+"/a"))
		case 10, 11:
			// The command divides the edits into two writes.
			lines = append(lines, fmt.Sprintf("__key_value k%d --key k --file %s --delimiter = --value %[1]d", i, word),
				fmt.Sprintf("__exec e%d --command :", i), fmt.Sprintf("__line l%d --file %s --line 'line %[1]d'", i, word))
		default:
			e2e.Must(c.T, os.MkdirAll(source, 0o755))
			c.fill(source, 1, true)
			lines = append(lines, "__tree "+word+" --force --source "+source+pick(c, "", " --purge"))
		}
	}
	return lines
}

// Some objects fail, since they contradict the host or each other. That is part of it.
func TestUndoRestoresRandomTrees(t *testing.T) {
	onBoth(t, func(s site) {
		changing := 0
		for seed := range uint64(*seeds) {
			c := chance{rand.New(rand.NewPCG(seed, 15)), s}
			s.Sh("rm -rf /t " + journal + "; mkdir -m 755 /t")
			c.fill(s.Host.Root+"/t", 2, false)
			var trees []string
			for range 2 {
				before, runs := s.tree(), s.Sh("ls "+journal+" 2>&1 || :")
				s.Manifest(c.manifest()...)
				output := s.Config("--keep-going").Output()
				s.T.Logf("seed %d:\n%s\n%s", seed, e2e.ReadFile(s.T, s.Dir+"/manifest/init"), output)
				if s.tree() != before {
					changing++
				}
				if s.tree() != before || runs != s.Sh("ls "+journal+" 2>&1 || :") {
					trees = append(trees, before)
				}
			}
			for i := len(trees) - 1; i >= 0; i-- {
				now := s.tree()
				s.undo("-n").Exits(0)
				s.hasTree(now)
				s.T.Log(s.undo().Exits(0).Output())
				s.hasTree(trees[i])
			}
		}
		if changing < *seeds {
			s.T.Errorf("only %d of %d runs have changed the tree", changing, 2**seeds)
		}
	})
}
