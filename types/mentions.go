package types

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/conf"
)

const (
	// A larger file beside the scripts is a payload, not something they source.
	largestSourcedFile = 1 << 20
	// deepestScan ends the walk through symlinks, or sourced files, that run in a loop.
	deepestScan = 6
)

// mentions is a set of the variables whose use limits when a script may run.
type mentions uint8

const (
	messagesIn mentions = 1 << iota
	messagesOut
	remoteTools
	globalExplorers
	stdin

	anything = messagesIn | messagesOut | remoteTools | globalExplorers | stdin
)

// noteMentions errs towards a mention, which costs time and never correctness.
func (t *Type) noteMentions(site *conf.Site, entries []fs.DirEntry) {
	var manifest, gencode, explorer, shared mentions
	for _, entry := range entries {
		path := filepath.Join(t.Dir, entry.Name())
		switch entry.Name() {
		case "hiera.yaml":
			t.HasData = true
		case "README.md", "man.rst", "attributes", "parameter", "data", "facts", "facts.d", "provider",
			"singleton", "nonparallel", "install", "deprecated", "inherits", "native":
		case "manifest", "validate", "pre-run-check", "autorequire", "autobefore", "autonotify", "autosubscribe":
			manifest |= scanMentions(site, path, true, 0)
		case "gencode-local", "gencode-remote", "gencode-refresh", "mapper":
			gencode |= scanMentions(site, path, true, 0)
		case "explorer":
			explorer |= scanMentions(site, path, true, 0)
		default:
			shared |= scanMentions(site, path, false, 0)
		}
	}
	for _, p := range t.Providers {
		found := scanMentions(site, p.Dir, true, 0)
		gencode, explorer = gencode|found, explorer|found
	}
	local := manifest | gencode | shared
	t.ManifestReadsMessages = len(t.Manifest) > 0 && (manifest|shared)&messagesIn != 0
	t.GencodeReadsMessages = (gencode|shared)&messagesIn != 0
	t.WritesMessages = local&messagesOut != 0
	t.ReachesTarget = local&remoteTools != 0
	t.ReadsStdin = local&stdin != 0
	t.RunsGlobalExplorers = explorer&globalExplorers != 0
}

// scanMentions reads a file, or all below a directory. What cannot be read
// cannot be run or sourced either, so it mentions nothing.
func scanMentions(site *conf.Site, path string, isScript bool, depth int) (found mentions) {
	info, err := os.Stat(path)
	switch name := filepath.Base(path); {
	case err != nil || depth > deepestScan || name == ".git" || name == "README.md":
	case info.IsDir():
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			found |= scanMentions(site, filepath.Join(path, entry.Name()), isScript, depth+1)
		}
	case info.Mode().IsRegular() && (isScript || info.Size() <= largestSourcedFile):
		content, _ := os.ReadFile(path)
		for line := range bytes.Lines(content) {
			if line = bytes.TrimSpace(line); (bytes.Contains(line, []byte("__")) || bytes.Contains(line, []byte("stdin"))) && line[0] != '#' {
				found |= lineMentions(string(line)) | sourcedMentions(site, string(line), depth)
			}
		}
	}
	return found
}

// sourcedMentions follows a "." command out of the type's own directory.
func sourcedMentions(site *conf.Site, line string, depth int) mentions {
	fields := strings.Fields(line)
	for i := 1; i < len(fields); i++ {
		starts := i == 1 || strings.HasSuffix(fields[i-2], ";") || slices.Contains([]string{"&&", "||", "then", "else", "do"}, fields[i-2])
		if !starts || fields[i-1] != "." && fields[i-1] != "source" {
			continue
		}
		path := strings.TrimRight(strings.ReplaceAll(fields[i], `"`, ""), ";")
		if strings.Contains(path, "__files") || strings.Contains(path, "__manifest") {
			return anything // The site's own shell library, which is not scanned.
		}
		if _, rest, ok := strings.Cut(path, "/__"); ok {
			name, file, _ := strings.Cut(rest, "/")
			if dir, ok := site.TypeDir("__" + name); ok {
				file, _, _ = strings.Cut(file, "$")
				return scanMentions(site, filepath.Join(dir, file), true, depth+deepestScan/2)
			}
		}
	}
	return 0
}

func lineMentions(line string) (found mentions) {
	has := func(text string) bool { return strings.Contains(line, text) }
	if has("stdin") {
		found |= stdin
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
