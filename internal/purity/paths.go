package purity

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These list the engine's variables that hold paths, and what may be read below them.
const (
	placeNames = "__global __explorer __files __manifest __cdist_type_base_path __cdist_library __messages_in __messages_out"
	factPlaces = "__explorer __global/explorer"
	sitePlaces = "__type __files __manifest __cdist_type_base_path __cdist_library __cdist_library.remote __global/conf"

	// engineFiles in $__object depend on other objects, or on how far the run is.
	engineFiles = "children autorequire require parents typeorder state source meta code-local code-remote stdout stderr"
)

// inConf spells a path as Places.Conf wants it, with "conf/" in front.
var inConf = strings.NewReplacer(place+"__global/", "", place+"__files", "conf/files", place+"__manifest", "conf/manifest").Replace

// below reports whether a path is one of some places or stays in it. Any ".."
// counts as leaving, because the directories are full of symbolic links, but for
// the one that leads to a type beside this one.
func below(places, path string) bool {
	if rest, found := strings.CutPrefix(path, place+"__type/../__"); found {
		path = place + "__type/__" + rest
	}
	return !strings.Contains(strings.ReplaceAll(path, unknown, ""), "..") &&
		slices.ContainsFunc(strings.Fields(places), func(dir string) bool { return strings.HasPrefix(path+"/", place+dir+"/") })
}

// inObject refuses a name whose known start is also that of one of engineFiles.
func inObject(path string) bool {
	_, rest, _ := strings.Cut(strings.ReplaceAll(path, unknown, "/"), "/")
	start, _, _ := strings.Cut(rest, "/")
	return below("__object", path) && !strings.Contains(" . "+engineFiles, " "+start)
}

// besideFindings takes out the paths that are known to lead elsewhere.
var besideFindings = strings.NewReplacer(place+"__object/parameter/", "", place+"__object/files", "", place+"__object/stdin", "",
	place+"__global/explorer/", "", place+"__global/conf/", "").Replace

// mayNameFindings reports whether a text holds a path that may lead to $__object/explorer.
func mayNameFindings(text string) bool {
	if !strings.Contains(text, "..") {
		text = besideFindings(text)
	}
	return strings.Contains(text, place+"__object") || strings.Contains(text, place+"__global")
}

func (p *prover) read(path string) {
	switch {
	case below(factPlaces, path):
		p.ReadsFacts = true
	case below(sitePlaces, path):
		p.ReadsSite = true
	case !inObject(path) && !among(path, "/dev/null /dev/stdin"):
		p.refuse("reads %s", show(path))
	}
}

func (p *prover) write(path string) {
	if path == place+"__messages_out" {
		p.WritesMessages = true
	} else if inObject(path) {
		p.WritesObject = true
	} else if !among(path, "/dev/null /dev/stdout /dev/stderr") {
		p.refuse("writes to %s", show(path))
	}
}

func (p *prover) redirect(r *syntax.Redirect) {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		p.whole(r.Hdoc, true)
	case syntax.RdrIn:
		p.read(p.argument(r.Word))
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob:
		p.write(p.argument(r.Word))
	case syntax.DplIn, syntax.DplOut:
		if !among(p.text(r.Word), "0 1 2 -") {
			p.refuse("uses a descriptor other than 0, 1 and 2")
		}
	default:
		p.refuse("redirects with %s", r.Op)
	}
}

// source walks the file at a path, which must be certain.
func (p *prover) source(path string) {
	file, ok := "", below(sitePlaces, path) && !strings.Contains(path, unknown)
	if path == place+"__cdist_library" {
		file = p.places.Library
	} else if rest, found := strings.CutPrefix(path, place+"__type/"); found {
		file = p.places.Type + "/" + rest
	} else if rest, found := strings.CutPrefix(inConf(path), "conf/"); ok && found && p.places.Conf != nil {
		file, ok = p.places.Conf(rest)
	}
	if code, readable := readRegular(file); ok && readable {
		p.script(file, code)
	} else {
		p.refuse("takes code from %s", show(path))
	}
}
