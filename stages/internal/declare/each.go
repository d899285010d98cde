package declare

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/value"
	"cdist/types"
)

// eachCall serves `cdist each KEY TYPE [ARG...]`: a type call for each entry of the
// key's data. After an error, d is the declaration of the entry that caused it.
func (r *run) eachCall(d *cconfig.Declaration, call localrun.Call) error {
	if len(call.Args) < 3 || strings.HasPrefix(call.Args[1], "-") || strings.HasPrefix(call.Args[2], "-") {
		return &types.UsageError{Type: "cdist each", Message: "name a key and a type: cdist each KEY TYPE [--PARAMETER VALUE]..."}
	}
	key, shared := call.Args[1], call.Args[3:]
	kind, err := r.host.Library.Load("__" + strings.TrimPrefix(call.Args[2], "__"))
	if err != nil {
		return err
	}
	found, err := r.host.Data.Require(call.Context, r.view, key)
	if err != nil {
		return err
	}
	entries, err := entriesOf(found)
	if err != nil {
		return found.Position().Errorf("%s %v", key, err)
	}
	blank := *d
	var stdin *cconfig.Content
	for _, entry := range entries {
		declaration := blank
		parsed, err := parseEntry(&declaration, kind, entry, shared)
		// All entries get the same stdin, which is read only if one asks for it.
		if err == nil && stdin == nil && parsed.Given.ReadStdin() {
			stdin, err = r.readStdin(call, kind, parsed.Given)
		}
		if err == nil {
			if declaration.Stdin = cconfig.NewContent(nil); parsed.Given.ReadStdin() {
				declaration.Stdin = stdin
			}
			err = r.declare(&declaration, call, kind, parsed)
		}
		if err != nil {
			*d = declaration
			return fmt.Errorf("%w (for the entry %q of %s, at %s)", err, entry.Key, key, entry.Value.Position())
		}
	}
	return nil
}

// entriesOf takes the items of a list as ids without parameters.
func entriesOf(data value.Value) (entries []value.Pair, err error) {
	switch _, flat := data.Texts(); {
	case data.Kind() == value.Mapping, data.Kind() == value.Null:
		return data.Pairs(), nil
	case data.Kind() != value.Sequence || !flat:
		return nil, errors.New("must be a map from ids to parameters, or a list of ids")
	}
	for _, item := range data.Items() {
		entries = append(entries, value.Pair{Key: item.Text(), Value: value.Value{}.At(item.Position())})
	}
	return entries, nil
}

// parseEntry lays an entry's parameters over the shared arguments, and adds its
// requirements to d.
func parseEntry(d *cconfig.Declaration, kind *types.Type, entry value.Pair, shared []string) (types.Call, error) {
	if entry.Value.Kind() != value.Mapping && entry.Value.Kind() != value.Null {
		return types.Call{}, fmt.Errorf("an entry must be a map of parameters, or empty, but is %s", entry.Value.Kind())
	}
	args, own := slices.Clone(shared), map[string]cconfig.Parameters{}
	for _, pair := range entry.Value.Pairs() {
		texts, flat := pair.Value.Texts()
		var err error
		switch attribute := kind.Attribute(pair.Key); {
		case pair.Value.Kind() == value.Null:
		case attribute != nil:
			own[pair.Key], err = parameterFromData(attribute, pair.Value)
		case !flat:
			err = fmt.Errorf("--%s cannot take %s", pair.Key, pair.Value.Kind())
		case pair.Key == "require":
			err = addRequirements(d, strings.Join(texts, " "))
		default:
			args, err = appendMeta(args, kind, pair)
		}
		if err != nil {
			return types.Call{}, err
		}
	}
	parsed, err := kind.ParseCall(append(args, "--", entry.Key))
	if err != nil {
		return parsed, err
	}
	for name, given := range own {
		delete(parsed.Given, name)
		maps.Copy(parsed.Given, given)
	}
	return parsed, nil
}

// appendMeta adds the arguments for a metaparameter from data.
func appendMeta(args []string, kind *types.Type, pair value.Pair) ([]string, error) {
	option, err := kind.MetaOption(pair.Key)
	if on, isBoolean := pair.Value.Boolean(); isBoolean && (pair.Key == "sensitive" || pair.Key == "export") {
		if on {
			args = append(args, option)
		}
		return args, err
	}
	texts, _ := pair.Value.Texts()
	for _, text := range texts {
		args = append(args, option+"="+text)
	}
	return args, err
}
