package query

import (
	"errors"
	"flag"
	"fmt"
	"io"

	"cdist/internal/value"
)

// usageError is a mistake in a command's arguments.
type usageError struct{ error }

func newFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// parseOne takes flags before and after the one other argument, and returns that.
func parseOne(flags *flag.FlagSet, args []string, what string) (string, error) {
	var operands []string
	for len(args) > 0 {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return "", err
		} else if err != nil {
			return "", usageError{err}
		}
		if args = flags.Args(); len(args) > 0 {
			operands, args = append(operands, args[0]), args[1:]
		}
	}
	if len(operands) != 1 {
		return "", usageError{fmt.Errorf("needs one %s, but got %d", what, len(operands))}
	}
	return operands[0], nil
}

// valueFlags are the flags of the commands that print a value.
type valueFlags struct {
	json     bool
	fallback *value.Value
}

func (f *valueFlags) register(flags *flag.FlagSet) {
	flags.BoolVar(&f.json, "json", false, "")
	flags.Func("default", "", func(text string) error {
		f.fallback = new(value.String(text))
		return nil
	})
}

func (f *valueFlags) format(v value.Value) []byte {
	if f.json {
		return append(v.JSON(), '\n')
	}
	return []byte(v.Print())
}
