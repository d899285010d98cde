package provider

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/record"
)

// action is named after the script that performs it.
type action string

const (
	create  action = "create"
	destroy action = "destroy"
	flush   action = "flush"
)

// change is what one object needs.
type change struct {
	object *plan.Object
	action action
	found  []record.Record
	// selection holds the values that tell its record from others of that name.
	selection []string
	// members are those to add or remove, for a type that has the rule.
	members     []string
	differences []record.Difference
}

func (c change) dir() cconfig.Dir { return cconfig.Dir(c.object.Dir) }

func (c change) changed() string {
	var names []string
	for _, difference := range c.differences {
		names = append(names, difference.Property)
	}
	return strings.Join(names, "\n")
}

// key is equal for objects that claim one record and need the same done to it.
func (c change) key() string {
	words := slices.Concat([]string{c.object.Identity, string(c.action)}, c.selection, c.members)
	for _, difference := range c.differences {
		words = append(append(words, difference.Property), difference.New...)
	}
	return strings.Join(words, "\x00")
}

// store writes what the provider's scripts may read. Only the type's attributes
// become file names, never what the target has printed.
func (c change) store(provider *state) error {
	files := map[string]string{
		"change/action": string(c.action), "change/identity": c.object.Identity, "change/properties": c.changed(),
		"explorer/provider": provider.Name,
	}
	if len(c.members) > 0 {
		files["change/members"] = strings.Join(c.members, "\n")
	}
	var ids []string
	for _, found := range c.found {
		if !slices.Contains(ids, found.ID) {
			ids = append(ids, found.ID)
		}
	}
	files["change/found"] = strings.Join(ids, "\n")
	files["change/flaw"] = ""
	if len(c.found) > 0 {
		files["change/flaw"] = field(c.object.Type, c.found[0], flawField)
	}
	for _, attribute := range c.object.Type.Attributes {
		// Only the directory of an object that is given a secret is wiped after the run.
		secret := attribute.Sensitive && !c.object.Parameters.Has(attribute.Name)
		if len(c.found) > 0 && c.found[0].Properties.Has(attribute.Name) && attribute.Name != "provider" && !secret {
			files["explorer/"+attribute.Name] = strings.Join(c.found[0].Properties[attribute.Name], "\n")
		}
	}
	if err := c.object.Files.Flush(); err != nil {
		return err
	}
	for name, text := range files {
		if err := c.dir().Write(name, cconfig.EndLine([]byte(text))); err != nil {
			return err
		}
	}
	return nil
}

func (c change) messages() ([]string, error) {
	content, err := os.ReadFile(c.dir().Path("change/messages"))
	if errors.Is(err, fs.ErrNotExist) || len(content) == 0 {
		return nil, nil
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n"), err
}

func (d *driver) apply(provider *state, c change, queue plan.Queue, outcome *plan.Outcome) error {
	// Another object that claims the record wants the same, and has seen to it.
	if earlier := provider.handled[c.key()]; earlier != nil {
		queue.Add(&plan.Fixed{Harmless: true}, earlier)
		return nil
	}
	if err := c.store(provider); err != nil {
		return err
	}
	var step plan.Step
	if provider.Batch != "" {
		step = d.joinBatch(provider, c, queue)
	} else {
		code, err := d.runScript(provider, c)
		if err == nil {
			outcome.Messages, err = c.messages()
		}
		if err != nil || len(bytes.TrimSpace(code)) == 0 {
			return err
		}
		step = plan.Foreign(string(code))
		queue.Add(step)
	}
	provider.handled[c.key()] = step
	outcome.Actions = []string{map[action]string{create: "create", destroy: "remove", flush: "update"}[c.action]}
	if len(c.members) > 0 {
		outcome.Actions = []string{"update"}
	}
	outcome.Differences = c.differences
	for i, difference := range c.differences {
		if !c.object.Type.Attribute(difference.Property).Multiple {
			outcome.Differences[i].Old = difference.Old[:min(len(difference.Old), 1)]
		}
	}
	return nil
}

func (d *driver) runScript(provider *state, c change) ([]byte, error) {
	path := map[action]string{create: provider.Create, destroy: provider.Destroy, flush: provider.Flush}[c.action]
	if path == "" {
		return nil, fmt.Errorf("the provider %s cannot do what the object needs: %s/%s is missing", provider.Name, provider.Dir, c.action)
	}
	if err := c.dir().Write("change/messages", nil); err != nil {
		return nil, err
	}
	return d.host.Run(plan.Script{Path: path, Type: c.object.Type, Object: c.object, Env: []string{
		"__identity=" + c.object.Identity, "__changed=" + c.changed(), "__provider=" + provider.Dir,
		"__messages_out=" + c.dir().Path("change/messages"),
	}})
}
