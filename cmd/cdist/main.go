// Command cdist configures hosts from shell manifests, over SSH.
//
// This package is the command line, and the only place that exits. Each command is
// declared once, with its longer description in help.txt; parsing, help, the manual
// page and completion are all derived from that.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/internal/localrun"
	"cdist/internal/report"
)

// exitStatus, as an error, ends the program without a further message.
type exitStatus int

const (
	exitFailure     exitStatus = 1
	exitUsage       exitStatus = 2
	exitDrift       exitStatus = 3
	exitInterrupted exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	// Type calls come first: they are frequent, and need nothing of the rest.
	if status, handled := localrun.Intercept(); handled {
		os.Exit(status)
	}
	reserve := tuneCollector()
	status := run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(reserve)
	os.Exit(status)
}

func run(words []string, stdin io.Reader, stdout, stderr io.Writer) int {
	app := &cli.App{
		Name: "cdist", Commands: commands(),
		Reader: stdin, Writer: stdout, ErrWriter: stderr,
		HideHelp: true, HideHelpCommand: true, HideVersion: true, DisableSliceFlagSeparator: true,
		ExitErrHandler: func(*cli.Context, error) {},
	}
	path, err := dispatch(app, words)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		name := strings.Join(path, " ")
		fmt.Fprintf(stderr, "%s: %s\nSee '%[1]s --help'.\n", name, report.Printable(err.Error()))
		return int(exitUsage)
	}
	report.PrintError(stderr, err)
	return int(exitFailure)
}

// withArgs checks the count of arguments before an action. A negative most means no limit.
func withArgs(least, most int, action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		switch {
		case c.NArg() < least:
			return usagef("too few arguments; expected %s", c.Command.ArgsUsage)
		case most >= 0 && c.NArg() > most:
			return usagef("unexpected argument %q", c.Args().Get(most))
		}
		return action(c)
	}
}
