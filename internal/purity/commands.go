package purity

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// After specialBuiltins, as after a function, assignments in front may last.
	specialBuiltins = ". : break continue exec exit export readonly return set shift unset"
	// plainCommands take only text, whatever their options.
	plainCommands = ": true false exit echo umask basename dirname expr seq tr"
	fileTests     = "-e -f -d -s -r -w -x -h -L"

	// These variables, and those with these prefixes, decide which code runs or
	// which files a utility opens, or are ones that the shell itself sets.
	steeringNames    = "PATH ENV HOME PWD PS4 SHELLOPTS OPTIND LINENO RANDOM SECONDS TMPDIR POSIXLY_CORRECT GREP_OPTIONS AWKPATH LOCPATH NLSPATH GCONV_PATH"
	steeringPrefixes = "__ LD_ DYLD_ BASH GAWK_ XDG_ CDIST_"
)

func (p *prover) assignable(name string) {
	steers := among(name, steeringNames)
	for prefix := range strings.SplitSeq(steeringPrefixes, " ") {
		steers = steers || strings.HasPrefix(name, prefix)
	}
	if !syntax.ValidName(name) || steers && !among(name, "CDIST_ORDER_DEPENDENCY CDIST_OVERRIDE") {
		p.refuse("sets %s", show(name))
	}
}

func (p *prover) assign(name string, to values) {
	p.assignable(name)
	if slices.Contains(p.get(name+" is read-only"), "") || name == "_" { // The assignment may fail, and bash keeps setting $_.
		to = union(to, p.get(name))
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
	name, words := c.Args[0].Lit(), c.Args[1:]
	var args []argument
	if !among(name, "export readonly local") {
		args = p.arguments(words)
	}
	f, isFunction := p.functions[name]
	earlier := map[string]values{}
	for _, a := range c.Assigns {
		p.assignable(a.Name.Value)
		if to := p.text(a.Value); isFunction || among(name, specialBuiltins) {
			earlier[a.Name.Value] = p.get(a.Name.Value)
			p.assign(a.Name.Value, union(to, earlier[a.Name.Value]))
		}
	}
	switch {
	case isFunction && p.get(name+"()").literal() == "":
		p.invoke(f, args)
	case among(name, "export readonly local"):
		p.declare(name, words)
	case name == "":
		p.refuse("runs a command whose name is not literal")
	default:
		p.builtin(name, args)
	}
	for variable, held := range earlier {
		p.set(variable, union(p.get(variable), held))
	}
}

func (p *prover) builtin(name string, args []argument) {
	switch name {
	case "return":
		p.frame.returns = append(p.frame.returns, p.vars)
	case "break", "continue":
		if p.frame.breaks = append(p.frame.breaks, p.vars); p.frame.loops == 0 {
			p.refuse("uses %s outside a loop", name)
		}
	case ".":
		if len(args) != 1 {
			p.refuse("gives . other than one argument")
			return
		}
		before := p.vars
		var ends []state
		p.follow(args[0], func(file, code string) {
			p.vars = before
			p.script(file, code)
			ends = append(ends, p.vars)
		})
		p.merge(ends)
	case "exec":
		if len(args) > 0 {
			p.program(args[0].literal(), args[1:])
		}
	case "shift":
		p.setPositional([]argument{{p.get("@"), true}})
	case "set":
		p.setOptions(args)
	case "read", "unset":
		if len(args) > 0 && among(args[0].literal(), "-r -v") {
			args = args[1:]
		}
		if len(args) == 0 {
			p.refuse("gives %s no variable", name)
		}
		for _, arg := range args {
			p.assign(arg.literal(), anything)
			if name == "unset" && p.functions[arg.literal()].body != nil {
				p.refuse("may unset the function %s", arg.literal())
			}
		}
	default:
		p.program(name, args)
	}
}

// declare judges export, readonly and local, which expand all words before they assign.
func (p *prover) declare(builtin string, words []*syntax.Word) {
	var all []values
	for _, word := range words {
		all = append(all, p.text(word))
	}
	for _, texts := range all {
		name, _, _ := strings.Cut(texts[0], "=")
		if builtin == "local" && p.frame.hidden == nil {
			p.refuse("uses local outside a function")
		} else if builtin == "local" {
			p.frame.hidden[name] = union(p.frame.hidden[name], p.get(name))
		}
		var to values
		for _, text := range texts {
			if value, ok := strings.CutPrefix(text, name+"="); ok {
				to = union(to, values{value})
			} else if to = union(to, union(p.get(name), anything)); text != name {
				p.refuse("sets a variable whose name varies")
			}
		}
		if p.assign(name, to); builtin == "readonly" {
			p.set(name+" is read-only", values{""})
		}
	}
}

func (p *prover) setOptions(args []argument) {
	for i := 0; i < len(args); i++ {
		option := args[i].literal()
		if option == "--" || !args[i].startsWith("-") && !args[i].startsWith("+") {
			if option == "--" {
				i++
			}
			p.setPositional(args[i:])
			return
		}
		if strings.HasSuffix(option, "o") && i+1 < len(args) && among(args[i+1].literal(), "errexit nounset noglob xtrace pipefail") {
			option, i = strings.TrimSuffix(option, "o"), i+1
		}
		if !only(option, "-+eufxvC") {
			p.refuse("sets the shell option %s", show(option))
		}
	}
}

func (v values) startsWith(prefix string) bool {
	return slices.ContainsFunc(v, func(text string) bool { return strings.HasPrefix(text, prefix) })
}

// program judges a command that leaves the shell's own state alone.
func (p *prover) program(name string, args []argument) {
	rule, isUtility := utilityNamed(name)
	switch {
	case among(name, plainCommands), strings.HasPrefix(name, "__") && !strings.ContainsAny(name, `/*?[{\`):
	case name == "printf":
		if len(args) > 0 && args[0].startsWith("-v") {
			p.refuse("runs printf -v")
		}
	case name == "test":
		p.test(args)
	case name == "[" && len(args) > 0:
		p.test(args[:len(args)-1])
	case name == "cdist" && len(args) > 0:
		p.query(args[0].literal(), args[1:])
	case isUtility:
		p.utility(name, rule, args)
	default:
		p.refuse("runs %s", show(name))
	}
}

// test needs every operator to be literal, since any might look at a file.
func (p *prover) test(args []argument) {
	for len(args) > 0 {
		first, used := args[0].literal(), 1
		switch {
		case len(args) > 2 && among(args[1].literal(), "= == != < > -eq -ne -lt -le -gt -ge") && !among(first, fileTests):
			used = 3
		case among(first, "! ( )"):
		case len(args) > 1 && among(first, "-n -z"):
			used = 2
		case len(args) > 1 && among(first, fileTests):
			p.read(args[1].values)
			used = 2
		case args[0].spreads || args[0].startsWith("-") || len(args) > 1 && !among(args[1].literal(), "-a -o )"):
			p.refuse("gives test an expression that may look at any file")
		}
		if args = args[used:]; len(args) > 0 && !among(first, "! (") && among(args[0].literal(), "-a -o") {
			args = args[1:]
		}
	}
}

// query judges a call of cdist, whose other flags lead to other hosts and sites.
func (p *prover) query(command string, args []argument) {
	if !among(command, "fact lookup render call collect") {
		p.refuse("runs cdist %s", show(command))
	}
	p.ReadsFacts, p.ReadsSite = true, p.ReadsSite || command != "fact"
	for _, arg := range args {
		for _, text := range arg.values {
			flag, _, _ := strings.Cut(text, "=")
			if command == "render" && text != "-" {
				p.read(values{text})
			} else if strings.HasPrefix(flag, "-") &&
				!among(flag, "- -- --merge --default --json --keys --tag --knock-out-prefix --sort-merged-arrays --merge-hash-arrays") {
				p.refuse("runs cdist %s %s", command, show(flag))
			}
		}
	}
}
