package provider

import (
	"bytes"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/types"
)

// largestBatch keeps the arguments of a batch script within every system's limit.
const largestBatch = 1000

// batchStep has one script print the code for many objects.
type batchStep struct {
	driver   *driver
	provider *state
	changes  []change
}

// takes keeps removals and installations apart, since a script would reorder them.
func (s *batchStep) takes(provider *state, c change) bool {
	return s.provider == provider && len(s.changes) < largestBatch && (s.changes[0].action == destroy) == (c.action == destroy)
}

func (d *driver) joinBatch(provider *state, c change, queue plan.Queue) *batchStep {
	if d.batch != nil && d.batch.takes(provider, c) && queue.CanJoin(d.batch) {
		d.batch.changes = append(d.batch.changes, c)
		queue.Join(d.batch)
	} else {
		d.batch = &batchStep{driver: d, provider: provider, changes: []change{c}}
		queue.Add(d.batch)
	}
	return d.batch
}

func (*batchStep) Predicted() bool { return false }

func (*batchStep) Batched() {}

// declared describes all objects that the provider may serve, whether their turn is
// over or still to come, since a change to one record may reach the others.
func (s *batchStep) declared() []record.Record {
	turns := map[*plan.Object]string{}
	for object := range s.driver.declared {
		if slices.ContainsFunc(object.Type.Providers, func(p *types.Provider) bool { return p.Dir == s.provider.Dir }) {
			turns[object] = "other"
		}
	}
	for _, c := range s.changes {
		if turns[c.object] = "now"; s.driver.isPurged(c.object) {
			turns[c.object] = "purge"
		}
	}
	var records []record.Record
	for object, turn := range turns {
		properties := cconfig.Parameters{}
		for name, values := range object.Parameters {
			if attribute := object.Type.Attribute(name); name == "state" || attribute != nil && !attribute.Sensitive && !object.Sensitive {
				properties[name] = values
			}
		}
		properties["__object"], properties["__turn"] = []string{object.Name.String()}, []string{turn}
		records = append(records, record.Record{ID: object.Identity, Properties: properties})
	}
	slices.SortFunc(records, func(a, b record.Record) int {
		return strings.Compare(a.Properties.Get("__object"), b.Properties.Get("__object"))
	})
	return records
}

func (s *batchStep) Render() (plan.Code, error) {
	first := s.changes[0]
	if err := first.dir().Write("change/declared", record.Format(s.declared())); err != nil {
		return plan.Code{}, err
	}
	script := plan.Script{Path: s.provider.Batch, Type: first.object.Type, Env: []string{
		"__provider=" + s.provider.Dir, "__declared=" + first.dir().Path("change/declared"),
	}}
	for _, c := range s.changes {
		script.Args = append(script.Args, c.object.Dir)
	}
	printed, err := s.driver.host.Run(script)
	if err != nil || len(bytes.TrimSpace(printed)) == 0 {
		return plan.Code{}, err
	}
	code := plan.Code{Shell: string(printed), Foreign: true}
	for _, c := range s.changes {
		lines, err := c.messages()
		if err != nil {
			return plan.Code{}, err
		}
		for _, line := range lines {
			code.Messages = append(code.Messages, c.object.Name.String()+":"+line)
			if alias := s.provider.Alias; alias != "" && alias != c.object.Name.Type {
				code.Messages = append(code.Messages, alias+"/"+c.object.Name.ID+":"+line)
			}
		}
	}
	return code, nil
}
