package facts

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/shell"
	"cdist/internal/value"
	"cdist/remote"
)

var (
	//go:embed fact.sh
	factCommand string
	//go:embed dig.awk
	digProgram string
)

// externalWeight is the weight of an external fact, as in Facter.
const externalWeight = 10000

// queueCustom sends the resolutions that may suit this host, and returns them.
// The target picks among them, since one custom fact may depend on another.
// The reply is nil if there is nothing to run.
func (g *gathering) queueCustom(batch *remote.Batch) ([]customFact, *remote.Reply) {
	if g.catalog.custom == nil {
		return nil, nil
	}
	known := g.found.assemble()
	var candidates []customFact
	var programs []*program
	for _, fact := range g.catalog.custom {
		if narrowed := g.narrow(fact, known); narrowed.resolutions != nil {
			candidates = append(candidates, narrowed)
			for _, r := range narrowed.resolutions {
				programs = append(programs, r.programs()...)
			}
		}
	}
	if candidates == nil {
		return nil, nil
	}
	if slices.ContainsFunc(programs, func(p *program) bool { return strings.Contains(string(p.content), "__explorer") }) {
		g.catalog.sendExplorers(batch, g.found.derived, g.sent)
	}
	sendPrograms(batch, programs)
	batch.Put(factDir+"/bin/fact", []byte(g.factScript(candidates, known)))
	batch.Setup("chmod 700 " + factDir + "/program/* " + factDir + "/bin/fact")
	code := g.prelude() + "export cdist_work cdist_marker cdist_resolving= PATH=" + factDir + `/bin:"$PATH"` +
		"\n" + g.Shell + " " + factDir + "/bin/fact --resolve-all"
	return candidates, batch.Run(remote.Command{Label: "custom facts", Code: code})
}

// narrow drops the resolutions that the facts known so far rule out.
func (g *gathering) narrow(fact *customFact, known *Facts) customFact {
	external := ""
	for _, s := range g.found.overrides {
		if s.name == fact.name {
			external = s.source
		}
	}
	narrowed := customFact{name: fact.name}
	for _, r := range fact.resolutions {
		unsuitable := func(p *program) bool {
			objection := g.objection(p, known)
			if external != "" && r.weight <= externalWeight {
				objection = "the external fact in " + external + " outweighs it"
			}
			if objection != "" {
				g.lose(fact.name, p, objection)
			}
			return objection != ""
		}
		chunked := r.chunks != nil
		if r.program != nil && unsuitable(r.program) {
			continue
		}
		if r.chunks = slices.DeleteFunc(slices.Clone(r.chunks), unsuitable); !chunked || len(r.chunks) > 0 {
			narrowed.resolutions = append(narrowed.resolutions, r)
		}
	}
	return narrowed
}

func (g *gathering) lose(fact string, p *program, reason string) {
	g.found.losers = append(g.found.losers, Origin{fact, p.path, reason})
}

func (g *gathering) objection(p *program, known *Facts) string {
	for _, c := range p.confines {
		if objection := c.objection(known); objection != "" && !g.pending(c) {
			return objection
		}
	}
	return ""
}

// pending reports whether a confine's fact is found only in the second trip.
func (g *gathering) pending(c confine) bool {
	name := factName(c.fact)
	return slices.ContainsFunc(g.catalog.custom, func(f *customFact) bool { return f.name == name }) ||
		slices.ContainsFunc(g.catalog.explorers, func(e explorer) bool { return e.late && strings.EqualFold(e.name, name) })
}

// factScript returns the `fact` command; fact.sh describes its parts.
func (g *gathering) factScript(candidates []customFact, known *Facts) string {
	var script strings.Builder
	interpreter := g.Shell
	if !strings.HasPrefix(interpreter, "/") {
		interpreter = "/bin/sh"
	}
	script.WriteString("#!" + interpreter + "\ncdist_known() {\ncase $1 in\n")
	for i, e := range g.catalog.explorers {
		if e.late {
			fmt.Fprintf(&script, "(%s) cat %s ;;\n", shell.Quote(e.name), lateOutput(i))
		}
	}
	for _, fact := range known.tree.Pairs() {
		writeKnown(&script, fact.Key, fact.Value, 0)
	}
	script.WriteString("*) return 1 ;;\nesac\n}\ncdist_resolver() {\ncase $1 in\n")
	names := " "
	for _, fact := range candidates {
		names += fact.name + " "
		fmt.Fprintf(&script, "(%s)\n", fact.name)
		for _, r := range fact.resolutions {
			script.WriteString(g.resolutionCode(r) + " && return\n")
		}
		script.WriteString("outputs=\n;;\n")
	}
	fmt.Fprintf(&script, "esac\n}\ncdist_custom=%s\ncdist_dig=%s\n", shell.Quote(names), shell.Quote(digProgram))
	return script.String() + runFunctions + factCommand
}

// writeKnown writes a case for a fact and for each part of it. Every level
// repeats those below, so the depth is limited to keep the size in proportion.
func writeKnown(script *strings.Builder, name string, fact value.Value, depth int) {
	const deepest = 12
	fmt.Fprintf(script, "(%s) printf %%s %s ;;\n", quoteData(name), quoteData(fact.Print()))
	if depth == deepest {
		return
	}
	for _, pair := range fact.Pairs() {
		if strings.Contains(pair.Key, ".") {
			pair.Key = `"` + pair.Key + `"`
		}
		writeKnown(script, name+"."+pair.Key, pair.Value, depth+1)
	}
	for index, item := range fact.Items() {
		writeKnown(script, name+"."+strconv.Itoa(index), item, depth+1)
	}
}

// resolutionCode returns a command that succeeds if the resolution gives a value.
func (g *gathering) resolutionCode(r resolution) string {
	admitted := func(p *program) (code string) {
		for _, c := range p.confines {
			if g.pending(c) {
				code += "admits " + shell.Join(p.id, c.fact)
				for _, wanted := range c.values {
					code += " " + shell.Quote(strings.ToLower(wanted))
				}
				code += " && "
			}
		}
		return code
	}
	if r.chunks == nil {
		return "outputs=\n" + admitted(r.program) + "attempt " + r.program.invocation(g.Shell)
	}
	chunks := "{\n"
	for _, chunk := range r.chunks {
		chunks += admitted(chunk) + "attempt " + chunk.invocation(g.Shell) + "\n"
	}
	chunks += "[ -n \"$outputs\" ]\n}"
	if r.program == nil {
		return "outputs=\n" + chunks
	}
	return "outputs=\n" + admitted(r.program) + chunks + " && aggregate " + r.program.invocation(g.Shell)
}
