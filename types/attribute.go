package types

import "regexp"

// Kind says how an attribute's values are checked and normalised.
type Kind string

// The kinds of attribute. A flag takes no value.
const (
	KindString  Kind = "string"
	KindFlag    Kind = "flag"
	KindBoolean Kind = "boolean"
	KindInteger Kind = "integer"
	KindMode    Kind = "mode"
	KindPath    Kind = "path"
	KindIP      Kind = "ip"
	KindSeconds Kind = "seconds"
)

// Attribute is one parameter, read from attributes/NAME or from parameter/.
type Attribute struct {
	Name        string
	Summary     string
	Description string

	Kind     Kind
	Required bool
	// RequiredUnlessAbsent is for what only creating needs. Required is then false.
	RequiredUnlessAbsent bool
	Multiple             bool
	// Default is nil where there is none.
	Default        []string
	DefaultCommand string
	Choices        []string
	Pattern        *regexp.Regexp
	Aliases        map[string]string
	Munge          string
	Validate       string

	Property   bool
	Namevar    bool
	Sensitive  bool
	Deprecated *Deprecation
	// Exact attributes take no part in abbreviation. They are the ones added to
	// a type that cdist 7 has, whose calls must keep their meaning.
	Exact bool

	role role
	// meta marks a metaparameter, which no type declares.
	meta bool
}
