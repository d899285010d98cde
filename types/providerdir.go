package types

import (
	"path/filepath"
	"strings"

	"cdist/conf"
	"cdist/internal/stat"
)

func readProviders(site *conf.Site, dir string) ([]*Provider, error) {
	paths, err := listEntries(dir)
	if err != nil {
		return nil, err
	}
	var providers []*Provider
	for _, path := range paths {
		p := &Provider{Name: filepath.Base(path)}
		if strings.HasPrefix(p.Name, "README") {
			continue
		}
		if p.Dir, err = resolveProvider(site, path); err != nil {
			return nil, err
		}
		if err := p.read(); err != nil {
			return nil, err
		}
		providers = append(providers, p)
	}
	return providers, nil
}

// resolveProvider follows a file that holds the path of another type's
// provider, which stands in for a symlink where there can be none. The other
// type may be in any conf dir.
func resolveProvider(site *conf.Site, path string) (string, error) {
	if stat.IsDir(path) {
		return filepath.EvalSymlinks(path)
	}
	lines, err := readLines(path)
	if err != nil {
		return "", err
	}
	if len(lines) == 1 {
		candidates := []string{filepath.Dir(path) + "/" + lines[0].text}
		if owner, name, ok := strings.Cut(lines[0].text, "/provider/"); ok {
			if dir, ok := site.TypeDir(filepath.Base(owner)); ok {
				candidates = append(candidates, filepath.Join(dir, "provider", name))
			}
		}
		for _, candidate := range candidates {
			if stat.IsDir(candidate) {
				return filepath.EvalSymlinks(candidate)
			}
		}
	}
	return "", broken(path, 1, "a provider is a directory, or a file with the path to an existing one, such as ../../__package/provider/apt")
}

func (p *Provider) read() error {
	paths, err := listEntries(p.Dir)
	if err != nil {
		return err
	}
	scripts := map[string]*string{"instances": &p.Instances, "create": &p.Create, "destroy": &p.Destroy, "flush": &p.Flush, "batch": &p.Batch}
	for _, path := range paths {
		switch name := filepath.Base(path); name {
		case "confine":
			p.Confine, err = p.readConditions(path, true)
		case "defaultfor":
			p.DefaultFor, err = p.readConditions(path, false)
		case "commands":
			var lines []line
			lines, err = readLines(path)
			for _, l := range lines {
				p.Commands = append(p.Commands, words(l.text)...)
			}
		case "alias":
			var alias line
			if alias, err = readName(path, "type"); alias.text != "" && !strings.HasPrefix(alias.text, "__") {
				return broken(path, alias.number, "%q is not a type's name, such as __package_apt", alias.text)
			}
			p.Alias = alias.text
		default:
			if script := scripts[name]; script != nil {
				*script, err = optionalScript(path)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readConditions returns the conditions on facts, and stores the others in p.
func (p *Provider) readConditions(file string, confines bool) ([]FactCondition, error) {
	lines, err := readLines(file)
	var conditions []FactCondition
	for _, l := range lines {
		key, value, _ := strings.Cut(l.text, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		exists, test := strings.EqualFold(key, "exists"), strings.EqualFold(key, "test")
		switch {
		case key == "" || value == "" || strings.ContainsAny(key, " \t!"):
			return nil, broken(file, l.number, "%q is not FACT=VALUE,VALUE, such as os.family=debian,redhat", l.text)
		case (exists || test) && !confines:
			return nil, broken(file, l.number, "%s= belongs in confine; defaultfor takes only facts", key)
		case exists:
			p.Exists = append(p.Exists, value)
		case test:
			p.Tests = append(p.Tests, value)
		default:
			condition := FactCondition{Fact: key}
			for value := range strings.SplitSeq(value, ",") {
				if value = strings.TrimSpace(value); value != "" {
					condition.Values = append(condition.Values, value)
				}
			}
			conditions = append(conditions, condition)
		}
	}
	return conditions, err
}
