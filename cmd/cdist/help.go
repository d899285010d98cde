package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

const helpWidth = 100

//go:embed help.txt
var helpText string

// description is the section of help.txt for a command such as "cdist type new",
// or else what the command says of itself.
func description(name string, command *cli.Command) string {
	_, text, _ := strings.Cut(helpText, "\n== "+name+"\n")
	text, _, _ = strings.Cut(text, "\n== ")
	return cmp.Or(strings.TrimSpace(text), command.Description)
}

func helpCommand() *cli.Command {
	return &cli.Command{
		Name: "help", Usage: "Explain a command", ArgsUsage: "[COMMAND...]",
		Action: func(c *cli.Context) error {
			command, path, rest := descend(rootCommand(commands()), c.Args().Slice())
			if len(rest) > 0 && len(command.Subcommands) > 0 {
				return unknownWord("command", rest[0], commandNames(command))
			}
			return printHelp(c.App.Writer, command, path)
		},
	}
}

// synopsis is what follows a command's name in its usage line.
func synopsis(command *cli.Command) string {
	switch {
	case len(command.Subcommands) > 0:
		return "COMMAND ..."
	case len(command.Flags) > 0:
		return strings.TrimSpace("[FLAG...] " + command.ArgsUsage)
	}
	return command.ArgsUsage
}

func printHelp(w io.Writer, command *cli.Command, path []string) error {
	name := strings.Join(path, " ")
	var out strings.Builder
	fmt.Fprintf(&out, "Usage: %s\n\n%s.\n", strings.TrimSpace(name+" "+synopsis(command)), strings.TrimSuffix(command.Usage, "."))
	if text := description(name, command); text != "" {
		fmt.Fprintf(&out, "\n%s\n", text)
	}
	var subcommands, flags [][2]string
	for _, sub := range command.VisibleCommands() {
		subcommands = append(subcommands, [2]string{sub.Name, sub.Usage})
	}
	for _, declared := range command.Flags {
		flag := describeFlag(declared)
		term := flag.synopsis()
		if flag.Short == "" {
			term = "    " + term
		}
		flags = append(flags, [2]string{term, flag.usage})
	}
	writeTable(&out, "Commands", subcommands)
	writeTable(&out, "Flags", flags)
	if len(subcommands) > 0 {
		fmt.Fprintf(&out, "\nSee '%s COMMAND --help' for a command's flags and examples.\n", name)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// writeTable writes terms and their wrapped explanations. An overlong term gets
// a line of its own.
func writeTable(out *strings.Builder, title string, rows [][2]string) {
	const widestTerm = 28
	if len(rows) == 0 {
		return
	}
	width := 0
	for _, row := range rows {
		if len(row[0]) <= widestTerm {
			width = max(width, len(row[0]))
		}
	}
	margin := strings.Repeat(" ", width+3)
	fmt.Fprintf(out, "\n%s:\n", title)
	for _, row := range rows {
		line := fmt.Sprintf("  %-*s ", width, row[0])
		for i, word := range strings.Fields(row[1]) {
			if i == 0 && len(line) > len(margin) || len(line)+1+len(word) > helpWidth {
				out.WriteString(strings.TrimRight(line, " ") + "\n")
				line = margin
			}
			line += " " + word
		}
		out.WriteString(line + "\n")
	}
}
