package stages

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/types"
)

// place puts the objects' parameters and their types' explorers on the target.
func (r *run) place(batch *remote.Batch, nodes []*node) error {
	var dirs, programs []string
	files := map[workPath][]byte{}
	for _, n := range nodes {
		if !r.placedTypes[n.kind] && len(n.kind.Explorers) > 0 {
			r.placedTypes[n.kind] = true
			dirs = append(dirs, targetTypeDir(n.kind).join("explorer").word())
			for _, explorer := range n.kind.Explorers {
				code, err := readTargetScript(explorer)
				if err != nil {
					return n.failure("explore", err)
				}
				programs = append(programs, targetExplorer(n.kind, explorer).word())
				files[targetExplorer(n.kind, explorer)] = code
			}
			if n.kind.RunsGlobalExplorers && !r.placedExplorers {
				r.placedExplorers = true
				r.facts.Install(batch, r.found.Load())
			}
		}
		if !n.placed {
			n.placed = true
			dir := targetObjectDir(n.Name).join("parameter")
			dirs = append(dirs, dir.word())
			if r.placedNames[n.Name] {
				batch.Setup("rm -rf " + dir.word())
			}
			r.placedNames[n.Name] = true
			for name, values := range n.Parameters {
				files[dir.join(name)] = cconfig.EncodeParameter(values, n.Schema.Multiple(name))
			}
		}
	}
	const pathsPerCommand = 200
	for group := range slices.Chunk(dirs, pathsPerCommand) {
		batch.Setup("(umask 077 && exec mkdir -p " + strings.Join(group, " ") + ")")
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		batch.Put(path.word(), files[path])
	}
	if len(programs) > 0 {
		batch.Setup("chmod 700 " + strings.Join(programs, " "))
	}
	return nil
}

// readTargetScript names the cause of what the target's shell would report as nonsense.
func readTargetScript(path string) ([]byte, error) {
	code, err := os.ReadFile(path)
	if firstLine, _, _ := bytes.Cut(code, []byte("\n")); bytes.HasSuffix(firstLine, []byte("\r")) {
		return nil, &report.Failure{
			Position: path + ":1", Message: "the script has CRLF (Windows) line endings, which a shell cannot run",
			Hint: "save it with LF line endings",
		}
	}
	return bytes.TrimPrefix(code, []byte("\xef\xbb\xbf")), err
}

func targetExplorer(kind *types.Type, explorer string) workPath {
	return targetTypeDir(kind).join("explorer", filepath.Base(explorer))
}

// workPath is a path below the work directory on the target.
type workPath string

func (p workPath) join(elements ...string) workPath {
	return workPath(path.Join(string(p), path.Join(elements...)))
}

// word leaves the directory to the target's shell, which may know it before we do.
func (p workPath) word() string { return `"$cdist_work"/` + shell.Quote(string(p)) }

func targetObjectDir(name cconfig.Name) workPath {
	return workPath("object").join(name.Type, name.ID, cconfig.Marker)
}

func targetTypeDir(kind *types.Type) workPath { return workPath("conf/type").join(kind.Name) }

// runOnTarget gives the code that starts one of an object's scripts there, as its last act.
func (r *run) runOnTarget(n *node, script workPath) string {
	return fmt.Sprintf("export __object=%s __object_id=%s __type=%s\nexec %s -e %s\n",
		targetObjectDir(n.Name).word(), shell.Quote(n.Name.ID), targetTypeDir(n.kind).word(), r.remoteShell(), script.word())
}
