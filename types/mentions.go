package types

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	// A larger file beside the scripts is a payload, not something they source.
	largestSourcedFile = 1 << 20
	// deepestScan ends the walk through symlinks that run in a loop.
	deepestScan = 6
)

// mentions is a set of the variables whose use limits when a script may run.
type mentions uint8

const (
	messagesIn mentions = 1 << iota
	messagesOut
	remoteTools
	globalExplorers

	anything = messagesIn | messagesOut | remoteTools | globalExplorers
)

// noteMentions errs towards a mention, which costs time and never correctness.
func (t *Type) noteMentions(entries []fs.DirEntry) {
	var manifest, gencode, explorer, shared mentions
	for _, entry := range entries {
		path := filepath.Join(t.Dir, entry.Name())
		switch entry.Name() {
		case "README.md", "man.rst", "attributes", "parameter", "data", "hiera.yaml", "facts", "facts.d", "provider",
			"singleton", "nonparallel", "install", "deprecated", "inherits", "native":
		case "manifest", "validate", "pre-run-check", "autorequire", "autobefore", "autonotify", "autosubscribe":
			manifest |= scanMentions(path, true, 0)
		case "gencode-local", "gencode-remote", "gencode-refresh", "mapper":
			gencode |= scanMentions(path, true, 0)
		case "explorer":
			explorer |= scanMentions(path, true, 0)
		default:
			shared |= scanMentions(path, false, 0)
		}
	}
	for _, p := range t.Providers {
		found := scanMentions(p.Dir, true, 0)
		gencode, explorer = gencode|found, explorer|found
	}
	local := manifest | gencode | shared
	t.ManifestReadsMessages = len(t.Manifest) > 0 && (manifest|shared)&messagesIn != 0
	t.GencodeReadsMessages = (gencode|shared)&messagesIn != 0
	t.WritesMessages = local&messagesOut != 0
	t.ReachesTarget = local&remoteTools != 0
	t.RunsGlobalExplorers = explorer&globalExplorers != 0
}

// scanMentions reads a file, or all below a directory. What cannot be read
// cannot be run or sourced either, so it mentions nothing.
func scanMentions(path string, isScript bool, depth int) (found mentions) {
	info, err := os.Stat(path)
	switch name := filepath.Base(path); {
	case err != nil || depth > deepestScan || name == ".git" || name == "README.md":
	case info.IsDir():
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			found |= scanMentions(filepath.Join(path, entry.Name()), isScript, depth+1)
		}
	case info.Mode().IsRegular() && (isScript || info.Size() <= largestSourcedFile):
		content, _ := os.ReadFile(path)
		for line := range bytes.Lines(content) {
			found |= lineMentions(bytes.TrimSpace(line))
		}
	}
	return found
}

func lineMentions(line []byte) (found mentions) {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	if !has("__") || line[0] == '#' {
		return 0
	}
	sources := bytes.HasPrefix(line, []byte(". ")) || has("; . ") || has("&& . ") || has("then . ") || bytes.HasPrefix(line, []byte("source "))
	if sources && (has("__files") || has("__manifest")) {
		return anything // The site's own shell library, which is not scanned.
	}
	if has("__messages_in") {
		found |= messagesIn
	}
	if has("__messages_out") {
		found |= messagesOut
	}
	if has("__remote_exec") || has("__remote_copy") {
		found |= remoteTools
	}
	if has("__explorer") {
		found |= globalExplorers
	}
	return found
}
