package native

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/targetfs"
	"cdist/types"
	"cdist/types/filemapper"
)

// format is one mapper type on one host.
type format struct {
	kind   *types.Type
	mapper filemapper.Mapper
	// gencode is the path of the type's mapper/gencode, if it has one.
	gencode string
	// objects lets the mapper's scripts have $__object.
	objects map[cconfig.Name]*plan.Object
	// isSecret reports whether a file holds a secret, or did after the last run.
	isSecret func(file string) bool
}

// edit is an object of a mapper type. The copies that on makes are about one file.
type edit struct {
	object *plan.Object
	format *format
	wish   filemapper.Wish
	claim  filemapper.Claim
	// key is the claim that the engine knows, and spelt the file in it.
	key, spelt string
	// declaredAt is the count of declared edits before this one.
	declaredAt int
	// route is set if the files do not depend on what the target holds.
	route                        *route
	sensitive, purged, retracted bool

	// file is set in a copy, and evicts if the record belongs in another file.
	file   string
	evicts bool
	failed bool
	of     *edit
}

// route holds the file that a record belongs in, and where else it may be.
type route struct {
	home     string
	patterns []string
}

func (e *edit) original() *edit { return cmp.Or(e.of, e) }

// on gives the edit as it applies to one of its files.
func (e *edit) on(file string, isHome bool) *edit {
	local := *e
	local.file, local.of, local.evicts = file, e, !isHome
	local.wish.Absent = e.wish.Absent || !isHome
	return &local
}

func (e *edit) showRecord(id string) string {
	if e.sensitive {
		return "(hidden)"
	}
	return strconv.Quote(id)
}

func (d *editDriver) format(kind *types.Type) (*format, error) {
	if f := d.formats[kind]; f != nil {
		return f, nil
	}
	f := &format{kind: kind, gencode: findGencode(kind.MapperDir), objects: map[cconfig.Name]*plan.Object{}}
	f.isSecret = func(file string) bool {
		return slices.ContainsFunc(d.namesOf(file), func(name string) bool { return d.secret[name] || d.host.WasSecret(name) })
	}
	setup := filemapper.Setup{Dir: kind.MapperDir, StateDir: path.Join(d.host.ScratchDir, "mapper"+kind.Name), Fact: d.host.Fact}
	setup.Run = func(script string, args, env []string, stdin []byte, wish *filemapper.Wish) ([]byte, error) {
		run := plan.Script{Path: script, Args: args, Type: kind, Env: env, Stdin: stdin}
		if wish != nil {
			run.Object = f.objects[wish.Name]
		}
		if name := path.Base(script); name == "parse" || name == "format" {
			file := path.Join("/", args[0])
			run.Transcript = &plan.Transcript{Name: "mapper" + file + "/" + name, Files: d.namesOf(file), ReadsRecords: name == "format"}
		}
		return d.host.Run(run)
	}
	for _, attribute := range kind.Attributes {
		if attribute.Property {
			setup.Properties = append(setup.Properties, attribute.Name)
		}
		if attribute.Multiple {
			setup.Multiple = append(setup.Multiple, attribute.Name)
		}
	}
	err := os.MkdirAll(setup.StateDir, 0o700)
	if err != nil {
		return nil, err
	}
	if f.mapper, err = filemapper.Open(setup); err != nil {
		return nil, err
	}
	d.formats[kind] = f
	return f, nil
}

// namesOf gives a mapped file as it is spelt, and as it is resolved.
func (d *editDriver) namesOf(file string) []string {
	if place, err := d.fs.Resolve(file, targetfs.Follow); err == nil {
		return []string{file, place.Path}
	}
	return []string{file}
}

func (d *editDriver) newEdit(object *plan.Object) (*edit, error) {
	f, err := d.format(object.Type)
	if err != nil {
		return nil, err
	}
	// A mapper reads stdin from the object's directory.
	if object.Parameters.ReadStdin() {
		if err := object.Files.Flush(); err != nil {
			return nil, err
		}
	}
	f.objects[object.Name] = object
	e := &edit{object: object, format: f, declaredAt: len(d.index.all), sensitive: object.HoldsSecret(), wish: filemapper.Wish{
		ID: object.Identity, Name: object.Name, Dir: object.Dir, Absent: object.Parameters.Get("state") == absent,
		Parameters: object.Parameters, Properties: object.Type.Properties(object.Parameters),
	}}
	if e.claim, err = f.mapper.Claim(e.wish); err != nil {
		return nil, err
	}
	var offline unreadFiles
	r, err := e.findRoute(&offline)
	if !offline.asked {
		if err != nil {
			return nil, err
		}
		e.route = &r
	}
	if e.spelt = cmp.Or(r.home, object.Parameters.Get("file")); e.spelt != "" {
		e.spelt = path.Clean(e.spelt)
	}
	return e, checkValidator(object.Parameters.Get("validate"))
}

func (e *edit) findRoute(files filemapper.Files) (r route, err error) {
	if e.route != nil {
		return *e.route, nil
	}
	if r.home, err = e.format.mapper.SelectFile(e.wish, files); err != nil {
		return route{}, err
	}
	r.patterns, err = e.format.mapper.TargetFiles(e.wish, files)
	return r, err
}

func (d *editDriver) declareEdit(object *plan.Object) (relations plan.Relations, err error) {
	e, err := d.newEdit(object)
	if err != nil {
		return relations, err
	}
	d.edits[object] = e
	d.index.all = append(d.index.all, e)
	d.declaredPaths[e.spelt]++
	if e.hidesFile() {
		d.secret[e.spelt] = true
	}
	if e.claim.Record != "" {
		claim := plan.Claim{Key: recordClaim(e.format, e.claim.Record, e.spelt), Want: e.claim.Want}
		if e.spelt == "" {
			claim.Key = recordClaim(e.format, e.claim.Record, "the file of "+object.Name.String())
		}
		e.key, relations.Claims = claim.Key, []plan.Claim{claim}
	}
	if path.IsAbs(e.spelt) {
		relations.After = append(ancestorNames(e.spelt), pathClaim(e.spelt), "__file"+e.spelt)
		relations.After = append(relations.After, mountsOver(e.spelt)...)
	}
	if e.claim.MountPoint != "" {
		e.orderMount(&relations)
	}
	return relations, nil
}

func recordClaim(f *format, record, file string) string {
	return fmt.Sprintf("%s record %q in %s", f.kind.Name, record, file)
}

// unreadFiles stands for the target while objects are declared.
type unreadFiles struct{ asked bool }

func (u *unreadFiles) refuse() error {
	u.asked = true
	return plan.ErrUnexplored
}

func (u *unreadFiles) Glob(string) ([]string, error)            { return nil, u.refuse() }
func (u *unreadFiles) Open(string) (filemapper.Document, error) { return nil, u.refuse() }
func (u *unreadFiles) Exists(string) (bool, error)              { return false, u.refuse() }

// targetFiles shows a mapper the target as pending steps will leave it.
type targetFiles struct {
	driver *editDriver
	format *format
}

func (t targetFiles) Glob(pattern string) ([]string, error) {
	return t.driver.expand([]string{pattern}, "")
}

func (t targetFiles) Exists(name string) (bool, error) {
	place, err := t.driver.fs.Resolve(name, targetfs.Follow)
	return err == nil && place.Node.Kind != targetfs.Missing, err
}

func (t targetFiles) Open(name string) (filemapper.Document, error) {
	v := visit{edit: &edit{format: t.format, file: name}}
	if err := t.driver.open(&v); err != nil {
		return nil, err
	}
	s, err := v.history.round.draft.parsing(v.edit)
	if err != nil {
		return nil, err
	}
	return s.document, nil
}

// expand lists the files that patterns match, other than the one named literal.
func (d *editDriver) expand(patterns []string, literal string) (files []string, err error) {
	for _, pattern := range patterns {
		if pattern == literal {
			continue
		}
		if !targetfs.IsPattern(pattern) {
			files = append(files, pattern)
			continue
		}
		matches, globErr := d.fs.Glob(pattern)
		for _, match := range matches {
			place, err := d.fs.Resolve(match, targetfs.Follow|targetfs.Bytes)
			if err == nil && place.Node.Kind == targetfs.File {
				files = append(files, match)
			} else if errors.Is(err, plan.ErrUnexplored) {
				globErr = err
			}
		}
		err = weightier(err, globErr)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == literal }), err
}
