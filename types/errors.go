package types

import (
	"fmt"

	"cdist/cconfig"
)

// UsageError is a call that does not fit the type's parameters. A type's
// command exits with status 2 for it, and with 1 for any other error.
type UsageError struct {
	Type    string
	Message string
}

func (e *UsageError) Error() string { return e.Type + ": " + e.Message }

func (t *Type) usage(format string, args ...any) error {
	return &UsageError{Type: t.Name, Message: fmt.Sprintf(format, args...)}
}

// ValueError is a value that an attribute does not allow.
type ValueError struct {
	typeName  string
	parameter string
	value     string
	// reason says what is allowed, and never holds the value.
	reason string
	// cause is the failure of the attribute's own shell code, if it was that.
	cause error
	// Sensitive keeps value and cause out of the message.
	Sensitive bool
}

func (e *ValueError) Error() string {
	if e.Sensitive {
		return fmt.Sprintf("%s: the value of --%s is not allowed: %s", e.typeName, e.parameter, e.reason)
	}
	message := fmt.Sprintf("%s: --%s %q is not allowed: %s", e.typeName, e.parameter, e.value, e.reason)
	if e.cause != nil {
		message += ": " + e.cause.Error()
	}
	return message
}

func (e *ValueError) Unwrap() error { return e.cause }

// DefinitionError is a mistake in a type's own directory.
type DefinitionError struct {
	position cconfig.Position
	message  string
}

func (e *DefinitionError) Error() string { return e.position.String() + ": " + e.message }

func broken(file string, line int, format string, args ...any) error {
	return &DefinitionError{cconfig.Position{File: file, Line: line}, fmt.Sprintf(format, args...)}
}
