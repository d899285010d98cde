package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/argv"
	"cdist/internal/report"
	"cdist/internal/suggest"
)

// commands lists every command, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{
		configCommand(),
		initCommand(),
		typeCommand(),
		lintCommand(),
		infoCommand(),
		inventoryCommand(),
		resourceCommand(),
		factsCommand(),
		queryCommand("fact", "Print one fact", "NAME"),
		queryCommand("lookup", "Look a key up in the site's data",
			"KEY [--merge first|unique|hash|deep] [--default VALUE] [--explain] [--json]"),
		queryCommand("call", "Call a function of the site or of a type", "NAME [ARGUMENT...]"),
		queryCommand("render", "Fill in a template", "FILE"),
		collectCommand(),
		exportsCommand(),
		explainCommand(),
		graphCommand(),
		bucketCommand(),
		shellCommand(),
		completionCommand(),
		manCommand(),
		helpCommand(),
		versionCommand(),
		candidatesCommand(),
		bannerCommand(),
		notOffered("install", "Install the system with its own installer or an image, then run 'cdist config'."),
		notOffered("preos", "Boot the machine from a live image that runs sshd, then run 'cdist config'."),
		notOffered("scan", "Name hosts as arguments, in a file (-f) or in the inventory."),
	}
}

// rootCommand describes the program itself, for the help and the manual page.
func rootCommand(commands []*cli.Command) *cli.Command {
	return &cli.Command{
		Name:        "cdist",
		Usage:       "Configure hosts from shell manifests, over SSH",
		Flags:       []cli.Flag{switchFlag("version", "V", "Print the version")},
		Subcommands: commands,
	}
}

// dispatch finds the command, rewrites its words to the canonical form and runs
// it. The path is the command's name so far, such as "cdist inventory list".
func dispatch(app *cli.App, words []string) (path []string, err error) {
	command, path, words := descend(rootCommand(app.Commands), words)
	if len(command.Subcommands) > 0 {
		return path, runGroup(app, command, path, words)
	}
	line, err := syntaxOf(command, path).Parse(words)
	switch {
	case line.Has("help"):
		return path, printHelp(app.Writer, command, path)
	case err != nil:
		return path, usageError{err}
	}
	command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return usageError{err} }
	// This keeps urfave/cli from taking a host named "h" or "help" for a request.
	command.HideHelp, command.HideHelpCommand = true, true
	return path, app.Run(append(slices.Clone(path), line.Words()...))
}

// descend follows the words as far as they name commands.
func descend(command *cli.Command, words []string) (found *cli.Command, path, rest []string) {
	path = []string{command.Name}
	for len(words) > 0 && command.Command(words[0]) != nil {
		command, words = command.Command(words[0]), words[1:]
		path = append(path, command.Name)
	}
	return command, path, words
}

// runGroup handles words that stop at a command that only holds others.
func runGroup(app *cli.App, group *cli.Command, path, words []string) error {
	names := commandNames(group)
	switch {
	case len(words) == 0 && len(path) > 1:
		return usagef("a command is missing: %s", strings.Join(names, ", "))
	case len(words) == 0:
		return printHelp(app.Writer, group, path)
	case len(path) == 1 && strings.HasPrefix(words[0], "__"):
		return usagef("%[1]s is a type; call it in a manifest, or apply one object with 'cdist resource HOST %[1]s ...'", words[0])
	case !strings.HasPrefix(words[0], "-"):
		return unknownWord("command", words[0], names)
	}
	line, err := syntaxOf(group, path).Parse(words)
	switch {
	case line.Has("help"):
		return printHelp(app.Writer, group, path)
	case err == nil && line.Has("version"):
		return printVersion(app.Writer)
	}
	return usagef("expected a command, found %s; flags go after the command", words[0])
}

func commandNames(group *cli.Command) []string {
	var names []string
	for _, command := range group.VisibleCommands() {
		names = append(names, command.Name)
	}
	return names
}

func unknownWord(kind, word string, known []string) error {
	if closest, found := suggest.Closest(word, known); found {
		return usagef("unknown %s %q; did you mean %s?", kind, word, closest)
	}
	return usagef("unknown %s %q; choose from %s", kind, word, strings.Join(known, ", "))
}

// syntaxOf derives a command's syntax from its declaration.
func syntaxOf(command *cli.Command, path []string) argv.Syntax {
	syntax := argv.Syntax{Flags: []argv.Flag{{Long: "help", Short: "h", Senior: true}}}
	for _, declared := range command.Flags {
		flag := describeFlag(declared).Flag
		flag.Senior = inCdist7(flag.Long)
		syntax.Flags = append(syntax.Flags, flag)
	}
	switch strings.Join(path[1:], " ") {
	case "resource":
		syntax.Verbatim = 2
	case "fact", "lookup", "call", "render", "collect", "install", "preos", "scan":
		syntax.Forwarding = true
	}
	return syntax
}

// inCdist7 reports whether cdist 7 has a flag of this name, whose abbreviations
// must therefore keep their meaning.
func inCdist7(long string) bool {
	return slices.Contains(strings.Fields(`all all-tagged beta cache-path-pattern colors conf-dir config-file
		disable-saving-output-streams dry-run file fixed-string force-ipv4 force-ipv6 full global-explorers
		host-only initial-manifest inventory jobs log-level log-server out-dir parallel quiet remote-copy
		remote-exec remote-out-dir sequential shell tag tag-file taglist timestamp types use-archiving verbose`), long)
}

// notOffered stands in for a command of cdist 7, to say what to do instead.
func notOffered(name, instead string) *cli.Command {
	return &cli.Command{
		Name: name, Hidden: true, Usage: "Not offered", Description: instead,
		Action: func(*cli.Context) error {
			return &report.Failure{Message: "'cdist " + name + "' is not offered by this cdist", Hint: instead}
		},
	}
}

// bannerCommand keeps scripts working that greet with cdist 7's banner.
func bannerCommand() *cli.Command {
	return &cli.Command{
		Name: "banner", Hidden: true, Usage: "Print the program's name", Flags: logFlags(),
		Action: func(c *cli.Context) error {
			_, err := fmt.Fprintln(c.App.Writer, "cdist: shell manifests in, one script per host out")
			return err
		},
	}
}
