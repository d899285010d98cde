package plan

// Trial makes a run that of a type's test.
type Trial struct {
	// Root is a directory on the target. All scripts know it as $__root, and for those
	// on the target it is also the home and the working directory.
	Root string
	// Permit, unless it is nil, may refuse a step before it runs. paths are those of
	// a Located step, and nil for any other.
	Permit func(object *Object, paths []string) error
}

// Located is a step that knows where it changes the target.
type Located interface {
	// Paths lead through no link. The step changes these, and what is below them.
	Paths() []string
}
