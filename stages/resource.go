package stages

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/types"
)

// noID stands in for the id while the arguments of a listing are parsed.
const noID = "\x01all"

// Resources prints a type's records on a host as a manifest that changes
// nothing. If args set a record, it prints nothing and returns the manifest that
// does so.
func Resources(ctx context.Context, options Options, host Host, reporter report.Reporter, typeName string, args []string, stdout io.Writer) (manifest string, err error) {
	options.DryRun = true
	err = visit(ctx, options, host, reporter, true, func(r *run) error {
		kind, err := r.library.Load("__" + strings.TrimPrefix(typeName, "__"))
		if err != nil {
			return err
		}
		call, err := kind.ParseCall(args)
		if err != nil {
			var retryErr error
			if call, retryErr = kind.ParseCall(append([]string{noID}, args...)); retryErr != nil {
				return err
			}
		}
		if setsRecord(kind, call.Given) {
			if call.ID == noID {
				return fmt.Errorf("these parameters set a record, so give its id after %s; to list records, leave them out", kind.Name)
			}
			manifest = shell.Join(append([]string{kind.Name}, args...)...) + "\n"
			return nil
		}
		text, err := r.listResources(kind, call)
		if err == nil {
			_, err = io.WriteString(stdout, text)
		}
		return err
	})
	return manifest, err
}

// setsRecord tells parameters that want something from those that say where to look.
func setsRecord(kind *types.Type, given cconfig.Parameters) bool {
	steering := []string{"file", "provider", "delimiter", "section", "key", "name", "user", "match", "family"}
	return slices.ContainsFunc(given.Names(), func(name string) bool {
		attribute := kind.Attribute(name)
		return attribute.Property || !attribute.Namevar && !slices.Contains(steering, name)
	})
}

func (r *run) listResources(kind *types.Type, call types.Call) (string, error) {
	driver := r.driverOf(kind)
	if driver == nil {
		return "", &report.Failure{
			Message: kind.Name + " has neither a mapper nor providers, so its records cannot be listed",
			Hint:    "to declare one object, give its id and parameters",
		}
	}
	filter, err := kind.Normalize(call.Given, r.evaluator(&plan.Object{Type: kind}))
	if err != nil {
		return "", err
	}
	if filter = withDefaults(kind, filter); call.ID != noID {
		filter["id"] = []string{"/" + call.ID}
		if kind.HasRecords() {
			filter["id"] = []string{kind.Identity(call.ID, filter)}
		}
	}
	listings, err := driver.List(kind, filter)
	for asked := true; asked && errors.Is(err, plan.ErrUnexplored); {
		if asked, err = r.ask(nil); err == nil {
			listings, err = driver.List(kind, filter)
		}
	}
	if err != nil {
		return "", err
	}
	var text strings.Builder
	used := map[string]bool{}
	for _, listing := range listings {
		if listing.Named || isInPart(kind, call.Given, listing) && (call.ID == noID || matchesCall(kind, call, listing)) {
			text.WriteString(manifestLine(kind, listing, used))
		}
	}
	if text.Len() == 0 && call.ID != noID {
		call.Given["state"] = []string{"absent"}
		return manifestLine(kind, plan.Listing{ID: call.ID, Parameters: call.Given}, used), nil
	}
	return text.String(), nil
}

// isInPart reports whether a record is in the part of its file that the call names.
func isInPart(kind *types.Type, given cconfig.Parameters, listing plan.Listing) bool {
	parameters := withDefaults(kind, listing.Parameters)
	return !slices.ContainsFunc([]string{"section", "match", "family"}, func(name string) bool {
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
