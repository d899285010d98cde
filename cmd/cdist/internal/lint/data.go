package lint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/conf/facts"
	"cdist/conf/functions"
	"cdist/conf/hiera"
	"cdist/conf/secrets"
	"cdist/internal/stat"
	"cdist/internal/value"
)

// checkData reads the whole site's data and facts as a run does, and beyond
// that the data files that only some hosts would open.
func (c *checker) checkData() {
	_, err := facts.Load(c.site)
	c.reportError(err)
	typeDir := func(namespace string) (string, bool) { return c.site.TypeDir("__" + namespace) }
	dirs := slices.Clone(c.site.Dirs())
	slices.Reverse(dirs)
	data := hiera.NewStore(hiera.Layout{Global: c.site.Home(), Environment: dirs, Module: typeDir, CheckFunction: functions.NewLibrary(dirs, typeDir).Check})
	siteErr := data.Check()
	c.reportError(siteErr)
	for _, dir := range c.site.Dirs() {
		c.readDataDirs(dir)
		c.checkRecipients(secrets.RecipientsFile(dir))
	}
	host := hiera.Host{Name: "localhost", Call: func(string, []string, []byte) ([]byte, error) { return nil, nil }}
	for _, name := range c.site.TypeNames() {
		dir, _ := c.site.TypeDir(name)
		if c.readDataDirs(dir) && siteErr == nil {
			// Asking for any of its keys opens a type's hiera.yaml.
			_, err := data.Lookup(host, hiera.Query{Key: []string{strings.TrimPrefix(name, "__") + "::lint"}})
			if err != nil && strings.HasPrefix(err.Error(), dir) {
				c.reportError(err)
			}
		}
	}
}

// readDataDirs reads every file that the hiera.yaml in dir could name, and
// reports whether there is one. Its own mistakes are left to the hiera package.
func (c *checker) readDataDirs(dir string) bool {
	file := filepath.Join(dir, "hiera.yaml")
	content, err := os.ReadFile(file)
	if err != nil {
		if len(c.entries(filepath.Join(dir, "data"))) > 0 && stat.Present(filepath.Join(dir, "hiera.yml")) {
			c.report(filepath.Join(dir, "hiera.yml"), 0, "nothing reads this; did you mean hiera.yaml?")
		}
		return false
	}
	root, _ := value.ParseYAML(file, content)
	defaults, _ := root.Get("defaults")
	hierarchy, _ := root.Get("hierarchy")
	fallback, _ := root.Get("default_hierarchy")
	dataDirs := []string{"data"}
	for _, level := range slices.Concat([]value.Value{defaults}, hierarchy.Items(), fallback.Items()) {
		if dataDir, ok := level.Get("datadir"); ok {
			dataDirs = append(dataDirs, dataDir.Text())
		}
		_, byKey := level.Get("lookup_key")
		backend, byHash := level.Get("data_hash")
		c.computesData = c.computesData || byKey || byHash && backend.Text() != "yaml_data" && backend.Text() != "json_data"
	}
	for _, dataDir := range dataDirs {
		fixed, _, varies := strings.Cut(dataDir, "%{")
		if varies {
			fixed = filepath.Dir(fixed + "x")
		}
		if !filepath.IsAbs(fixed) {
			fixed = filepath.Join(dir, fixed)
		}
		// A directory that holds more than data may have any YAML in it.
		dedicated := !strings.HasPrefix(dir+"/", strings.TrimSuffix(fixed, "/")+"/")
		if !dedicated {
			c.computesData = true
			continue
		}
		for _, file := range c.filesBelow(fixed) {
			c.readDataFile(file)
		}
	}
	return true
}

// checkRecipients takes "" for no file.
func (c *checker) checkRecipients(file string) {
	if filepath.Base(file) == secrets.RecipientsName {
		_, err := secrets.ReadRecipients(file)
		c.reportError(err)
	}
}

func (c *checker) readDataFile(file string) {
	c.checkRecipients(file)
	extension := filepath.Ext(file)
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
		return
	}
	content, err := os.ReadFile(file)
	if err != nil {
		c.reportError(err)
		return
	}
	if secrets.IsEncryptedFile(content) {
		c.computesData = true
		return
	}
	data, err := secrets.ParseData(file, content, extension == ".json")
	c.reportError(err)
	if data.Kind() != value.Null && data.Kind() != value.Mapping && !c.hasFindingIn(file) {
		c.report(file, data.Position().Line, "a data file must hold keys and values, such as \"port: 80\"")
	}
	for _, pair := range data.Pairs() {
		c.dataKeys[pair.Key] = true
	}
}

func (c *checker) hasFindingIn(file string) bool {
	return slices.ContainsFunc(c.findings, func(f Finding) bool { return strings.HasPrefix(f.String(), file+":") })
}

// checkFunctionsAndFacts takes a conf dir, or a type's directory with the prefix
// of its functions' names.
func (c *checker) checkFunctionsAndFacts(dir, prefix string) {
	library := functions.NewLibrary([]string{dir}, func(string) (string, bool) { return dir, true })
	for _, path := range c.entries(filepath.Join(dir, "functions")) {
		if name := filepath.Base(path); !strings.Contains(name, ".") && mayBeScript(path) {
			c.reportError(library.Check(prefix + name))
		}
	}
	c.checkScripts(filepath.Join(dir, "functions"), role{})
	c.checkScripts(filepath.Join(dir, "facts"), role{remote: true, anyMode: true})
	for _, file := range c.filesBelow(filepath.Join(dir, "facts.d")) {
		if info, err := os.Stat(file); err == nil && info.Mode()&0o111 != 0 {
			c.checkScripts(file, role{remote: true, anyMode: true})
		}
	}
}
