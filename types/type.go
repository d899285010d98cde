// Package types loads and checks type directories, and parses calls to them.
// The built-in types are the __name directories beside this file.
package types

import (
	"cdist/cconfig"
	"cdist/internal/purity"
)

// Type is one loaded type directory. It does not change after loading and is
// shared by all hosts of a run. Script fields hold absolute paths.
type Type struct {
	Name string
	Dir  string
	// Hidden marks a fallback dir's type that takes calls for the built-in one of its name.
	Hidden bool

	Singleton   bool
	Install     bool
	Nonparallel bool
	Deprecated  *Deprecation
	// OnlyChecks is set if what gencode-remote prints changes nothing.
	OnlyChecks bool

	// Attributes holds the type's own and its inherited ones, sorted by name.
	Attributes []*Attribute
	// Parent is the type named in "inherits".
	Parent *Type

	Explorers []string
	// Each of these is empty, one script, or the scripts of a script directory.
	Manifest       []string
	GencodeLocal   []string
	GencodeRemote  []string
	GencodeRefresh []string
	GencodeUndo    []string

	Validate      string
	PreRunCheck   string
	AutoRequire   string
	AutoBefore    string
	AutoNotify    string
	AutoSubscribe string

	// At most one of these three is set.
	Providers []*Provider
	MapperDir string
	// Native names the Go implementation given in the file "native".
	Native string

	// HasData is set if the type has a hiera.yaml of its own.
	HasData bool

	// These are false only where the type's scripts are proved not to do it.
	ManifestReadsMessages bool
	GencodeReadsMessages  bool
	WritesMessages        bool
	ReachesTarget         bool
	// ReadsStdin is set if one of the type's files names "stdin". Only then, or
	// for a value "-", does a call get the input of cdist itself.
	ReadsStdin bool
	// RunsGlobalExplorers is set if one of the type's explorers names $__explorer.
	RunsGlobalExplorers bool

	handlers []string
	rules    commonRules
	roles    Roles
	verdicts map[string]purity.Verdict
}

// Deprecation marks a type or a parameter that should no longer be used.
type Deprecation struct {
	Advice string
}

// Provider is one directory under a type's provider/.
type Provider struct {
	Name string
	// Dir is resolved, so that types which share a provider have the same Dir.
	Dir string
	// Alias names a type under which this provider's objects can also be
	// required, and under which their messages are repeated.
	Alias string

	Confine    []FactCondition
	DefaultFor []FactCondition
	Exists     []string
	Tests      []string
	Commands   []string

	Instances string
	Create    string
	Destroy   string
	Flush     string
	Batch     string
}

// FactCondition holds if the fact has one of the values, in any letter case.
type FactCondition struct {
	Fact   string
	Values []string
}

// Attribute returns the attribute of exactly this name, or nil.
func (t *Type) Attribute(name string) *Attribute {
	return options(t.Attributes).first(func(a *Attribute) bool { return a.Name == name })
}

// HasRecords reports whether the engine compares the type's objects with the
// records of a provider or a mapper.
func (t *Type) HasRecords() bool { return len(t.Providers) > 0 || t.MapperDir != "" }

// Identity is what an object is called on the target: its namevar, or its id.
func (t *Type) Identity(id string, p cconfig.Parameters) string {
	if a := t.namevar(); a != nil && p.Get(a.Name) != "" {
		return p.Get(a.Name)
	}
	return id
}

// Properties returns those of p that are compared with the target.
func (t *Type) Properties(p cconfig.Parameters) cconfig.Parameters {
	properties := cconfig.Parameters{}
	for _, a := range t.Attributes {
		if values, ok := p[a.Name]; ok && a.Property {
			properties[a.Name] = values
		}
	}
	return properties
}

func (t *Type) namevar() *Attribute {
	return options(t.Attributes).first(func(a *Attribute) bool { return a.Namevar })
}
