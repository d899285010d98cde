package main

import (
	"errors"
	"flag"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/argv"
)

// In a flag's usage text, a word in backquotes names its value.

func switchFlag(name, short, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Aliases: strings.Fields(short), Usage: usage}
}

func textFlag(name, short, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Aliases: strings.Fields(short), Usage: usage}
}

func repeatedFlag(name, short, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Aliases: strings.Fields(short), Usage: usage, KeepSpace: true}
}

// wordFlag is a flag that is particular about its value.
type wordFlag struct {
	*cli.StringFlag
	// choices are the words that it takes, which completion offers.
	choices []string
	// accepts and bare make the value optional, as in argv.Flag.
	accepts func(word string) bool
	bare    string
}

func choiceFlag(name, usage string, choices ...string) cli.Flag {
	check := func(_ *cli.Context, value string) error {
		if !slices.Contains(choices, value) {
			return usagef("--%s is %q, but must be one of %s", name, value, strings.Join(choices, ", "))
		}
		return nil
	}
	return wordFlag{StringFlag: &cli.StringFlag{Name: name, Usage: usage, Action: check}, choices: choices}
}

// automatic is the count that leaves the choice to the program.
const automatic = -1

func optionalCountFlag(name, short, usage string) cli.Flag {
	return wordFlag{StringFlag: &cli.StringFlag{Name: name, Aliases: []string{short}, Usage: usage}, accepts: argv.IsNumber, bare: strconv.Itoa(automatic)}
}

// countOf reads a flag as a decimal count; urfave/cli would read 010 as octal.
func countOf(c *cli.Context, name string, unset int) (int, error) {
	if !c.IsSet(name) {
		return unset, nil
	}
	count, err := strconv.Atoi(c.String(name))
	if err != nil || count < 1 && (count != automatic || name != "jobs" && name != "parallel") {
		return 0, usagef("--%s is %q, but must be a number from 1 up", name, c.String(name))
	}
	return count, nil
}

// durationOf reads a flag such as 90s or 5m. A bare number is seconds.
func durationOf(c *cli.Context, name string) (time.Duration, error) {
	if !c.IsSet(name) {
		return 0, nil
	}
	text := c.String(name)
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, usagef("--%s is %q, but must be a duration such as 90s or 5m", name, c.String(name))
	}
	return duration, nil
}

// verbosity is shared by -v and -l, whose order matters: one adds, the other sets.
type verbosity int

func (v *verbosity) String() string { return strconv.Itoa(int(*v)) }

func (v *verbosity) Set(text string) error {
	number, err := strconv.Atoi(text)
	if err != nil || number < -1 {
		return errors.New("must be a number from -1 to 4")
	}
	*v = verbosity(number)
	return nil
}

// verboseFlag adds one to the verbosity each time that it is given.
type verboseFlag struct {
	*cli.BoolFlag
	level *verbosity
}

func (f verboseFlag) Apply(set *flag.FlagSet) error {
	set.BoolFunc(f.Name, f.Usage, func(string) error { *f.level++; return nil })
	return nil
}

// flagInfo is what parsing, help and completion know of a flag.
type flagInfo struct {
	argv.Flag
	// placeholder names the value; FILE and DIR complete as paths.
	placeholder, usage string
	choices            []string
}

func describeFlag(declared cli.Flag) flagInfo {
	names := declared.Names()
	info := flagInfo{Flag: argv.Flag{Long: names[0]}}
	if len(names) > 1 {
		info.Short = names[1]
	}
	if documented, ok := declared.(cli.DocGenerationFlag); ok {
		info.TakesValue, info.usage = documented.TakesValue(), documented.GetUsage()
	}
	if parts := strings.Split(info.usage, "`"); len(parts) >= 3 {
		info.placeholder, info.usage = parts[1], strings.Join(parts, "")
	} else if info.TakesValue {
		info.placeholder = "VALUE"
	}
	if word, ok := declared.(wordFlag); ok {
		info.Accepts, info.Bare, info.choices = word.accepts, word.bare, word.choices
	}
	return info
}

// synopsis spells the flag as in "-j, --jobs [N]".
func (f flagInfo) synopsis() string {
	text := "--" + f.Long
	if f.Short != "" {
		text = "-" + f.Short + ", " + text
	}
	switch {
	case f.Accepts != nil:
		return text + " [" + f.placeholder + "]"
	case f.TakesValue:
		return text + " " + f.placeholder
	}
	return text
}
