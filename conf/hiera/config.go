package hiera

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/value"
)

const (
	globalLayer      = "global"
	environmentLayer = "environment"
	inventoryLayer   = "inventory"
	moduleLayer      = "module"

	dataHash  = "data_hash"
	lookupKey = "lookup_key"
	yamlData  = "yaml_data"
	jsonData  = "json_data"
)

// config is one hiera.yaml.
type config struct {
	file      string
	layer     string
	hierarchy []*level
	fallback  []*level // default_hierarchy
}

// level is one entry of a hierarchy, with the defaults filled in.
type level struct {
	config  *config
	name    string
	datadir text
	style   string // dataHash or lookupKey
	backend value.Value
	options value.Value

	locator   string // the key that gave the locations: path, globs, uri, ...; "" for none
	locations []text
	// For mapped_paths: the variable that holds a list, and the name for each of its items.
	over, item string
}

// loadConfig returns nil if dir has no hiera.yaml.
func loadConfig(dir, layer string, checkFunction func(string) error) (*config, error) {
	c := &config{file: filepath.Join(dir, "hiera.yaml"), layer: layer}
	content, err := os.ReadFile(c.file)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	root, err := value.ParseYAML(c.file, content)
	if err != nil {
		return nil, err
	}
	if err := c.parse(root); err != nil {
		return nil, err
	}
	for _, l := range slices.Concat(c.hierarchy, c.fallback) {
		if !l.callsFunction() {
			continue
		}
		if err := checkFunction(l.backend.Text()); err != nil {
			return nil, l.backend.Position().Errorf("%s must be a function of the site, or data_hash be %s or %s: %w", l.style, yamlData, jsonData, err)
		}
	}
	return c, nil
}

func (c *config) parse(root value.Value) (err error) {
	if err := c.checkRoot(root); err != nil {
		return err
	}
	defaults := level{config: c, datadir: literalText("data"), style: dataHash, backend: value.String(yamlData)}
	if given, _ := root.Get("defaults"); given.Kind() != value.Null {
		if err := checkKeys(given, "defaults", "datadir", dataHash, lookupKey, "options"); err != nil {
			return err
		}
		if err := defaults.parseBackend(given); err != nil {
			return err
		}
	}
	hierarchy, _ := root.Get("hierarchy")
	if hierarchy.Kind() == value.Null {
		hierarchy = value.List(value.Map(
			value.Pair{Key: "name", Value: value.String("Common")},
			value.Pair{Key: "path", Value: value.String("common.yaml")}))
	}
	if c.hierarchy, err = parseHierarchy(hierarchy, defaults); err != nil {
		return err
	}
	if fallback, _ := root.Get("default_hierarchy"); fallback.Kind() != value.Null {
		if c.layer != moduleLayer {
			return fallback.Position().Errorf("default_hierarchy is only for a type's hiera.yaml; move its levels to the end of hierarchy")
		}
		c.fallback, err = parseHierarchy(fallback, defaults)
	}
	return err
}

func (c *config) checkRoot(root value.Value) error {
	if root.Kind() == value.Null {
		return nil
	}
	if version, ok := root.Get("version"); !ok {
		return root.Position().Errorf(`"version: 5" is missing; only Hiera version 5 is supported`)
	} else if version.Text() != "5" {
		return version.Position().Errorf("version %s is not supported; convert the file to Hiera version 5", version.JSON())
	}
	// plan_hierarchy is for Bolt alone; Puppet's own lookups pass over it too.
	return checkKeys(root, "hiera.yaml", "version", "defaults", "hierarchy", "default_hierarchy", "plan_hierarchy")
}

func parseHierarchy(list value.Value, defaults level) ([]*level, error) {
	if list.Kind() != value.Sequence {
		return nil, list.Position().Errorf(`a hierarchy must be a list, not %s; start each level with "- name:"`, list.Kind())
	}
	var levels []*level
	for _, entry := range list.Items() {
		l := defaults
		if err := l.parse(entry); err != nil {
			return nil, err
		}
		levels = append(levels, &l)
	}
	return levels, nil
}

func (l *level) parse(entry value.Value) (err error) {
	locators := []string{"path", "paths", "glob", "globs", "mapped_paths", "uri", "uris"}
	if err := checkKeys(entry, "a level", append([]string{"name", "datadir", dataHash, lookupKey, "options"}, locators...)...); err != nil {
		return err
	}
	name, _ := entry.Get("name")
	if l.name = name.Text(); l.name == "" {
		return entry.Position().Errorf("the level needs a name")
	}
	if err := l.parseBackend(entry); err != nil {
		return err
	}
	var given value.Value
	if l.locator, given, err = oneOf(entry, locators...); err != nil {
		return err
	}
	if !l.callsFunction() && (l.locator == "" || l.hasURIs()) {
		return entry.Position().Errorf("the level %q reads files, so it needs path, paths, glob, globs or mapped_paths", l.name)
	}
	return l.parseLocations(given)
}

func (l *level) parseBackend(entry value.Value) error {
	style, backend, err := oneOf(entry, dataHash, lookupKey)
	if err != nil {
		return err
	}
	if style != "" {
		l.style, l.backend = style, backend
	}
	if options, _ := entry.Get("options"); options.Kind() == value.Mapping {
		l.options = options
	} else if options.Kind() != value.Null {
		return options.Position().Errorf("options must be a map, not %s", options.Kind())
	}
	if datadir, ok := entry.Get("datadir"); ok {
		if datadir.Kind() == value.Scalar && datadir.Text() == "" {
			datadir = value.String(".")
		}
		l.datadir, err = parseSetting("datadir", datadir)
	}
	return err
}

func (l *level) parseLocations(given value.Value) error {
	items := given.Items()
	switch l.locator {
	case "path", "glob", "uri":
		items = []value.Value{given}
	case "paths", "globs", "uris":
		if given.Kind() != value.Sequence {
			return given.Position().Errorf("%s must be a list; for one, write %s", l.locator, strings.TrimSuffix(l.locator, "s"))
		}
	case "mapped_paths":
		if len(items) != 3 || items[0].Text() == "" || items[1].Text() == "" {
			return given.Position().Errorf(`mapped_paths must be a list of three, such as [tags, tag, "tags/%%{tag}.yaml"]`)
		}
		if _, err := splitVariable(items[0].Text()); err != nil || strings.Contains(items[0].Text(), "%{") {
			return given.Position().Errorf("mapped_paths must start with a variable's bare name, such as tags or facts.roles")
		}
		l.over, l.item, items = items[0].Text(), items[1].Text(), items[2:]
	}
	for _, item := range items {
		location, err := parseSetting(l.locator, item)
		if err != nil {
			return err
		}
		l.locations = append(l.locations, location)
	}
	return nil
}

// parseSetting reads text that may hold variables, but no functions.
func parseSetting(key string, given value.Value) (text, error) {
	if given.Kind() != value.Scalar {
		return text{}, given.Position().Errorf("%s must be text, not %s", key, given.Kind())
	}
	t, err := parseText(given)
	for _, p := range t.parts {
		if p.method != literal && p.method != scope {
			return text{}, t.at.Errorf("%%{%s(...)} cannot be used in hiera.yaml; use a variable such as %%{facts.NAME}", p.method)
		}
	}
	return t, err
}

func (l *level) callsFunction() bool {
	return l.style == lookupKey || l.backend.Text() != yamlData && l.backend.Text() != jsonData
}

func (l *level) isInterpolated() bool { return !l.callsFunction() && l.config.layer != inventoryLayer }

func (l *level) hasURIs() bool  { return l.locator == "uri" || l.locator == "uris" }
func (l *level) hasGlobs() bool { return l.locator == "glob" || l.locator == "globs" }

func (l *level) dependsOnHost() bool {
	return l.callsFunction() || l.over != "" || l.datadir.hasVariables() || slices.ContainsFunc(l.locations, text.hasVariables)
}

func checkKeys(entry value.Value, what string, known ...string) error {
	if entry.Kind() != value.Mapping {
		return entry.Position().Errorf("%s must be a map, not %s; its keys are %s", what, entry.Kind(), strings.Join(known, ", "))
	}
	for _, pair := range entry.Pairs() {
		if !slices.Contains(known, pair.Key) {
			return pair.Value.Position().Errorf("unsupported key %q; %s takes %s", pair.Key, what, strings.Join(known, ", "))
		}
	}
	return nil
}

// oneOf returns the one of the keys that entry has, or "".
func oneOf(entry value.Value, keys ...string) (key string, v value.Value, err error) {
	for _, pair := range entry.Pairs() {
		if !slices.Contains(keys, pair.Key) {
			continue
		}
		if key != "" {
			return "", v, pair.Value.Position().Errorf("%s and %s exclude each other; keep one, or make two levels", key, pair.Key)
		}
		key, v = pair.Key, pair.Value
	}
	return key, v, nil
}
