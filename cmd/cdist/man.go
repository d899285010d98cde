package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

func manCommand() *cli.Command {
	return &cli.Command{
		Name: "man", Usage: "Print the manual page, in roff",
		Description: "Example:\n  cdist man >/usr/local/share/man/man1/cdist.1",
		Action: withArgs(0, 0, func(c *cli.Context) error {
			_, err := io.WriteString(c.App.Writer, manPage(rootCommand(commands())))
			return err
		}),
	}
}

func manPage(root *cli.Command) string {
	var page roff
	fmt.Fprintf(&page, ".TH CDIST 1 \"\" \"cdist %s\" \"User Commands\"\n.nh\n.ad l\n", version)
	fmt.Fprintf(&page, ".SH NAME\ncdist \\- %s\n", strings.ToLower(root.Usage[:1])+root.Usage[1:])
	page.WriteString(".SH SYNOPSIS\n.B cdist\nCOMMAND [FLAG...] [ARGUMENT...]\n.SH DESCRIPTION\n")
	page.prose(root.Description)
	page.prose("Flags may stand before or after the arguments, and long ones may be abbreviated.")
	page.flags(root)
	page.WriteString(".SH COMMANDS\n")
	page.commands("cdist", root)
	page.section("EXIT STATUS", [][2]string{
		{"0", "Success, with or without changes."},
		{"1", "A host or the command failed."},
		{"2", "A mistake on the command line."},
		{"3", "Under --check, a host would change."},
		{"130", "Interrupted."},
	})
	page.section("ENVIRONMENT", [][2]string{
		{"CDIST_PATH", "Conf dirs, separated by colons; the last one wins."},
		{"SKONFIG_PATH", "Conf dirs, separated by colons; the first one wins."},
		{"CDIST_CONFIG_FILE", "A settings file that ranks above the environment."},
		{"CDIST_FALLBACK_DIR, CDIST_INVENTORY_DIR, CDIST_EXPORTS_DIR", "The settings of the same names."},
		{"CDIST_LOCAL_SHELL, CDIST_REMOTE_SHELL", "The shells that run scripts here and on the target."},
		{"CDIST_REMOTE_EXEC, CDIST_REMOTE_COPY", "Commands to use in place of the built-in SSH client."},
		{"CDIST_COLORED_OUTPUT, NO_COLOR", "Whether to use colour."},
	})
	page.section("FILES", [][2]string{
		{"/etc/cdist.cfg, ~/.cdist.cfg, ~/.config/cdist/cdist.cfg", "Settings."},
		{"~/.cdist/", "The default conf dir, with manifest/init and types/."},
		{"~/.cdist/inventory/", "Hosts and their tags."},
		{"~/.cdist/state/", "The objects and scripts of each host's last run."},
		{"~/.cdist/exports/", "Exported objects."},
	})
	page.WriteString(".SH SEE ALSO\n.BR sh (1),\n.BR ssh_config (5)\n")
	return page.String()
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

func (r *roff) term(term, meaning string) {
	r.WriteString(".TP\n.B ")
	r.text(term)
	r.text(meaning)
}

func (r *roff) flags(command *cli.Command) {
	for _, declared := range command.Flags {
		flag := describeFlag(declared)
		r.term(flag.synopsis(), flag.usage+".")
	}
}

func (r *roff) commands(prefix string, group *cli.Command) {
	for _, command := range group.VisibleCommands() {
		name := prefix + " " + command.Name
		r.WriteString(".SS ")
		r.text(name + " " + synopsis(command))
		r.text(strings.TrimSuffix(command.Usage, ".") + ".")
		r.prose(command.Description)
		r.flags(command)
		r.commands(name, command)
	}
}

func (r *roff) section(title string, terms [][2]string) {
	r.WriteString(".SH " + title + "\n")
	for _, term := range terms {
		r.term(term[0], term[1])
	}
}
