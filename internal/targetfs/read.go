package targetfs

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cdist/internal/glob"
	"cdist/internal/plan"
	"cdist/internal/shell"
)

// MaxBytes is the size of the largest file that is read to the controller.
const MaxBytes = 32 << 20

// Bytes returns the content of a file that was resolved with that need.
func (p Place) Bytes() ([]byte, error) {
	switch found := p.Node.found; {
	case p.Node.Kind == Missing:
		return nil, nil
	case p.Node.Kind == Directory:
		return nil, fmt.Errorf("%s is a directory, not a file", p.Path)
	case p.Node.Kind != File:
		return nil, fmt.Errorf("%s is not a regular file", p.Path)
	case found == nil:
		return nil, &plan.MissingError{Err: fmt.Errorf("the content of %s is not known until pending changes are made", p.Path)}
	case found.problem != "":
		return nil, fmt.Errorf("cannot read %s: %s", p.Path, found.problem)
	default:
		return found.content, nil
	}
}

// HasBytes reports whether Bytes would return what was read.
func (p Place) HasBytes() bool {
	found := p.Node.found
	return p.Node.Kind == File && found != nil && found.tried&Bytes != 0 && found.problem == ""
}

// Digest returns the digest of a file that was resolved with Digest or Bytes.
func (fs *FS) Digest(p Place) (string, error) {
	if found := p.Node.found; found != nil && found.digest != "" && !p.HasBytes() {
		return found.digest, nil
	}
	content, err := p.Bytes()
	if err != nil {
		return "", err
	}
	return fs.Sum(Text(content))
}

// Holds reports whether such a file has exactly the given content.
func (fs *FS) Holds(p Place, content Content) (bool, error) {
	have, err := fs.Digest(p)
	if err != nil {
		return false, err
	}
	// Equal sizes prove nothing, but unequal ones spare a pass over a large source.
	if content.Size() > smallContent && content.Size() != p.Node.Size {
		return false, nil
	}
	want, err := fs.Sum(content)
	return have == want, err
}

// Output returns what shell code prints on the target, such as a user's crontab.
func (fs *FS) Output(code string) ([]byte, error) {
	found := fs.outputs[code]
	switch {
	case found == nil:
		fs.wanted.output(code)
		return nil, plan.ErrUnexplored
	case found.problem != "":
		return nil, &plan.MissingError{Err: errors.New(found.problem)}
	}
	return found.content, nil
}

// Finds reports whether an expression of find matches anything in a directory as
// it is now, apart from what is mounted below it.
func (fs *FS) Finds(dir string, expression []string) (bool, error) {
	found, err := fs.Output("cdist_finds " + shell.Quote(dir) + " " + shell.Join(expression...))
	return len(found) > 0, err
}

// MountPoints returns a test for resolved paths on which something is mounted.
func (fs *FS) MountPoints() (func(name string) bool, error) {
	found, err := fs.Output("cdist_mounts /")
	patterns := strings.Split(string(found), "\n")
	return func(name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, "."+name) })
	}, err
}

// List gives the sorted names that a directory will hold; none for anything else.
func (fs *FS) List(dir string) ([]string, error) {
	place, err := fs.Resolve(dir, Follow|Names)
	if err != nil || place.Node.Kind != Directory {
		return nil, err
	}
	var names []string
	if found := place.Node.found; found != nil {
		if found.problem != "" {
			return nil, fmt.Errorf("cannot list %s: %s", place.Path, found.problem)
		}
		for _, name := range found.names {
			if _, changes := fs.predicted[path.Join(place.Path, name)]; !changes {
				names = append(names, name)
			}
		}
	}
	for _, name := range fs.added[place.Path] {
		entry, err := fs.Resolve(path.Join(place.Path, name), 0)
		if err != nil {
			return nil, err
		}
		if entry.Node.Kind != Missing {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

type globResult struct {
	layout  int
	matches []string
}

// IsPattern reports whether a name holds shell wildcards.
func IsPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// Glob expands a pattern as the shell will once pending steps have run. The
// request that lists the last directory also reads the files that match.
func (fs *FS) Glob(pattern string) ([]string, error) {
	if cached, ok := fs.globs[pattern]; ok && cached.layout == fs.layout {
		return cached.matches, nil
	}
	absolute, err := fs.absolute(pattern)
	if err != nil {
		return nil, err
	}
	matches := []string{""}
	components := strings.FieldsFunc(absolute, func(r rune) bool { return r == '/' })
	for i, component := range components {
		var deeper []string
		var failure error
		for _, dir := range matches {
			found, err := fs.match(dir, component, i == len(components)-1)
			deeper = append(deeper, found...)
			if err != nil {
				failure = err
			}
		}
		if failure != nil {
			return nil, failure
		}
		matches = deeper
	}
	fs.globs[pattern] = globResult{fs.layout, matches}
	return matches, nil
}

func (fs *FS) match(dir, component string, last bool) ([]string, error) {
	if !IsPattern(component) {
		if last {
			if place, err := fs.Resolve(dir+"/"+component, Follow|Bytes); err != nil || place.Node.Kind == Missing {
				return nil, err
			}
		}
		return []string{dir + "/" + component}, nil
	}
	names, err := fs.List(dir + "/.")
	if last && errors.Is(err, plan.ErrUnexplored) && path.IsAbs(dir) {
		fs.wanted.glob(dir, component)
	}
	var matches []string
	for _, name := range names {
		if glob.MatchName(component, name) {
			matches = append(matches, dir+"/"+name)
		}
	}
	return matches, err
}
