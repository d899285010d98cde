package cconfig

import (
	"maps"
	"slices"
	"strings"
)

// Schema tells what the tree and the merge rules must know of a type.
type Schema interface {
	Multiple(parameter string) bool
	Sensitive(parameter string) bool
}

// Object is the merger of all declarations of one name.
type Object struct {
	Name         Name
	Schema       Schema
	Declarations []*Declaration
	// Inherited is the object of the parent type that this one has declared.
	Inherited *Object

	Values
}

// Values are what an object's type gets to see.
type Values struct {
	Parameters Parameters
	Stdin      *Content
}

// Equal ignores stdin unless a parameter asks for it.
func (v Values) Equal(other Values) bool {
	return maps.EqualFunc(v.Parameters, other.Parameters, slices.Equal) &&
		(!v.Parameters.ReadStdin() || v.Stdin.Equal(other.Stdin))
}

// ReadStdin follows the convention that the value "-" stands for stdin.
func (p Parameters) ReadStdin() bool {
	for _, values := range p {
		if slices.Contains(values, "-") {
			return true
		}
	}
	return false
}

// Declaration is one type call.
type Declaration struct {
	Name Name
	// Declarer is nil for the initial manifest.
	Declarer *Object
	Position Position
	// Manifest is the script that ran; Position may be in a file that it sourced.
	Manifest string
	// Exporter is the host that a collected declaration comes from.
	Exporter string

	Given Parameters
	// Implied holds looked-up values and defaults; Origins says where each
	// looked-up one was found.
	Implied Parameters
	Origins map[string]string
	Stdin   *Content
	Meta    Meta
	Require []Name
	// After holds requirements that count only if the object is declared.
	After []Name
	// Override is set under CDIST_OVERRIDE.
	Override bool
}

// Values gives the declaration's own view of the object.
func (d *Declaration) Values() Values {
	parameters := make(Parameters, len(d.Given)+len(d.Implied))
	maps.Copy(parameters, d.Implied)
	maps.Copy(parameters, d.Given)
	return Values{Parameters: parameters, Stdin: d.Stdin}
}

// Link is one declarer in a path.
type Link struct {
	Object   string   `json:"object"`
	Position Position `json:"position"`
}

// Path is a chain of declarations, from the initial manifest down.
type Path []Link

// Path follows each declarer's first declaration.
func (d *Declaration) Path() Path {
	var path Path
	seen := map[*Object]bool{}
	for {
		path = append(path, Link{d.Name.String(), d.Position})
		if d.Declarer == nil || seen[d.Declarer] || len(d.Declarer.Declarations) == 0 {
			slices.Reverse(path)
			return path
		}
		seen[d.Declarer] = true
		d = d.Declarer.Declarations[0]
	}
}

func (p Path) String() string {
	links := make([]string, len(p))
	for i, link := range p {
		links[i] = link.Object + " (" + link.Position.String() + ")"
	}
	return strings.Join(links, " > ")
}

// Lineage returns the object and all that declared it, directly or not.
func (o *Object) Lineage() []*Object {
	lineage := []*Object{o}
	seen := map[*Object]bool{o: true}
	for i := 0; i < len(lineage); i++ {
		for _, d := range lineage[i].Declarations {
			if d.Declarer != nil && !seen[d.Declarer] {
				seen[d.Declarer] = true
				lineage = append(lineage, d.Declarer)
			}
		}
	}
	return lineage
}

// Tags returns the types and the tags of the object and its declarers, sorted.
func (o *Object) Tags() []string {
	var tags []string
	for _, member := range o.Lineage() {
		tags = append(tags, member.Name.Type)
		for _, d := range member.Declarations {
			tags = append(tags, d.Meta.Tags...)
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// Handler returns the conflict handler, if all declarations name the same one.
func (o *Object) Handler() string {
	declarations := o.standing()
	for _, d := range declarations {
		if d.Meta.ConflictHandler == "" || d.Meta.ConflictHandler != declarations[0].Meta.ConflictHandler {
			return ""
		}
	}
	return declarations[0].Meta.ConflictHandler
}

// standing leaves out the declarations that CDIST_OVERRIDE has replaced.
func (o *Object) standing() []*Declaration {
	for i, d := range slices.Backward(o.Declarations) {
		if d.Override {
			return o.Declarations[i:]
		}
	}
	return o.Declarations
}
