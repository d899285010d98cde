package filetypes

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const (
	treeEntries = 600
	wholeTree   = `__tree "$T/t" --source "$SITE/t" --purge `
	// describeTree prints the same on the controller and on the host.
	describeTree = `cd t; { find . -type f -exec md5sum {} + | tr -d '\\'; find . -type f -perm -100; find . -type d
		find . -type l -exec readlink {} \;; } | LC_ALL=C sort`
)

func TestLargeTrees(t *testing.T) {
	f := newFleet(t)
	for system, host := range map[string]*testhost.Host{"debian": f.lab.Debian(testhost.HostOptions{}), "busybox": f.lab.BusyBox(testhost.HostOptions{})} {
		for name, scenario := range map[string]func(*site){"processes": treeSharesProcesses, "metadata": treeKeepsMetadata} {
			t.Run(system+"/"+name, func(t *testing.T) { scenario(f.site(t, host)) })
		}
	}
	t.Run("without tar", func(t *testing.T) {
		s := f.site(t, f.lab.BusyBox(testhost.HostOptions{Without: []string{"tar"}}))
		s.fillTree(30, "one")
		s.Converge(wholeTree)
		s.holdsTree()
	})
}

// fillTree makes a source with odd names, links, programs, and binary and large files.
func (s *site) fillTree(entries int, version string) {
	e2e.Must(s.T, os.RemoveAll(s.Dir+"/t"))
	for i := range entries {
		name := filepath.Join(s.Dir, "t", []string{"a", "a/-b c"}[i%2], fmt.Sprint([]string{"", "-", `it's \ * é `, strings.Repeat("x", 120)}[i/2%4], i))
		content := fmt.Sprintln(version, i, "100%")
		e2e.Must(s.T, os.MkdirAll(filepath.Dir(name), 0o755))
		switch {
		case i%7 == 0:
			e2e.Must(s.T, os.Symlink("../"+version+" "+strconv.Itoa(i), name))
			continue
		case i%100 == 1:
			content = strings.Repeat(content+"\x00\xff\x01", 30_000)
		case i%5 == 0:
			content = strings.TrimSpace(content)
		}
		e2e.Must(s.T, os.WriteFile(name, []byte(content), []os.FileMode{0o644, 0o644, 0o755}[i%3]))
	}
}

func (s *site) holdsTree() {
	s.T.Helper()
	e2e.Equal(s.T, strings.TrimSpace(s.Sh(describeTree)), s.inWWW(`cd "$SITE"; `+describeTree))
}

// appliesInBulk counts processes by their numbers, which are the host's own.
func (s *site) appliesInBulk(manifest string) {
	s.T.Helper()
	number := func() int {
		n, err := strconv.Atoi(strings.TrimSpace(s.Sh("echo $$")))
		e2e.Must(s.T, err)
		return n
	}
	before := number()
	s.Apply(manifest).Exits(0).Contains("1 changed")
	if count := number() - before; count > treeEntries/2 {
		s.T.Errorf("%s\ntook %d processes for %d entries", manifest, count, treeEntries)
	}
	s.Check(manifest).Exits(0)
	s.holdsTree()
}

func treeSharesProcesses(s *site) {
	const owned = wholeTree + `--owner 4000 --onchange 'echo once >>"$__cdist_state/changes"'`
	s.fillTree(treeEntries, "one")
	s.appliesInBulk(owned)
	s.Prints("find t ! -type l ! -user 4000", "")
	const digests = "-exec md5sum {} + | tr -d '\\\\' | cut -c1-32 | sort"
	old := s.Sh("find t -type f " + digests)

	s.Sh("rm -rf /var/lib/cdist.state/bucket")
	s.fillTree(treeEntries, "two")
	s.appliesInBulk(owned)
	s.Prints("find t ! -type l ! -user 4000", "")
	s.Prints("find /var/lib/cdist.state/bucket -name 1 "+digests, old)
	s.PrintsWords("cat /var/lib/cdist.state/changes; rm /var/lib/cdist.state/changes", "once once")

	s.appliesInBulk(wholeTree + "--owner 4001")
	s.Prints("find t ! -type l ! -user 4001", "")

	s.fillTree(2, "three")
	s.appliesInBulk(wholeTree)
	s.Cdist("bucket", "show", s.Name, s.target+"/t/a/8").Exits(0).Contains("two 8 100%")
	s.Cdist("bucket", "list", s.Name, s.target+"/t/a/8").Exits(0).Matches(`0755 +4000:0 +11 `, `0755 +4001:0 +11 `)

	s.Sh("rm -r t")
	s.fillTree(treeEntries, "hunter2")
	s.appliesInBulk(wholeTree + "--sensitive")
	e2e.Equal(s.T, s.inWWW("grep -rl 'hunter2 8' '"+s.Out+"' || :"), "")
}

// Entries get what they would get if they were made one by one.
func treeKeepsMetadata(s *site) {
	s.inWWW(`mkdir -p "$SITE/t/d/e"; cd "$SITE/t"; for f in a b c linked d/f d/e/g; do echo new >$f; done`)
	s.Sh(`mkdir t; chgrp 77 t; chmod 2755 t; cd t; for f in a b c linked; do echo old >$f; done; chown 70:71 a b; ln linked ../other`)
	s.Converge(`__tree "$T/t" --source "$SITE/t" --directory-mode 2755`)
	s.PrintsWords("stat -c '%u:%g' t/a t/b t/c t/d t/d/f t/d/e/g; cat other", "70:71 70:71 0:77 0:77 0:77 0:77 new")
}
