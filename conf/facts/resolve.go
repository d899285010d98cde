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

// verdict picks one custom fact's value from the target's report.
type verdict struct {
	*gathering
	fact     string
	outcomes map[string]outcome
	silent   []string
}

func (g *gathering) readCustom(candidates []customFact, report []byte) {
	outcomes := map[string]outcome{}
	for _, o := range parseReport(report, g.marker) {
		outcomes[o.id] = o
	}
	for _, fact := range candidates {
		v := verdict{gathering: g, fact: fact.name, outcomes: outcomes}
		v.pick(fact.resolutions)
	}
}

func (v *verdict) pick(resolutions []resolution) {
	for i, r := range resolutions {
		found, source := v.evaluate(r)
		if found.Kind() == value.Null {
			continue
		}
		v.found.overrides = append(v.found.overrides, setting{v.fact, found, source})
		for _, lighter := range resolutions[i+1:] {
			for _, p := range lighter.programs() {
				v.lose(v.fact, p, fmt.Sprintf("not tried: it has weight %d, and %s of weight %d came first", lighter.weight, source, r.weight))
			}
		}
		return
	}
	if v.silent != nil {
		v.Warn("custom fact " + v.fact + " has no value: nothing was printed by " + strings.Join(v.silent, ", "))
	}
}

// evaluate returns a resolution's value, or null, and the files that gave it.
func (v *verdict) evaluate(r resolution) (value.Value, string) {
	var merged value.Value
	var sources []string
	for _, chunk := range r.chunks {
		output := v.output(chunk)
		if output == "" || r.program != nil {
			continue
		}
		part := parseChunk(output)
		if merged.Kind() != value.Null && merged.Kind() != part.Kind() {
			v.reject(chunk, "cannot be merged: the chunks of a fact must be all maps or all lists, unless it has an aggregate")
			continue
		}
		if part.Kind() == value.Sequence {
			merged = value.List(slices.Concat(merged.Items(), part.Items())...)
		} else {
			merged = value.DeepMerge(merged, part)
		}
		sources = append(sources, chunk.path)
	}
	if r.program == nil {
		return merged, strings.Join(sources, ", ")
	}
	return parseOutput(v.output(r.program)), r.program.path
}

// output returns what a program printed, or notes why there is nothing.
func (v *verdict) output(p *program) string {
	o, ran := v.outcomes[p.id]
	output := strings.TrimSpace(o.stdout)
	switch failure := o.failure(p.timeout); {
	case !ran:
		v.lose(v.fact, p, "not run: its chunks gave nothing, or their aggregate does not suit this host")
	case o.status == "unsuitable":
		v.lose(v.fact, p, fmt.Sprintf("confined to %v, which this host does not meet", p.confines))
	case failure != "":
		v.reject(p, failure)
	case output == "":
		v.lose(v.fact, p, "printed nothing")
		v.silent = append(v.silent, p.path)
	default:
		return output
	}
	return ""
}

func (v *verdict) reject(p *program, reason string) {
	v.lose(v.fact, p, reason)
	v.Warn("custom fact " + v.fact + ": " + p.path + " " + reason)
}

// parseOutput reads a JSON object or array as such, and anything else as text.
func parseOutput(output string) value.Value {
	if output == "" {
		return value.Value{}
	}
	if output[0] == '{' || output[0] == '[' {
		if structured, err := value.ParseJSON("", []byte(output)); err == nil {
			return structured
		}
	}
	return value.String(output)
}

// parseChunk makes a map or a list of any output, so that it can be merged.
func parseChunk(output string) value.Value {
	if structured := parseOutput(output); structured.Kind() != value.Scalar {
		return structured
	}
	allAssignments := true
	if assignments := parseAssignments(output, func(int) { allAssignments = false }); allAssignments {
		return assignments
	}
	return value.Strings(strings.Split(output, "\n")...)
}
