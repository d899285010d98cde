package host

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/script"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/types"
)

const largestFinding = 16 << 20

// placed is what the work directory on the target holds.
type placed struct {
	types           map[*types.Type]bool
	objects         map[cconfig.Name]*plan.Object
	globalExplorers bool
	// needsNoShell holds the explorers of which script.NeedsNoShell is true.
	needsNoShell map[workPath]bool
}

// Place puts the objects' parameters and their types' explorers on the target,
// unless they are there. If it fails, it names the object and has placed nothing.
func (r *Request) Place(objects []*plan.Object) (*plan.Object, error) {
	p := &r.target.placed
	if p.types == nil {
		p.types, p.objects, p.needsNoShell = map[*types.Type]bool{}, map[cconfig.Name]*plan.Object{}, map[workPath]bool{}
	}
	var dirs, programs []string
	files, kinds := map[workPath][]byte{}, map[*types.Type]bool{}
	for _, object := range objects {
		kind := object.Type
		if p.types[kind] || kinds[kind] || len(kind.Explorers) == 0 {
			continue
		}
		kinds[kind], dirs = true, append(dirs, typeDir(kind).join("explorer").word())
		for _, explorer := range kind.Explorers {
			code, err := script.Read(explorer)
			if err != nil {
				return object, err
			}
			file := explorerPath(kind, explorer)
			programs, files[file], p.needsNoShell[file] = append(programs, file.word()), code, script.NeedsNoShell(code)
		}
	}
	maps.Copy(p.types, kinds)
	for _, object := range objects {
		if object.Type.RunsGlobalExplorers && !p.globalExplorers {
			p.globalExplorers = true
			r.target.host.facts.Install(&r.Batch, r.target.Facts())
		}
		dir, former := objectDir(object.Name).join("parameter"), p.objects[object.Name]
		if former == object {
			continue
		} else if former != nil {
			r.Setup("rm -rf " + dir.word())
		}
		p.objects[object.Name], dirs = object, append(dirs, dir.word())
		for name, values := range object.Parameters {
			files[dir.join(name)] = cconfig.EncodeParameter(values, plan.Schema{Type: object.Type}.Multiple(name))
		}
	}
	const pathsPerCommand = 200
	for group := range slices.Chunk(dirs, pathsPerCommand) {
		r.Setup("(umask 077 && exec mkdir -p " + strings.Join(group, " ") + ")")
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		r.Put(path.word(), files[path])
	}
	if len(programs) > 0 {
		r.Setup("chmod 700 " + strings.Join(programs, " "))
	}
	return nil, nil
}

// ExplorerCommand runs one explorer of an object that has been placed.
func (t *Target) ExplorerCommand(object *plan.Object, explorer string) remote.Command {
	exports := shell.Export(slices.Concat(t.host.env, []string{
		"__object_name=" + object.Name.String(),
		"__object_fq=" + filepath.Join(object.Name.String(), cconfig.Marker),
	})) + fmt.Sprintf("export __explorer=%s __type_explorer=%s\n", workPath("conf/explorer").word(), typeDir(object.Type).join("explorer").word())
	file := explorerPath(object.Type, explorer)
	return remote.Command{
		Code: exports + t.start(object, file, t.placed.needsNoShell[file]), Limit: largestFinding,
		Label: fmt.Sprintf("explorer %s of %s", filepath.Base(explorer), object.Name),
	}
}

// CodeRemote gives the part of a combined script that runs an author's code as a
// script of its own, for an object that has been placed.
func (t *Target) CodeRemote(object *plan.Object, code string) string {
	file := objectDir(object.Name).join("code-remote")
	return script.WriteFile(file.word(), cconfig.EndLine([]byte(code))) + t.start(object, file, script.NeedsNoShell([]byte(code)))
}

// RunCode adds an author's code for an object, to run outside any combined script.
func (r *Request) RunCode(object *plan.Object, code string, unlimited bool) (*remote.Reply, error) {
	_, err := r.Place([]*plan.Object{object})
	file := objectDir(object.Name).join("code-remote")
	r.Put(file.word(), []byte(code))
	return r.Run(remote.Command{Code: r.target.start(object, file, false), Label: "the code of " + object.Name.String(), Unlimited: unlimited}), err
}

// start gives the code that starts one of an object's scripts, as the last act of a
// subshell. That costs a quarter of a new shell, and does for one where nothing can tell.
func (t *Target) start(object *plan.Object, file workPath, needsNoShell bool) string {
	command := "exec " + t.host.TargetShell() + " -e"
	if resident := t.host.Connection.Shell; needsNoShell && (resident == "" || resident == t.host.TargetShell()) {
		// The assignment makes the shell forget where it has found programs.
		command = "set -e; PATH=$PATH\n."
	}
	return fmt.Sprintf("export __object=%s __object_id=%s __type=%s __cdist_state=\"$cdist_state\"\n%s %s\n",
		objectDir(object.Name).word(), shell.Quote(object.Name.ID), typeDir(object.Type).word(), command, file.word())
}

// workPath is a path below the work directory on the target.
type workPath string

func (p workPath) join(elements ...string) workPath {
	return workPath(path.Join(string(p), path.Join(elements...)))
}

// word leaves the directory to the target's shell, which may know it before we do.
func (p workPath) word() string { return `"$cdist_work"/` + shell.Quote(string(p)) }

func objectDir(name cconfig.Name) workPath {
	return workPath("object").join(name.Type, name.ID, cconfig.Marker)
}

func typeDir(kind *types.Type) workPath { return workPath("conf/type").join(kind.Entry()) }

func explorerPath(kind *types.Type, explorer string) workPath {
	return typeDir(kind).join("explorer", filepath.Base(explorer))
}
