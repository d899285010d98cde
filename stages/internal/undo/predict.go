package undo

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"cdist/internal/journal"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/stages/internal/host"
)

// forecast is what the newer entries will have done when an older one has its turn.
type forecast struct {
	// restored holds the paths that get back what they were, and adjusted and adjustedInside
	// those that get back owners and modes. above holds the directories of all of them.
	restored, adjusted, adjustedInside, above map[string]bool
	entriesGained                             map[string]int
}

// predict corrects the target's judgements, each of which holds for the host as it is
// now. A path that newer entries restore will be as the older ones have left it.
func predict(changes []*change) {
	f := forecast{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]int{}}
	for _, c := range changes {
		switch c.entry.Verb {
		case journal.Replace, journal.Removal, journal.Output, journal.Attributes, journal.Inside:
			if f.correct(c); c.Result == journal.Done {
				f.add(c.entry)
			}
		}
	}
}

func (f forecast) correct(c *change) {
	name := c.entry.Path
	shown := name
	if c.entry.Secrecy == journal.SecretPath {
		shown = "(a secret path)"
	}
	getsAttributes := f.adjusted[name] || isWithin(path.Dir(name), f.adjustedInside)
	if c.entry.Verb == journal.Inside {
		getsAttributes = f.above[name] || isWithin(name, f.adjustedInside)
	}
	// The target says how many entries a directory has that is to go.
	entries, notCounted := strconv.Atoi(c.Text)
	switch {
	case isWithin(name, f.restored), getsAttributes && strings.Contains(c.Text, "owner or mode changed"):
		c.Result = journal.Done
	case c.Result != journal.Done:
		return
	case notCounted == nil && entries+f.entriesGained[name] > 0:
		c.Result, c.Text = journal.Left, shown+" is not empty"
		return
	}
	switch {
	case c.entry.Verb == journal.Inside:
		c.Text = "restore owners and modes in " + shown
	case c.entry.Verb == journal.Attributes:
		c.Text = "restore owner and mode of " + shown
	case c.entry.Replacement().Before.Kind == journal.None:
		c.Text = "remove " + shown
	default:
		c.Text = "restore " + shown
	}
}

func (f forecast) add(e journal.Entry) {
	for dir := path.Dir(e.Path); !f.above[dir]; dir = path.Dir(dir) {
		f.above[dir] = true
	}
	switch r := e.Replacement(); {
	case e.Verb == journal.Inside:
		f.adjustedInside[e.Path] = true
		return
	case e.Verb == journal.Attributes:
		f.adjusted[e.Path] = true
		return
	case r.Before.Kind == journal.None:
		f.entriesGained[path.Dir(e.Path)]--
	case r.After.Kind == journal.None || e.Verb == journal.Removal:
		f.entriesGained[path.Dir(e.Path)]++
	}
	f.restored[e.Path] = true
}

func isWithin(name string, set map[string]bool) bool {
	for ; len(name) > 1; name = path.Dir(name) {
		if set[name] {
			return true
		}
	}
	return false
}

// secretPaths lists those that any run has written a secret to. It may still be there,
// or be what a later run has replaced.
func secretPaths(runs []journal.Run) map[string]bool {
	secret := map[string]bool{}
	for _, run := range runs {
		for _, entry := range run.Entries {
			secret[entry.Path] = secret[entry.Path] || entry.HoldsSecret()
		}
	}
	return secret
}

const (
	largestDiffed = 1 << 20
	// showFile prints the start of a regular file, or of the only one in a directory.
	showFile = `for file; do [ ! -f "$file" ] || [ -h "$file" ] || exec dd if="$file" bs=1048577 count=1; done; exit 3`
	noFile   = 3
)

// addDiffs compares what each path holds with what its oldest entry puts back.
func addDiffs(h *host.Host, run journal.Run, secret map[string]bool, changes []*change) error {
	var batch remote.Batch
	ask := func(code string) *remote.Reply {
		return batch.Run(remote.Command{Code: code, Label: "reading a file for its diff"})
	}
	kept := func(name string) *remote.Reply {
		word := shell.Quote(run.Dir + "/" + name)
		return ask("set -- " + word + " " + word + "/*\n" + showFile)
	}
	type sides struct{ now, then *remote.Reply }
	asked, seen := map[*change]sides{}, map[string]bool{}
	for _, c := range slices.Backward(changes) {
		e, before := c.entry, c.entry.Replacement().Before
		if c.Result != journal.Done || secret[e.Path] || h.SecretFiles.WasSecret(e.Path) || seen[e.Path] || e.Verb != journal.Replace && e.Verb != journal.Output {
			continue
		}
		seen[e.Path] = true
		present := "set -- " + shell.Quote(e.Path) + "\n" + showFile
		switch {
		case e.Verb == journal.Output && len(e.Args) > 2:
			asked[c] = sides{ask(e.Args[2]), kept(e.Args[0])}
		case before.Kind == journal.Kept:
			asked[c] = sides{ask(present), kept(before.Data)}
		default:
			asked[c] = sides{ask(present), &remote.Reply{Status: noFile}}
		}
	}
	if len(asked) == 0 {
		return nil
	} else if err := h.Target.Session.Do(h.Ctx, &batch); err != nil {
		return err
	}
	for c, s := range asked {
		c.diff = diff(c.entry.Path, s.now, s.then)
	}
	return nil
}

func diff(name string, now, then *remote.Reply) string {
	label := func(side *remote.Reply) string { return cmp.Or(map[int]string{noFile: "/dev/null"}[side.Status], name) }
	for _, side := range []*remote.Reply{now, then} {
		if side.Status != 0 && side.Status != noFile || len(side.Stdout) > largestDiffed || bytes.IndexByte(side.Stdout, 0) >= 0 {
			return fmt.Sprintf("Files %s and %s differ; no diff is shown for binary, large or unreadable files\n", label(now), label(then))
		}
	}
	return udiff.Unified(label(now), label(then), string(now.Stdout), string(then.Stdout))
}
