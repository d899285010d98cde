package facts

import (
	"fmt"
	"slices"
	"strings"

	"cdist/internal/value"
)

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
