package value

import (
	"fmt"
	"strconv"
)

// Position is where a value was written. Line is 0 if that is not known.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Errorf returns an error that starts with the position, if there is one.
func (p Position) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if p.File == "" {
		return err
	}
	return fmt.Errorf("%s: %w", p, err)
}

// Position returns where a parsed value stands. For a map's entry that is the line of its key.
func (v Value) Position() Position { return v.at }

// At returns the value with another position.
func (v Value) At(p Position) Value {
	v.at = p
	return v
}
