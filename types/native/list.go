package native

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/targetfs"
	"cdist/types"
	"cdist/types/filemapper"
)

func (d *editDriver) listRecords(kind *types.Type, filter cconfig.Parameters) ([]plan.Listing, error) {
	f, err := d.format(kind)
	if err != nil {
		return nil, err
	}
	id, filter := filter.Get("id"), maps.Clone(filter)
	delete(filter, "id")
	patterns, err := f.mapper.TargetFiles(filemapper.Wish{Parameters: filter}, targetFiles{d, f})
	if err != nil {
		return nil, err
	}
	files, err := d.expand(patterns, "")
	var listings []plan.Listing
	listed, holder := map[*history]bool{}, ""
	for _, file := range files {
		v := visit{edit: &edit{format: f, file: file}}
		fileErr := d.open(&v)
		if fileErr == nil && !listed[v.history] {
			listed[v.history] = true
			var found []plan.Listing
			if found, fileErr = d.listFile(v, filter); fileErr == nil && id != "" && v.markNamed(found, filter, id) {
				holder = file
			}
			listings = append(listings, found...)
		}
		err = weightier(err, fileErr)
	}
	if err != nil {
		return nil, err
	}
	if holder != "" && !slices.ContainsFunc(listings, func(l plan.Listing) bool { return l.Named || l.ID == id }) {
		return nil, fmt.Errorf("%s has %s, but in a form that no call of %s can state; look at the file itself", holder, id, kind.Name)
	}
	return listings, nil
}

// markNamed finds the records that a call with this id is about, and reports
// whether the file holds any, listed or not.
func (v visit) markNamed(listings []plan.Listing, filter cconfig.Parameters, id string) bool {
	e := v.removal(filter, plan.Listing{ID: id})
	claim, err := e.format.mapper.Claim(e.wish)
	if err != nil {
		return false
	}
	change, err := v.history.round.draft.check(e)
	mark := func(record string) bool {
		key := recordClaim(e.format, record, path.Clean(e.file))
		i := slices.IndexFunc(listings, func(l plan.Listing) bool { return l.Key == key })
		if i >= 0 {
			listings[i].Named = true
		}
		return i >= 0
	}
	if mark(claim.Record) {
		return true
	}
	for _, record := range change.Touched {
		mark(record)
	}
	return err == nil && change.Action != filemapper.None
}

// listFile gives a declared record its object's claim, however that spells the file.
func (d *editDriver) listFile(v visit, filter cconfig.Parameters) ([]plan.Listing, error) {
	f, file := v.edit.format, v.edit.file
	declared, err := d.editsOn(v.place.Path)
	if err != nil {
		return nil, err
	}
	claims := map[string]string{}
	for _, e := range declared {
		if e.format == f && e.key != "" && !e.original().retracted {
			claims[e.claim.Record] = e.key
		}
	}
	s, err := v.history.round.draft.parsing(v.edit)
	if err != nil {
		return nil, err
	}
	entries, err := s.document.Entries(filter)
	if err == nil {
		entries, err = filemapper.InEffect(s.document, entries, targetFiles{d, f})
	}
	if err != nil {
		return nil, err
	}
	listings := make([]plan.Listing, len(entries))
	var unclaimed []*plan.Listing
	for i, entry := range entries {
		parameters := cconfig.Parameters{}
		maps.Copy(parameters, entry.Properties)
		if a := f.kind.Attribute("file"); a != nil && v.handling.Read == "" && (len(a.Default) != 1 || a.Default[0] != file) {
			parameters["file"] = []string{file}
		}
		key, isDeclared := claims[entry.Key]
		if !isDeclared {
			key, unclaimed = recordClaim(f, entry.Key, path.Clean(file)), append(unclaimed, &listings[i])
		}
		listings[i] = plan.Listing{ID: entry.ID, Parameters: parameters, Key: key}
	}
	return listings, v.markNeeded(unclaimed, filter, declared)
}

// listEntry describes the one path that the filter's id names.
func (d *entryDriver) listEntry(kind *types.Type, filter cconfig.Parameters) ([]plan.Listing, error) {
	if filter.Get("id") == "" || kind.Native == nativeTree || kind.Native == nativePurge {
		return nil, fmt.Errorf("%s cannot list a whole host; name one path with __file, __directory or __link, or use __tree --purge to clear a directory", kind.Name)
	}
	name := path.Join("/", filter.Get("id"))
	place, err := d.fs.Resolve(name, 0)
	want := map[string]targetfs.Kind{nativeFile: targetfs.File, nativeDirectory: targetfs.Directory, nativeLink: targetfs.Symlink}[kind.Native]
	if err != nil || place.Node.Kind != want {
		return nil, err
	}
	node := place.Node
	parameters := cconfig.Parameters{"owner": {decimal(node.UID)}, "group": {decimal(node.GID)}, "mode": {octal(node.Mode)}}
	if want == targetfs.Symlink {
		parameters = cconfig.Parameters{"source": {node.Target}, "type": {"symbolic"}}
	}
	return []plan.Listing{{ID: strings.TrimPrefix(name, "/"), Parameters: parameters, Key: pathClaim(name)}}, nil
}
