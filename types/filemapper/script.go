package filemapper

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/format"
)

// scriptMapper reads and writes files with a type's parse and format scripts.
type scriptMapper struct {
	format.Base
	setup  Setup
	parsed map[fileVersion]parseResult
}

type fileVersion struct {
	path string
	sum  [sha256.Size]byte
}

// parseResult is never changed, so all documents of one content share it.
type parseResult struct {
	records []record.Record
	// environment names the $__mapper_state that parse filled.
	environment []string
}

func openScripts(setup Setup) (format.Mapper, error) {
	for _, name := range []string{"parse", "format"} {
		if !hasEntry(setup.Dir, name) {
			return nil, fmt.Errorf("%s has no script %s; add it, or name a built-in format in a file called use", setup.Dir, name)
		}
	}
	return &scriptMapper{setup: setup, parsed: map[fileVersion]parseResult{}}, nil
}

// scriptProperties gives a wish's properties as they come back from the text form.
func scriptProperties(wish format.Wish) cconfig.Parameters {
	properties := cconfig.Parameters{}
	for name, values := range wish.Properties {
		if len(values) == 0 {
			values = []string{""}
		}
		if name != "id" {
			properties[name] = values
		}
	}
	return properties
}

func (m *scriptMapper) Claim(wish format.Wish) (key, want string, err error) {
	return wish.ID, format.Describe(scriptProperties(wish)), nil
}

func (m *scriptMapper) ParseFile(path string, content []byte) (format.Editor, error) {
	version := fileVersion{path, sha256.Sum256(content)}
	result, known := m.parsed[version]
	if !known {
		var err error
		if result, err = m.parse(path, content); err != nil {
			return nil, err
		}
		m.parsed[version] = result
	}
	e := &scriptEditor{mapper: m, path: path, environment: result.environment, positions: map[string][]int{}}
	for _, r := range result.records {
		e.add(r)
	}
	return e, nil
}

func (m *scriptMapper) parse(path string, content []byte) (parseResult, error) {
	if err := os.MkdirAll(m.setup.StateDir, 0o700); err != nil {
		return parseResult{}, fmt.Errorf("cannot make $__mapper_state: %w", err)
	}
	state, err := os.MkdirTemp(m.setup.StateDir, "file-")
	if err != nil {
		return parseResult{}, fmt.Errorf("cannot make $__mapper_state: %w", err)
	}
	result := parseResult{environment: []string{"__mapper_state=" + state}}
	script := filepath.Join(m.setup.Dir, "parse")
	output, err := m.setup.Run(script, []string{path}, result.environment, content, nil)
	if err == nil {
		result.records, err = record.Parse(script, output)
	}
	if err != nil {
		return parseResult{}, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

type scriptEditor struct {
	mapper      *scriptMapper
	path        string
	environment []string
	// records has a zero value where one was removed.
	records []record.Record
	// positions finds records by id. The first is the one that counts.
	positions map[string][]int
}

func (e *scriptEditor) add(r record.Record) {
	e.positions[r.ID] = append(e.positions[r.ID], len(e.records))
	e.records = append(e.records, r)
}

func (e *scriptEditor) Plan(wish format.Wish) (format.Edit, error) {
	positions, wanted := e.positions[wish.ID], scriptProperties(wish)
	switch {
	case wish.Absent && len(positions) == 0:
		return format.Edit{}, nil
	case wish.Absent:
		return format.NewEdit(format.Remove, wish.ID, nil, func() {
			for _, position := range positions {
				e.records[position] = record.Record{}
			}
			delete(e.positions, wish.ID)
		}), nil
	case len(positions) == 0:
		return format.NewEdit(format.Add, wish.ID, record.Record{}.Compare(wanted), func() {
			e.add(record.Record{ID: wish.ID, Properties: wanted})
		}), nil
	}
	differences := e.records[positions[0]].Compare(wanted)
	if len(differences) == 0 {
		return format.Edit{}, nil
	}
	return format.NewEdit(format.Update, wish.ID, differences, func() {
		r := &e.records[positions[0]]
		r.Properties = maps.Clone(r.Properties)
		maps.Copy(r.Properties, wanted)
	}), nil
}

func (e *scriptEditor) Entries(cconfig.Parameters) []format.Entry {
	var entries []format.Entry
	for position, r := range e.records {
		if r.ID == "" || e.positions[r.ID][0] != position {
			continue
		}
		// A script may hand format more than the type has attributes for.
		declared := cconfig.Parameters{}
		for _, name := range e.mapper.setup.Properties {
			if r.Properties.Has(name) {
				declared[name] = r.Properties[name]
			}
		}
		entries = append(entries, format.NewEntry(r.ID, r.ID, declared))
	}
	return entries
}

func (e *scriptEditor) Content() ([]byte, error) {
	records := format.Filter(e.records, func(r record.Record) bool { return r.ID != "" })
	content, err := e.mapper.setup.Run(filepath.Join(e.mapper.setup.Dir, "format"), []string{e.path}, e.environment, record.Format(records), nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.path, err)
	}
	return content, nil
}
