package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/argv"
	"cdist/internal/suggest"
)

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
	syntax := argv.Syntax{Flags: []argv.Flag{{Long: "help", Short: "h", Seniority: 1}}}
	for _, declared := range command.Flags {
		flag := describeFlag(declared).Flag
		flag.Seniority = seniority(command.Name, flag.Long)
		syntax.Flags = append(syntax.Flags, flag)
	}
	switch strings.Join(path[1:], " ") {
	case "resource":
		syntax.Verbatim, syntax.VerbatimPrefix = 2, "__"
	case "run", "facts":
		syntax.KeepsSeparator = true
	case "fact", "lookup", "call", "render", "collect", "each", "install", "preos", "scan":
		syntax.Forwarding = true
	}
	return syntax
}

// cdist7Flags are those whose abbreviations must keep their meaning.
const cdist7Flags = `all all-tagged beta cache-path-pattern colors conf-dir config-file
	disable-saving-output-streams dry-run file fixed-string force-ipv4 force-ipv6 full global-explorers
	host-only initial-manifest inventory jobs log-level log-server out-dir parallel quiet remote-copy
	remote-exec remote-out-dir sequential shell tag tag-file taglist timestamp types use-archiving verbose`

// seniority is lowest for a flag that was added after another that starts like it.
func seniority(command, long string) int {
	isThis := func(flag cli.Flag) bool { return flag.Names()[0] == long }
	switch {
	case long == "ask-pass", long == "exclude",
		(command == "facts" || command == "resource") && slices.ContainsFunc(slices.Concat(selectionFlags(), rollingFlags()), isThis):
		return -1
	case slices.Contains(strings.Fields(cdist7Flags), long):
		return 1
	}
	return 0
}
