package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kevinburke/ssh_config"
	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/argv"
	"cdist/conf"
	"cdist/conf/inventory"
	"cdist/internal/report"
	"cdist/internal/textfile"
	"cdist/remote"
	"cdist/types"
)

// completeFiles, as the only candidate, asks the shell to complete a path.
const completeFiles = ":files"

// candidatesCommand serves the completion scripts. Its arguments are the words
// typed so far, the last being the one to complete. It contacts no host, and
// what it cannot read it leaves out.
func candidatesCommand() *cli.Command {
	return &cli.Command{
		Name: "candidates", Hidden: true, Usage: "List the completions of a command line", ArgsUsage: "-- WORD...",
		Action: withArgs(1, -1, func(c *cli.Context) error {
			words := c.Args().Slice()
			word := words[len(words)-1]
			for _, candidate := range slices.Compact(slices.Sorted(slices.Values(candidates(words[:len(words)-1], word)))) {
				if candidate == completeFiles || strings.HasPrefix(candidate, word) {
					fmt.Fprintln(c.App.Writer, report.Printable(candidate))
				}
			}
			return nil
		}),
	}
}

func candidates(before []string, word string) []string {
	command, path, rest := descend(rootCommand(commands()), before)
	if command.Name == "help" {
		command, _, _ = descend(rootCommand(commands()), rest)
		return commandNames(command)
	}
	if len(command.Subcommands) > 0 {
		return commandNames(command)
	}
	syntax := syntaxOf(command, path)
	line, _ := syntax.Parse(rest)
	known := knowledgeFor(line)
	if syntax.Verbatim > 0 && len(line.Arguments) >= syntax.Verbatim {
		return known.parameters(line.Arguments[syntax.Verbatim-1])
	}
	// Let the parser say whether the word is a flag's value.
	const probe = "probe\x00"
	attachedTo, _, attached := strings.Cut(word, "=")
	prefix := ""
	if attached && strings.HasPrefix(word, "--") {
		prefix = attachedTo + "="
	}
	if probed, _ := syntax.Parse(append(rest, prefix+probe)); len(probed.Flags) > 0 && probed.Flags[len(probed.Flags)-1].Value == probe {
		return known.flagValues(command, probed.Flags[len(probed.Flags)-1].Flag.Long, prefix)
	}
	if strings.HasPrefix(word, "-") {
		var flags []string
		for _, flag := range syntax.Flags {
			flags = append(flags, "--"+flag.Long)
		}
		return flags
	}
	kind := argumentKind(command.ArgsUsage, len(line.Arguments))
	if kind == "HOST" && line.Has("tag") {
		kind = "TAGS"
	}
	return known.values(kind)
}

// argumentKind returns the placeholder of the index-th argument in a usage
// text such as "HOST TYPE [ID]" or "[HOST...]".
func argumentKind(usage string, index int) string {
	placeholders := strings.Fields(usage)
	if len(placeholders) == 0 || index >= len(placeholders) && !strings.Contains(placeholders[len(placeholders)-1], "...") {
		return ""
	}
	return strings.Trim(placeholders[min(index, len(placeholders)-1)], "[].")
}

// knowledge finds candidates under the settings that the line so far implies.
type knowledge struct{ conf.Settings }

func knowledgeFor(line argv.Line) knowledge {
	given := map[string][]string{}
	for _, flag := range line.Flags {
		// The shell has not expanded these words yet.
		if rest, found := strings.CutPrefix(flag.Value, "~/"); found {
			flag.Value = filepath.Join(os.Getenv("HOME"), rest)
		}
		given[flag.Flag.Long] = append(given[flag.Flag.Long], flag.Value)
	}
	last := func(name, unset string) string { return append([]string{unset}, given[name]...)[len(given[name])] }
	s, _ := conf.LoadSettings(conf.SettingsSources{Getenv: os.Getenv, SystemDir: "/etc", File: last("config-file", "")})
	s.ConfDirs, s.FallbackDirs = append(s.ConfDirs, given["conf-dir"]...), append(s.FallbackDirs, given["fallback-dir"]...)
	s.InventoryDir, s.OutDir = last("inventory", s.InventoryDir), last("out-dir", s.OutDir)
	return knowledge{s}
}

func (k knowledge) flagValues(command *cli.Command, long, prefix string) []string {
	flag := describeFlag(command.Flags[slices.IndexFunc(command.Flags, func(f cli.Flag) bool { return f.Names()[0] == long })])
	var values []string
	for _, value := range append(k.values(flag.placeholder), flag.choices...) {
		if value != completeFiles {
			value = prefix + value
		}
		values = append(values, value)
	}
	return values
}

func (k knowledge) values(placeholder string) []string {
	switch placeholder {
	case "FILE", "DIR":
		return []string{completeFiles}
	case "SHELL":
		return completionShells()
	case "HOST":
		return k.hosts()
	case "TAGS":
		return tagsOf(k.inventory())
	case "TYPE", "TAG":
		if site, err := siteOf(k.Settings); err == nil {
			return site.TypeNames()
		}
	}
	return nil
}

func (k knowledge) parameters(typeName string) []string {
	site, err := siteOf(k.Settings)
	if err != nil {
		return nil
	}
	loaded, err := types.NewLibrary(site).Load(typeName)
	if err != nil {
		return nil
	}
	var flags []string
	for _, attribute := range loaded.Attributes {
		flags = append(flags, "--"+attribute.Name)
	}
	return flags
}

func (k knowledge) inventory() []inventory.Host {
	// It may be a program, which a key press must not start.
	if inventory.IsAnsible(k.InventoryDir) {
		return nil
	}
	store, err := inventory.Open(k.InventoryDir)
	if err != nil {
		return nil
	}
	hosts, _ := store.Hosts()
	return hosts
}

func (k knowledge) hosts() []string {
	names := append(entryNames(k.inventory()), "@local")
	earlier, _ := os.ReadDir(filepath.Join(stateDir(k.Settings), "cconfig"))
	for _, entry := range earlier {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	content, _ := textfile.Read(filepath.Join(os.Getenv("HOME"), ".ssh", "config"))
	if config, err := ssh_config.DecodeBytes(content); err == nil {
		for _, host := range config.Hosts {
			for _, pattern := range host.Patterns {
				names = append(names, pattern.String())
			}
		}
	}
	// This drops wildcards too.
	return slices.DeleteFunc(names, func(name string) bool {
		_, err := remote.ParseTarget(name)
		return err != nil
	})
}
