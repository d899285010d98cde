package purity

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// plainCommands take only text, whatever their options.
	plainCommands = ": true false exit echo umask basename dirname expr seq tr"
	reservedNames = ". [ break cdist command command_not_found_handle continue eval exec export local printf read readonly return set shift test times trap unset"

	// These variables, and those with these prefixes, decide which code runs or
	// which files a utility opens, or are ones that the shell itself sets.
	steeringNames    = "PATH ENV HOME PWD PS4 SHELLOPTS OPTIND LINENO RANDOM SECONDS TMPDIR POSIXLY_CORRECT GREP_OPTIONS AWKPATH LOCPATH NLSPATH GCONV_PATH"
	steeringPrefixes = "__ LD_ DYLD_ BASH GAWK_ XDG_ CDIST_"
)

func (p *prover) assign(name, to string) {
	steers := among(name, steeringNames) ||
		slices.ContainsFunc(strings.Fields(steeringPrefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	if !syntax.ValidName(name) || steers && !among(name, "CDIST_ORDER_DEPENDENCY CDIST_OVERRIDE") {
		p.refuse("sets %s", show(name))
	}
	p.set(name, to)
}

func (p *prover) call(c *syntax.CallExpr) {
	if len(c.Args) == 0 {
		for _, a := range c.Assigns {
			p.assign(a.Name.Value, p.text(a.Value))
		}
		return
	}
	name, expand := c.Args[0].Lit(), p.argument
	if name == "export" {
		expand = p.text
	}
	args := each(c.Args[1:], expand)
	for _, a := range c.Assigns { // A function sees these, and after some builtins they last.
		if variable, to := a.Name.Value, p.text(a.Value); name == "." {
			p.refuse("sets %s in front of .", variable)
		} else if variable != "IFS" || name != "read" {
			p.assign(variable, either(p.vars.get(variable), to))
		}
	}
	p.run(name, args)
}

// run is the allow-list of commands.
func (p *prover) run(name string, args []string) {
	switch {
	case p.vars.get(name+"()") == "":
		p.invoke(p.functions[name], args)
	case among(name, plainCommands), name == "exec" && len(args) == 0:
	case strings.HasPrefix(name, "__") && !strings.ContainsAny(name, `/*?[{\`): // a type
	case name == "return" && p.inFunction, among(name, "break continue") && p.loops > 0: // maybe allows for these.
	case name == "export":
		for _, arg := range args {
			variable, to, _ := strings.Cut(arg, "=")
			p.assign(variable, either(p.vars.get(variable), to)) // Every word saw the old text.
		}
	case among(name, "read unset") && len(args) > 0 && args[len(args)-1] != "-r":
		for _, arg := range slices.DeleteFunc(args, func(arg string) bool { return arg == "-r" }) {
			p.assign(arg, unknown)
			p.set(arg+"()", unknown) // unset also removes a function.
		}
	case among(name, "set shift"):
		p.setOptions(args)
	case name == "." && len(args) == 1:
		p.source(args[0])
	case name == "printf" && len(args) > 0 && (args[0] == "--" || !isOption(args[0])): // bash has printf -v.
	case name == "test":
		p.test(args)
	case name == "[" && len(args) > 0:
		p.test(args[:len(args)-1])
	case name == "cdist" && len(args) > 0:
		p.query(args[0], args[1:])
	default:
		p.utility(name, args)
	}
}

// setOptions judges set and shift, after which the parameters are blurred.
func (p *prover) setOptions(args []string) {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if !only(arg, "-+eufxvCo123456789") && !among(arg, "errexit nounset noglob xtrace pipefail") {
			p.refuse("sets the shell option %s", show(arg))
		}
	}
	p.set("@", blur(append(args, p.vars.get("@"))...))
	p.set("1", p.vars.get("@"))
}

// test allows one operator, which must be literal, since any might look at a file.
func (p *prover) test(args []string) {
	switch {
	case len(args) > 1 && args[0] == "!":
		p.test(args[1:])
	case len(args) == 2 && among(args[0], "-e -f -d -s -r -w -x -h -L"):
		p.read(args[1])
	case len(args) == 1 && !spreads(args[0]), len(args) == 2 && among(args[0], "-n -z"):
	case len(args) != 3 || !among(args[1], "= == != -eq -ne -lt -le -gt -ge") || spreads(args[0]) && isOption(args[0]):
		p.refuse("gives test an expression that may look at any file")
	}
}

// query judges a call of cdist, whose other flags lead to other hosts and sites.
func (p *prover) query(command string, args []string) {
	if !among(command, "fact lookup render call collect each") {
		p.refuse("runs cdist %s", show(command))
	}
	p.ReadsFacts, p.ReadsSite = true, p.ReadsSite || command != "fact"
	if command == "each" {
		return // Its arguments are a type's.
	}
	for _, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); command == "render" && arg != "-" {
			p.read(arg)
		} else if isOption(flag) && !among(flag, "- -- --merge --default --json --keys --tag --knock-out-prefix --sort-merged-arrays --merge-hash-arrays") {
			p.refuse("runs cdist %s %s", command, show(flag))
		}
	}
}
