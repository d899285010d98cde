// Package cconfig holds a host's configuration: objects, the declarations that
// they are merged from, their tree on disk, their dependency graph, and the
// store of exported objects. It runs no script and knows no type.
package cconfig

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Marker names the directory that holds an object's files. Ids nest, so the
// id's own directory may also hold other objects.
const Marker = ".cdist-object"

// longestComponent is the limit that common file systems put on a file name.
const longestComponent = 255

// Name identifies an object. A singleton has an empty ID.
type Name struct {
	Type string
	ID   string
}

// String gives "type/id", and "type/" for a singleton.
func (n Name) String() string { return n.Type + "/" + n.ID }

// ParseName reads a name as manifests write it in require=, cleaning the id.
func ParseName(text string) (Name, error) {
	typeName, id, _ := strings.Cut(strings.TrimPrefix(text, "/"), "/")
	if !strings.HasPrefix(typeName, "__") {
		return Name{}, fmt.Errorf("%q is not an object name: write TYPE/ID, such as __file/etc/motd", text)
	}
	if id == "" {
		return Name{Type: typeName}, nil
	}
	id, err := CleanID(id)
	return Name{Type: typeName, ID: id}, err
}

// CleanID removes one leading and one trailing slash, resolves dot components,
// and refuses an id that could not be a path inside its type's directory.
func CleanID(id string) (string, error) {
	if strings.Contains(id, "//") {
		return "", fmt.Errorf("the id %q holds two slashes in a row; is a variable empty?", id)
	}
	clean := path.Clean(strings.TrimPrefix(id, "/"))
	components := strings.Split(clean, "/")
	switch {
	case id == "":
		return "", errors.New("the id is empty; is a variable unset?")
	case clean == ".":
		return "", fmt.Errorf("the id %q names nothing", id)
	case components[0] == "..":
		return "", fmt.Errorf("the id %q leads out of its directory", id)
	case strings.ContainsRune(id, 0):
		return "", fmt.Errorf("the id %q holds a NUL byte", id)
	case slices.Contains(components, Marker):
		return "", fmt.Errorf("the id %q holds the reserved name %s", id, Marker)
	case slices.ContainsFunc(components, func(c string) bool { return len(c) > longestComponent }):
		return "", fmt.Errorf("the id %q has a part longer than %d bytes; choose a shorter id", id, longestComponent)
	}
	return clean, nil
}

// Position is a place in a script. Line is 0 where only the file is known.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}
