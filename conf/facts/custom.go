package facts

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// customFact is facts/NAME of all conf dirs and types together.
type customFact struct {
	name        string
	resolutions []resolution // heaviest first
}

// resolution is one way to a fact's value: a program, or all the fact's chunks
// with the program, if any, that aggregates them.
type resolution struct {
	weight  int
	program *program
	chunks  []*program
}

func (r resolution) programs() []*program {
	if r.program == nil {
		return r.chunks
	}
	return append(slices.Clone(r.chunks), r.program)
}

func (c *Catalog) loadCustom(owners []string) error {
	files := map[string]map[string]entry{}
	for _, dir := range owners {
		entries, err := list(filepath.Join(dir, "facts"))
		if err != nil {
			return err
		}
		for _, e := range entries {
			if err := collectResolutions(e, files); err != nil {
				return err
			}
		}
	}
	byName := map[string]*customFact{}
	for index, name := range slices.Sorted(maps.Keys(files)) {
		fact, err := c.loadCustomFact(name, "custom"+strconv.Itoa(index), sortedValues(files[name]))
		if err != nil {
			return err
		}
		byName[name] = fact
	}
	for _, fact := range sortedValues(byName) {
		c.appendAfterDependencies(fact.name, byName)
	}
	return nil
}

// collectResolutions adds an entry of a facts directory to files, which holds
// each fact's resolutions by name.
func collectResolutions(e entry, files map[string]map[string]entry) (err error) {
	if leftover(e.name) {
		return nil
	}
	name, resolutions := strings.ToLower(e.name), []entry{e}
	if !e.mode.IsDir() {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	} else if resolutions, err = list(e.path); err != nil {
		return err
	}
	if !e.mode.IsDir() && dataFormat(e.name) != "" {
		return fmt.Errorf("%s: facts/ holds programs: move data files to facts.d/", e.path)
	}
	if !plainName(name) || strings.Contains(name, ".") {
		return fmt.Errorf("%s: a fact's name may hold only letters, digits, _ and -: rename it", e.path)
	}
	for _, file := range resolutions {
		if !file.mode.IsDir() && !leftover(file.name) {
			if files[name] == nil {
				files[name] = map[string]entry{}
			}
			files[name][file.name] = file
		}
	}
	return nil
}

func (c *Catalog) loadCustomFact(name, id string, files []entry) (*customFact, error) {
	fact := &customFact{name: name}
	var chunked resolution
	for index, file := range files {
		p, err := c.loadProgram(file.path, id+"_"+strconv.Itoa(index))
		switch {
		case err != nil:
			return nil, err
		case file.name == "aggregate" && name != "aggregate":
			chunked.program = p
		case p.chunk:
			chunked.chunks = append(chunked.chunks, p)
		default:
			fact.resolutions = append(fact.resolutions, resolution{weight: p.weight, program: p})
		}
	}
	if chunked.chunks != nil {
		chunked.weight = slices.MaxFunc(chunked.programs(), func(a, b *program) int { return cmp.Compare(a.weight, b.weight) }).weight
		fact.resolutions = append(fact.resolutions, chunked)
	} else if chunked.program != nil {
		return nil, fmt.Errorf("%s has nothing to aggregate: put \"# chunk: yes\" at the top of the files beside it", chunked.program.path)
	}
	slices.SortStableFunc(fact.resolutions, func(a, b resolution) int { return cmp.Compare(b.weight, a.weight) })
	return fact, nil
}

var factCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bfact["',\s]+([\w-]+)`) })

// appendAfterDependencies moves a fact from pending to the catalog. The order
// only keeps one fact's time off another's clock: `fact NAME` resolves what it
// does not find resolved.
func (c *Catalog) appendAfterDependencies(name string, pending map[string]*customFact) {
	fact, ok := pending[name]
	if !ok {
		return
	}
	delete(pending, name)
	for _, r := range fact.resolutions {
		for _, p := range r.programs() {
			for _, call := range factCall().FindAllSubmatch(p.content, -1) {
				c.appendAfterDependencies(factName(string(call[1])), pending)
			}
		}
	}
	c.custom = append(c.custom, fact)
}
