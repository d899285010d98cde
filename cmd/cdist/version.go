package main

import (
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"
)

// version is replaced by .ci/release, through the linker.
var version = "8.0.0"

func versionCommand() *cli.Command {
	return &cli.Command{
		Name: "version", Usage: "Print the version, the commit and the platform",
		Action: withArgs(0, 0, func(c *cli.Context) error {
			if err := printVersion(c.App.Writer); err != nil {
				return err
			}
			_, err := io.WriteString(c.App.Writer, buildDetails())
			return err
		}),
	}
}

// printVersion writes the two words that scripts expect of cdist --version.
func printVersion(w io.Writer) error {
	_, err := fmt.Fprintln(w, "cdist", version)
	return err
}

func buildDetails() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	details := "go: " + info.GoVersion + "\n"
	for _, setting := range info.Settings {
		switch setting.Key {
		case "GOOS", "GOARCH", "vcs.revision", "vcs.modified":
			details += strings.ToLower(strings.TrimPrefix(strings.TrimPrefix(setting.Key, "GO"), "vcs.")) + ": " + setting.Value + "\n"
		}
	}
	return details
}
