package main

import (
	_ "embed"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

func manCommand() *cli.Command {
	return &cli.Command{
		Name: "man", Usage: "Print the manual page, in roff",
		Action: withArgs(0, 0, func(c *cli.Context) error {
			_, err := io.WriteString(c.App.Writer, manPage(rootCommand(commands())))
			return err
		}),
	}
}

// manFrame is the page without what the commands' declarations give.
//
//go:embed man.roff
var manFrame string

func manPage(root *cli.Command) string {
	var about, commands roff
	about.prose(description(root.Name, root))
	about.prose("Flags may stand before or after the arguments, and long ones may be abbreviated.")
	about.flags(root)
	commands.commands(root.Name, root)
	return strings.NewReplacer("@VERSION@", version, "@DESCRIPTION@\n", about.String(), "@COMMANDS@\n", commands.String()).Replace(manFrame)
}

// roff builds a page in the macros of man(7).
type roff struct{ strings.Builder }

// text writes a line that roff takes literally.
func (r *roff) text(line string) {
	escaped := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, `"`, `\(dq`).Replace(line)
	r.WriteString(`\&` + escaped + "\n")
}

// prose writes paragraphs. Indented lines are examples and keep their layout.
func (r *roff) prose(text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if paragraph == "" {
			continue
		}
		r.WriteString(".PP\n")
		for line := range strings.SplitSeq(paragraph, "\n") {
			if !strings.HasPrefix(line, "  ") {
				r.text(line)
				continue
			}
			r.WriteString(".nf\n")
			r.text(line)
			r.WriteString(".fi\n")
		}
	}
}

func (r *roff) flags(command *cli.Command) {
	for _, declared := range command.Flags {
		flag := describeFlag(declared)
		r.WriteString(".TP\n.B ")
		r.text(flag.synopsis())
		r.text(flag.usage + ".")
	}
}

func (r *roff) commands(prefix string, group *cli.Command) {
	for _, command := range group.VisibleCommands() {
		name := prefix + " " + command.Name
		r.WriteString(".SS ")
		r.text(name + " " + synopsis(command))
		r.text(strings.TrimSuffix(command.Usage, ".") + ".")
		r.prose(description(name, command))
		r.flags(command)
		r.commands(name, command)
	}
}
