package purity

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	confDir     = global + "/conf"
	typesDir    = confDir + "/type"
	typeDir     = typesDir + "/" + own + "type"
	library     = confDir + "/" + own + "library"
	factsDir    = global + "/explorer"
	objectDir   = global + "/" + own + "object"
	messagesIn  = global + "/" + own + "in"
	messagesOut = global + "/" + own + "out"

	// engineFiles in $__object depend on other objects, or on how far the run is.
	engineFiles = "children autorequire require parents typeorder state source meta code-local code-remote stdout stderr"
)

// placeNames has the longer of two paths first.
var placeNames = [...][2]string{
	{"__type", typeDir}, {"__cdist_type_base_path", typesDir}, {"__cdist_library", library},
	{"__files", confDir + "/files"}, {"__manifest", confDir + "/manifest"}, {"__explorer", factsDir},
	{"__object", objectDir}, {"__messages_in", messagesIn}, {"__messages_out", messagesOut}, {"__global", global},
}

// place gives the path in one of the engine's variables, or "".
func (p *prover) place(variable string) string {
	for _, entry := range placeNames {
		if entry[0] == variable && (p.places.Type != "" || !among(variable, "__type __object")) {
			return entry[1]
		}
	}
	return ""
}

// show spells a text for a type's author.
func show(text string) string {
	if text == "" || strings.HasPrefix(text, unknown) {
		return "something that only the run knows"
	}
	for _, entry := range placeNames {
		text = strings.ReplaceAll(text, entry[1], "$"+entry[0])
	}
	return strings.NewReplacer(unknown, "*", "\n", `\n`).Replace(unmarked(text))
}

// below gives the rest of a path that is dir or stays in it. Any ".." counts as
// leaving, because the directories are full of symbolic links.
func below(dir, path string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path+"/", dir+"/")
	return strings.TrimSuffix(rest, "/"), ok && !strings.Contains("/"+strings.ReplaceAll(rest, unknown, ""), "/../")
}

// ofSibling turns $__type/../__other into a path without "..".
func ofSibling(path string) string { return strings.Replace(path, typeDir+"/../__", typesDir+"/__", 1) }

func inObject(path string) bool {
	rest, ok := below(objectDir, path)
	name, _, _ := strings.Cut(rest, "/")
	if start, _, varies := strings.Cut(name, unknown); varies {
		return ok && start != "." && !strings.Contains(" "+engineFiles, " "+start)
	}
	return ok && name != "" && name != "." && !among(name, engineFiles)
}

func (p *prover) read(paths values) {
	for _, path := range paths {
		if _, ok := below(factsDir, path); ok {
			p.ReadsFacts = true
		} else if _, ok := below(confDir, ofSibling(path)); ok {
			p.ReadsSite = true
		} else if !inObject(path) && !among(path, "/dev/null /dev/stdin") {
			p.refuse("reads %s", show(path))
		}
	}
}

// write judges a path that is opened for output.
func (p *prover) write(paths values) {
	for _, path := range paths {
		if path == messagesOut {
			p.WritesMessages = true
		} else if !among(path, "/dev/null /dev/stdout /dev/stderr") {
			p.change(values{path})
		}
	}
}

// change judges a path that is made, removed or altered in any way.
func (p *prover) change(paths values) {
	for _, path := range paths {
		if p.WritesObject = true; !inObject(path) {
			p.refuse("writes to %s", show(path))
		}
	}
}

func (p *prover) redirect(r *syntax.Redirect) {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		if r.Hdoc != nil {
			p.expand(r.Hdoc.Parts, true)
		}
	case syntax.RdrIn:
		p.read(p.arguments([]*syntax.Word{r.Word})[0].values)
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob:
		p.write(p.arguments([]*syntax.Word{r.Word})[0].values)
	case syntax.DplIn, syntax.DplOut:
		if from := p.text(r.Word).literal(); len(from) != 1 || !only(from, p.opened) {
			p.refuse("uses a descriptor that it has not opened")
		}
	default:
		p.refuse("redirects with %s", r.Op)
	}
	if r.N != nil && len(r.N.Value) == 1 && !only(r.N.Value, p.opened) {
		p.opened += r.N.Value
	}
}

// follow hands over each file that a path may lead to. All must be certain.
func (p *prover) follow(arg argument, visit func(file, content string)) {
	for _, path := range arg.values {
		files := p.resolve(path)
		if len(files) == 0 || arg.spreads || strings.Contains(path, unknown) {
			p.refuse("takes code from %s", show(path))
			return
		}
		for _, file := range files {
			file, _ = filepath.EvalSymlinks(file) // One file has one name, so that its functions are defined once.
			content, ok := readRegular(file)
			if !ok {
				p.refuse("takes code from %s, which cannot be read", show(path))
				return
			}
			visit(file, content)
		}
	}
}

func (p *prover) resolve(path string) (files []string) {
	if path == library {
		return []string{p.places.Library}
	}
	rest, ok := below(confDir, ofSibling(path))
	// A sibling is the type beside this one if $__type is a link, and else the
	// one that wins among the conf dirs, so both count.
	if inType, found := strings.CutPrefix(path, typeDir+"/"); ok && found {
		files = append(files, p.places.Type+"/"+inType)
	}
	if ok && p.places.Conf != nil && !strings.ContainsAny(rest, marks) {
		if file, found := p.places.Conf(rest); found {
			files = append(files, file)
		}
	}
	return files
}
