package types

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/conf"
	"cdist/internal/purity"
)

// Purity sums up what is proved about some of the type's manifests and gencode
// scripts. The marker file "pure" vouches for those that cannot be proved.
func (t *Type) Purity(scripts ...string) purity.Verdict {
	sum := purity.Verdict{Pure: true}
	for _, script := range scripts {
		sum = sum.And(t.verdicts[script])
	}
	return sum
}

// Places tells the proof of purity where a site's scripts find the files that
// they source. typeDir is empty for a script that belongs to no type.
func Places(site *conf.Site, typeDir string) purity.Places {
	return purity.Places{Type: typeDir, Library: site.ShellLibrary(), Conf: func(relative string) (string, bool) {
		sub, rest, _ := strings.Cut(relative, "/")
		name, rest, _ := strings.Cut(rest, "/")
		dir, ok := site.Entries(sub)[name]
		if sub == "type" {
			dir, ok = site.TypeDir(name)
		}
		return filepath.Join(dir, rest), ok
	}}
}

func (t *Type) examineScripts(site *conf.Site) {
	gencode := slices.Concat(t.GencodeLocal, t.GencodeRemote, t.GencodeRefresh, t.GencodeUndo)
	scripts := slices.Concat(t.Manifest, gencode)
	t.verdicts = map[string]purity.Verdict{}
	for _, script := range scripts {
		verdict := purity.Prove(script, Places(site, t.Dir))
		verdict.Pure = verdict.Pure || exists(filepath.Join(t.Dir, "pure"))
		t.verdicts[script] = verdict
	}
	t.HasData = exists(filepath.Join(t.Dir, "hiera.yaml"))
	t.ManifestReadsMessages, t.GencodeReadsMessages = !t.Purity(t.Manifest...).Pure, !t.Purity(gencode...).Pure
	t.ReachesTarget = t.ManifestReadsMessages || t.GencodeReadsMessages
	t.WritesMessages = t.Purity(scripts...).WritesMessages || t.HasRecords()
	t.RunsGlobalExplorers = anyHolds(t.Explorers, "__explorer")

	libraries, _ := listFiles(filepath.Join(t.Dir, "files")) // What cannot be read cannot be sourced.
	sourcesOthers := t.ReachesTarget && (anyHolds(scripts, "__files") || anyHolds(scripts, "__manifest") || anyHolds(scripts, "/__"))
	t.ReadsStdin = sourcesOthers || anyHolds(slices.Concat(scripts, libraries, []string{t.Validate, t.PreRunCheck}), "stdin")
}

func anyHolds(files []string, word string) bool {
	const largestScript = 1 << 20
	return slices.ContainsFunc(files, func(file string) bool {
		if info, err := os.Stat(file); err != nil || info.Size() > largestScript {
			return false
		}
		content, err := os.ReadFile(file)
		return err == nil && bytes.Contains(content, []byte(word))
	})
}
