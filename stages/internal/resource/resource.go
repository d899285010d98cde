// Package resource lists a type's records on a host, for `cdist resource`.
package resource

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/stages/internal/host"
	"cdist/types"
)

// noID stands in for the id while the arguments of a listing are parsed.
const noID = "\x01all"

// Show prints the records as a manifest that changes nothing. If args set a record,
// it prints nothing and returns the manifest that does so.
func Show(h *host.Host, typeName string, args []string, stdout io.Writer) (manifest string, err error) {
	kind, call, manifest, err := parse(h.Library, typeName, args)
	if err != nil || manifest != "" {
		return manifest, err
	}
	listings, err := list(h, kind, call)
	if err == nil {
		_, err = io.WriteString(stdout, format(kind, call, listings))
	}
	return "", err
}

// Manifest returns the manifest that sets a record, or nothing if args ask for a listing.
func Manifest(library *types.Library, typeName string, args []string) (string, error) {
	_, _, manifest, err := parse(library, typeName, args)
	return manifest, err
}

func parse(library *types.Library, typeName string, args []string) (kind *types.Type, call types.Call, manifest string, err error) {
	if kind, err = library.Load("__" + strings.TrimPrefix(typeName, "__")); err != nil {
		return nil, call, "", err
	}
	if call, err = kind.ParseCall(args); err != nil {
		var retryErr error
		if call, retryErr = kind.ParseCall(append([]string{noID}, args...)); retryErr != nil {
			return nil, call, "", err
		}
	}
	switch {
	case !setsRecord(kind, call.Given):
		return kind, call, "", nil
	case call.ID == noID:
		return nil, call, "", fmt.Errorf("these parameters set a record, so give its id after %s; to list records, leave them out", kind.Name)
	}
	return kind, call, shell.Join(append([]string{kind.Name}, args...)...) + "\n", nil
}

// setsRecord tells parameters that want something from those that say where to look.
func setsRecord(kind *types.Type, given cconfig.Parameters) bool {
	return slices.ContainsFunc(given.Names(), func(name string) bool {
		attribute := kind.Attribute(name)
		return attribute.Property || !attribute.Namevar && !slices.Contains(kind.Roles().Selectors, name)
	})
}

func list(h *host.Host, kind *types.Type, call types.Call) ([]plan.Listing, error) {
	driver := h.Drivers.Of(kind)
	if driver == nil {
		return nil, &report.Failure{
			Message: kind.Name + " has neither a mapper nor providers, so its records cannot be listed",
			Hint:    "to declare one object, give its id and parameters",
		}
	}
	filter, err := kind.Normalize(call.Given, h.Data.Evaluator(h.Ctx, &plan.Object{Type: kind}))
	if err != nil {
		return nil, err
	}
	if filter = plan.Filter(kind, filter); call.ID != noID && kind.HasRecords() {
		plan.Narrow(filter, kind.Identity(call.ID, filter))
	} else if call.ID != noID {
		plan.Narrow(filter, "/"+call.ID)
	}
	for {
		listings, err := driver.List(kind, filter)
		if !errors.Is(err, plan.ErrUnexplored) {
			return listings, err
		}
		request := h.Target.NewRequest()
		answered := driver.Ask(&request.Batch)
		if answered == nil {
			return nil, err
		} else if err := request.Do(h.Ctx); err != nil {
			return nil, host.InStage("explore", err)
		} else if err := answered(); err != nil {
			return nil, host.InStage("explore", err)
		}
	}
}

func format(kind *types.Type, call types.Call, listings []plan.Listing) string {
	var text strings.Builder
	used := map[string]bool{}
	for _, listing := range listings {
		if listing.Named || isInScope(kind, call.Given, listing) && (call.ID == noID || matchesCall(kind, call, listing)) {
			text.WriteString(manifestLine(kind, listing, used))
		}
	}
	if text.Len() == 0 && call.ID != noID {
		plan.MakeAbsent(call.Given)
		return manifestLine(kind, plan.Listing{ID: call.ID, Parameters: call.Given}, used)
	}
	return text.String()
}

// isInScope reports whether a record is in the part of its file that the call names.
func isInScope(kind *types.Type, given cconfig.Parameters, listing plan.Listing) bool {
	parameters := plan.Filter(kind, listing.Parameters)
	return !slices.ContainsFunc(kind.Roles().Scopes, func(name string) bool {
		return given.Has(name) && !strings.EqualFold(given.Get(name), parameters.Get(name))
	})
}

func matchesCall(kind *types.Type, call types.Call, listing plan.Listing) bool {
	bare := func(id string) string { return strings.Trim(id, "/") }
	return bare(listing.ID) == call.ID || bare(kind.Identity(listing.ID, listing.Parameters)) == bare(kind.Identity(call.ID, call.Given))
}

// manifestLine leaves out sensitive values and those that equal their default.
// A record that no call can name stands as a comment.
func manifestLine(kind *types.Type, listing plan.Listing, used map[string]bool) string {
	var words []string
	for _, name := range listing.Parameters.Names() {
		attribute, values := kind.Attribute(name), listing.Parameters[name]
		if attribute == nil || attribute.Sensitive || attribute.Default != nil && slices.Equal(values, attribute.Default) {
			continue
		}
		if attribute.Kind == types.KindFlag {
			words = append(words, "--"+name)
			continue
		}
		for _, value := range values {
			if strings.HasPrefix(value, "-") {
				words = append(words, "--"+name+"="+shell.Quote(value))
			} else {
				words = append(words, "--"+name, shell.Quote(value))
			}
		}
	}
	if strings.HasPrefix(listing.ID, "-") {
		words = append(words, "--", shell.Quote(listing.ID))
	} else if !kind.Singleton {
		words = slices.Insert(words, 0, shell.Quote(listing.ID))
	}
	line := strings.Join(slices.Insert(words, 0, kind.Name), " ")
	id, err := cconfig.CleanID(listing.ID)
	switch {
	case err != nil || strings.ContainsRune(line, 0):
		return fmt.Sprintf("# cannot be declared: %q\n", line)
	case used[id]:
		return fmt.Sprintf("# shares its id with an earlier record: %q\n", line)
	}
	used[id] = true
	return line + "\n"
}
