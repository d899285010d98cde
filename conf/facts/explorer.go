package facts

import (
	"bytes"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"cdist/conf/facts/internal/core"
	"cdist/internal/shell"
	"cdist/remote"
)

const explorerDir = `"$cdist_work"/conf/explorer`

// explorer is a site's own global explorer.
type explorer struct {
	name, path string
	content    []byte
	// late ones may run a built-in explorer that exists only once the probe has answered.
	late bool
}

func (c *Catalog) loadExplorers(fallbacks, dirs []string) error {
	builtIn := core.ExplorerNames()
	paths := map[string]entry{}
	for rank, dir := range slices.Concat(fallbacks, dirs) {
		entries, err := list(filepath.Join(dir, "explorer"))
		if err != nil {
			return err
		}
		for _, e := range entries {
			if !e.mode.IsDir() && (rank >= len(fallbacks) || !slices.Contains(builtIn, e.name)) {
				paths[e.name] = e
			}
		}
	}
	for _, e := range sortedValues(paths) {
		content, err := readScript(e.path)
		if err != nil {
			return err
		}
		c.explorers = append(c.explorers, explorer{name: e.name, path: e.path, content: content})
	}
	c.markLateExplorers()
	return nil
}

var explorerUse = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`__explorer(?:(?::\?)?\}?"?/([\w.-]+)(?:["\s);|&` + "`" + `]|$))?`)
})

// markLateExplorers holds back each explorer that uses $__explorer for anything
// but the plain name of a script that is there from the start.
func (c *Catalog) markLateExplorers() {
	early := func(name string) bool {
		if index := slices.IndexFunc(c.explorers, func(e explorer) bool { return e.name == name }); index >= 0 {
			return !c.explorers[index].late
		}
		_, standalone := core.Script(name)
		return standalone
	}
	for changed := true; changed; {
		changed = false
		for i, e := range c.explorers {
			if e.late || !bytes.Contains(e.content, []byte("__explorer")) {
				continue
			}
			for _, use := range explorerUse().FindAllSubmatch(e.content, -1) {
				if !early(string(use[1])) {
					c.explorers[i].late, changed = true, true
				}
			}
		}
	}
}

// Install makes every global explorer runnable on the target. A built-in one
// that is derived on the controller prints what it found at the start of the run.
func (c *Catalog) Install(batch *remote.Batch, facts *Facts) {
	c.sendExplorers(batch, facts.derived, maps.Clone(facts.sent))
}

// sendExplorers sends what can be sent and is not yet in sent, and notes it there.
func (c *Catalog) sendExplorers(batch *remote.Batch, derived map[string]string, sent map[string]bool) {
	before := len(sent)
	send := func(name string, content []byte) {
		if !sent[name] {
			sent[name] = true
			batch.Put(explorerDir+"/"+shell.Quote(name), content)
		}
	}
	for _, e := range c.explorers {
		send(e.name, e.content)
	}
	for _, name := range core.ExplorerNames() {
		if script, ok := core.Script(name); ok {
			send(name, []byte(script))
		} else if output, ok := derived[name]; ok {
			send(name, []byte("#!/bin/sh\nprintf %s "+quoteData(output)+"\n"))
		}
	}
	if len(sent) > before {
		batch.Setup("chmod 700 " + explorerDir + "/*")
	}
}
