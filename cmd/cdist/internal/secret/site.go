// Package secret is the body of `cdist secret`: it changes the encrypted values
// and files of a site. A file is replaced whole or not at all, and clear text is
// never written into the site.
package secret

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cdist/conf/secrets"
	"cdist/internal/stat"
)

// Site is the conf dirs whose files are changed.
type Site struct {
	// Dirs are absolute, and have the lowest rank first.
	Dirs []string
	Keys *secrets.Keys
}

// recipientsFor takes the nearest recipients from the file up to its conf dir, and else the site's.
func (s Site) recipientsFor(file string) (*secrets.Recipients, error) {
	root, dir := s.placeOf(file)
	var dirs []string
	for ; dir != root; dir = filepath.Dir(dir) {
		if !isPayload(root, dir) {
			dirs = append(dirs, dir)
		}
	}
	if path := secrets.RecipientsFile(append(dirs, root)...); path != "" {
		return secrets.ReadRecipients(path)
	}
	if recipients, err := secrets.SiteRecipients(s.Dirs); recipients != nil || err != nil {
		return recipients, err
	}
	path := filepath.Join(root, secrets.RecipientsName)
	return nil, fmt.Errorf("there is no %s to say who may read the secrets; make it with: %s", path, secrets.AddKeyCommand(path))
}

// readOrStart is read for a file that may be new. A path that was meant to start in a
// conf dir is refused, since no lookup would find the secret.
func (s Site) readOrStart(path string) (file, error) {
	f, err := read(path)
	if err != nil || f.info != nil || filepath.IsAbs(path) || s.confDirOf(filepath.Dir(resolve(path))) != "" {
		return f, err
	}
	top, _, _ := strings.Cut(filepath.Clean(path), "/")
	for _, dir := range slices.Backward(s.Dirs) {
		if top != ".." && !stat.Present(top) && stat.Present(filepath.Join(dir, top)) {
			return f, fmt.Errorf("%s does not exist, and would be in no site; did you mean %s?", path, filepath.Join(dir, path))
		}
	}
	return f, nil
}

// isPayload reports whether the path is in a files/, where a file named recipients is meant for a host.
func isPayload(root, path string) bool {
	inside, _ := filepath.Rel(root, path)
	names := strings.Split(inside, "/")
	return names[0] == "files" || len(names) > 2 && strings.HasPrefix(names[1], "__") && names[2] == "files"
}

// placeOf returns a file's conf dir and directory. A link counts where it leads,
// unless that is outside of all sites.
func (s Site) placeOf(file string) (root, dir string) {
	spelt, _ := filepath.Abs(file)
	for _, dir := range []string{filepath.Dir(resolve(file)), filepath.Dir(spelt)} {
		if root := s.confDirOf(dir); root != "" {
			return root, dir
		}
	}
	dir = filepath.Dir(resolve(file))
	if here := resolve("."); isWithin(here, dir) {
		return here, dir
	}
	return dir, dir
}

// confDirOf returns "" for a directory that is in none.
func (s Site) confDirOf(dir string) string {
	var unnamed string
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if slices.ContainsFunc(s.Dirs, func(known string) bool { return dir == known || dir == resolve(known) }) {
			return dir
		}
		isType := strings.HasPrefix(filepath.Base(dir), "__")
		if unnamed == "" && !isType && (stat.Present(dir+"/hiera.yaml") || stat.Present(dir+"/manifest/init")) {
			unnamed = dir
		}
	}
	return unnamed
}

// resolve returns the absolute path without links, as far as it exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func isWithin(dir, path string) bool {
	inside, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(inside)
}
