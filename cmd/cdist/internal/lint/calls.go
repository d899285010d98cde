package lint

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/cconfig"
	"cdist/types"
)

// largestLibrary is the size above which a file is not searched for functions.
const largestLibrary = 1 << 20

func (c *checker) checkCalls(file string, script *syntax.File, r role) {
	syntax.Walk(script, func(node syntax.Node) bool {
		var problems []error
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Name.Value == "require" && node.Value != nil {
				problems = c.checkRequire(readArgument(node.Value).text)
			}
		case *syntax.CallExpr:
			problems = c.checkCommand(node.Args, r)
		}
		for _, err := range problems {
			if _, located := errors.AsType[*types.DefinitionError](err); located {
				c.reportError(err)
			} else if err != nil {
				c.report(file, lineOf(node), "%v", err)
			}
		}
		return true
	})
}

func lineOf(node syntax.Node) int {
	if call, ok := node.(*syntax.CallExpr); ok {
		node = call.Args[0]
	}
	return int(node.Pos().Line())
}

func (c *checker) checkCommand(words []*syntax.Word, r role) []error {
	var args []argument
	for _, word := range words {
		args = append(args, readArgument(word))
	}
	if len(args) > 1 && args[0].text == "export" {
		if names, ok := strings.CutPrefix(args[1].text, "require="); ok {
			return c.checkRequire(names)
		}
	}
	if len(args) > 1 && (args[0].text == "." || args[0].text == "source") {
		c.checkSourced(args[1].text)
	}
	if len(args) > 1 && args[0].text == "cdist" && args[1].text == "each" {
		return c.checkEach(args[2:])
	}
	if len(args) == 0 || !strings.HasPrefix(args[0].text, "__") || !isKnown(args[0].text) {
		return nil
	}
	t, err := c.library.ForCall(args[0].text, textsOf(args[1:]))
	problems := []error{err}
	if err == nil {
		problems = c.checkCall(t, args[1:], r)
	}
	if errors.Join(problems...) != nil && c.isFunction(args[0].text) {
		return nil
	}
	return problems
}

// checkEach takes the arguments of `cdist each`. The entries may give any further parameter.
func (c *checker) checkEach(args []argument) (problems []error) {
	if slices.ContainsFunc(args[:min(2, len(args))], func(arg argument) bool { return arg.splits }) {
		return nil
	}
	if len(args) < 2 || strings.HasPrefix(args[0].text, "-") || strings.HasPrefix(args[1].text, "-") {
		return []error{errors.New("cdist each: name a key and a type, as in: cdist each users __user")}
	}
	key, typeName := args[0].text, args[1].text
	if first, _, _ := strings.Cut(key, "."); isKnown(key) && !c.computesData && !c.dataKeys[key] && !c.dataKeys[first] && !strings.ContainsAny(key, `"'`) {
		problems = append(problems, errors.New("cdist each: no data file has the key "+key))
	}
	if !isKnown(typeName) {
		return problems
	}
	t, err := c.library.Load("__" + strings.TrimPrefix(typeName, "__"))
	if err != nil {
		return append(problems, err)
	}
	return append(problems, c.checkOptions(t, textsOf(args[2:]))...)
}

func textsOf(args []argument) (texts []string) {
	for _, arg := range args {
		texts = append(texts, arg.text)
	}
	return texts
}

func (c *checker) checkCall(t *types.Type, args []argument, r role) []error {
	texts := textsOf(args)
	// An open call may have more parameters than can be seen.
	open, vague := false, false
	for _, arg := range args {
		name, _, _ := strings.Cut(arg.text, "=")
		open = open || arg.splits && strings.HasPrefix(arg.text, unknownText) || strings.HasPrefix(name, "--") && !isKnown(name)
		vague = vague || arg.splits || strings.HasPrefix(arg.text, unknownText)
	}
	call, err := t.ParseCall(texts)
	if open || err != nil && vague {
		return c.checkOptions(t, texts)
	}
	if err != nil {
		return []error{err}
	}
	problems := c.checkValues(t, call)
	if !r.overrides && call.Meta.ConflictHandler == "" && !c.computesData {
		state := call.Given.Get("state")
		mayBeAbsent := state == "absent" || !isKnown(state) || c.dataKeys[strings.TrimLeft(t.Name, "_")+"::state"]
		for _, a := range t.Attributes {
			if a.RequiredUnlessAbsent && mayBeAbsent || a.Default != nil || a.DefaultCommand != "" || a.Namevar || c.dataKeys[strings.TrimLeft(t.Name, "_")+"::"+a.Name] {
				call.Given[a.Name] = nil
			}
		}
		problems = append(problems, t.CheckRequired(call.Given))
	}
	return problems
}

// checkOptions tries each parameter alone, for a call that cannot be read whole.
func (c *checker) checkOptions(t *types.Type, texts []string) (problems []error) {
	for i := 0; i < len(texts) && texts[i] != "--"; i++ {
		name, _, _ := strings.Cut(texts[i], "=")
		if !strings.HasPrefix(name, "--") || !isKnown(name) || strings.Contains(name, " ") {
			continue
		}
		alone := []string{"id", texts[i]}
		if t.Singleton {
			alone = alone[1:]
		}
		call, err := t.ParseCall(alone)
		if err != nil && i+1 < len(texts) && name == texts[i] {
			if call, err = t.ParseCall(append(alone, texts[i+1])); err == nil {
				i++
			}
		}
		switch {
		case err == nil:
			problems = append(problems, c.checkValues(t, call)...)
		case isKnown(err.Error()):
			problems = append(problems, err)
		}
	}
	return problems
}

func (c *checker) checkValues(t *types.Type, call types.Call) (problems []error) {
	for name, values := range call.Given {
		for _, value := range slices.DeleteFunc(slices.Clone(values), func(v string) bool { return !isKnown(v) }) {
			_, err := t.Normalize(cconfig.Parameters{name: {value}}, nil)
			if refusal, ok := errors.AsType[*types.ValueError](err); ok && call.Meta.Sensitive {
				refusal.Sensitive = true
			}
			problems = append(problems, err)
		}
	}
	if name := call.Meta.ConflictHandler; name != "" && isKnown(name) {
		_, err := c.library.Handler(t, name)
		problems = append(problems, err)
	}
	for _, name := range slices.Concat(call.Meta.Notify, call.Meta.Subscribe, call.Meta.RequiredBy) {
		problems = append(problems, c.checkReference(name))
	}
	return problems
}

func (c *checker) checkRequire(names string) (problems []error) {
	for _, text := range strings.Fields(names) {
		if typeName, _, _ := strings.Cut(strings.TrimPrefix(text, "/"), "/"); !isKnown(typeName) {
			continue
		}
		name, err := cconfig.ParseName(text)
		if err == nil {
			err = c.checkReference(name)
		}
		problems = append(problems, err)
	}
	return problems
}

func (c *checker) checkReference(name cconfig.Name) error {
	if !isKnown(name.Type) {
		return nil
	}
	t, err := c.library.Load(name.Type)
	if err == nil && !t.Singleton && name.ID == "" {
		return errors.New(name.Type + " lacks an id here; write " + name.Type + "/ID")
	}
	return err
}

// isFunction reports whether any file of the site defines a shell function of
// this name, since any file may be sourced.
func (c *checker) isFunction(name string) bool {
	if c.functions != nil {
		return c.functions[name]
	}
	c.functions = map[string]bool{}
	definition := regexp.MustCompile(`(?m)^[ \t]*(?:function[ \t]+(__\w+)|(__\w+)[ \t]*\([ \t]*\))`)
	for _, root := range slices.Concat(c.Dirs, c.Manifests) {
		for _, file := range c.filesBelow(root) {
			if info, err := os.Stat(file); err != nil || info.Size() > largestLibrary {
				continue
			}
			content, _ := os.ReadFile(file) // What cannot be read cannot be sourced.
			for _, match := range definition.FindAllSubmatch(content, -1) {
				c.functions[string(match[1])+string(match[2])] = true
			}
		}
	}
	return c.functions[name]
}

// unknownText stands in an argument for whatever the shell will put there.
const unknownText = "${…}"

func isKnown(text string) bool { return !strings.Contains(text, unknownText) }

// argument is a word of a command, as far as it can be read without running it.
type argument struct {
	text string
	// splits is set where the word may become any number of arguments.
	splits bool
}

func readArgument(word *syntax.Word) argument {
	var arg argument
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			arg.text += unescape(part.Value, false)
			if strings.ContainsAny(part.Value, "*?[~{") {
				arg.text += unknownText
			}
		case *syntax.SglQuoted:
			arg.text += part.Value
			if part.Dollar {
				arg.text += unknownText
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					arg.text += unescape(lit.Value, true)
					continue
				}
				arg.text += unknownText
				arg.splits = arg.splits || expandsToList(inner)
			}
		default:
			arg.text += unknownText
			arg.splits = true
		}
	}
	return arg
}

// expandsToList finds "$@" and the arrays of bash.
func expandsToList(part syntax.WordPart) (found bool) {
	syntax.Walk(part, func(node syntax.Node) bool {
		if p, ok := node.(*syntax.ParamExp); ok && (p.Index != nil || p.Param != nil && p.Param.Value == "@") {
			found = true
		}
		_, isCommand := node.(*syntax.CmdSubst)
		return !isCommand
	})
	return found
}

func unescape(text string, quoted bool) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\\n", text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}
