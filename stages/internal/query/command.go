package query

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"cdist/conf/hiera"
	"cdist/conf/templates"
	"cdist/internal/value"
)

// Command runs cdist fact, lookup, call or render, as args[0] says, and returns
// the exit status: 1 for a failure or a missing value, 2 for wrong arguments.
func (s *Service) Command(ctx context.Context, scope Scope, args []string, stdout, stderr io.Writer) int {
	var name, usage string
	var run func(context.Context, Scope, []string) ([]byte, error)
	if len(args) > 0 {
		name = args[0]
	}
	switch name {
	case "fact":
		run, usage = factCommand, "NAME [--default VALUE] [--json]"
	case "lookup":
		run, usage = s.lookupCommand, "KEY [--merge first|unique|hash|deep] [--default VALUE] [--keys] [--explain] [--json]\n"+
			"       with --merge deep: [--knock-out-prefix TEXT] [--sort-merged-arrays] [--merge-hash-arrays]"
	case "call":
		run, usage = s.callCommand, "NAME [ARGUMENT...]"
	case "render":
		run, usage = s.renderCommand, "FILE|-"
	default:
		fmt.Fprintf(stderr, "cdist: %q is none of fact, lookup, call and render\n", name)
		return 2
	}
	output, err := run(ctx, scope, args[1:])
	if errors.Is(err, flag.ErrHelp) {
		output, err = fmt.Appendf(nil, "usage: cdist %s %s\n", name, usage), nil
	}
	if _, failed := stdout.Write(output); err == nil {
		err = failed
	}
	if err == nil {
		return 0
	}
	fmt.Fprintf(stderr, "cdist %s: %v\n", name, err)
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(stderr, "usage: cdist %s %s\n", name, usage)
		return 2
	}
	return 1
}

func factCommand(_ context.Context, scope Scope, args []string) ([]byte, error) {
	var out valueFlags
	flags := newFlags()
	out.register(flags)
	name, err := parseOne(flags, args, "NAME")
	if err != nil {
		return nil, err
	}
	if v, ok := scope.fact(name); ok {
		return out.format(v), nil
	}
	if out.fallback != nil {
		return out.format(*out.fallback), nil
	}
	return nil, fmt.Errorf("%s; list them with cdist facts, or give --default", noFact(scope, name))
}

func (s *Service) lookupCommand(ctx context.Context, scope Scope, args []string) ([]byte, error) {
	var out valueFlags
	var q hiera.Query
	flags := newFlags()
	out.register(flags)
	explain, keys := flags.Bool("explain", false, ""), flags.Bool("keys", false, "")
	flags.Func("merge", "", func(name string) (err error) {
		q.Merge.Strategy, err = hiera.ParseStrategy(name)
		return err
	})
	flags.StringVar(&q.Merge.KnockoutPrefix, "knock-out-prefix", "", "")
	flags.BoolVar(&q.Merge.SortMergedArrays, "sort-merged-arrays", false, "")
	flags.BoolVar(&q.Merge.MergeHashArrays, "merge-hash-arrays", false, "")
	key, err := parseOne(flags, args, "KEY")
	if err != nil {
		return nil, err
	}
	if q.Merge.Strategy != hiera.Deep && q.Merge != (hiera.Merge{Strategy: q.Merge.Strategy}) {
		return nil, usageError{errors.New("--knock-out-prefix, --sort-merged-arrays and --merge-hash-arrays need --merge deep")}
	}
	var account bytes.Buffer
	if *explain {
		q.Explain = &account
	}
	result, err := s.lookup(ctx, scope, key, q)
	if err != nil {
		return account.Bytes(), err
	}
	if !result.Found {
		if out.fallback == nil {
			return account.Bytes(), fmt.Errorf("%s; --explain shows the files tried, and --default gives a value", s.NoKey(scope, key))
		}
		result.Value, result.Origin = *out.fallback, "--default"
	} else if *keys {
		if result.Value, err = keysOf(result.Value); err != nil {
			return account.Bytes(), fmt.Errorf("%s, from %s, %w", key, result.Origin, err)
		}
	}
	if *explain {
		fmt.Fprintf(&account, "Result, from %s:\n", result.Origin)
	}
	return append(account.Bytes(), out.format(result.Value)...), nil
}

// keysOf takes null for a map whose entries have all been commented out.
func keysOf(v value.Value) (value.Value, error) {
	if v.Kind() != value.Mapping && v.Kind() != value.Null {
		return v, fmt.Errorf("is %s, but --keys needs a map", v.Kind())
	}
	var keys []string
	for _, pair := range v.Pairs() {
		keys = append(keys, pair.Key)
	}
	return value.Strings(keys...), nil
}

// callCommand has no flags: all that follows the name belongs to the function.
func (s *Service) callCommand(ctx context.Context, scope Scope, args []string) ([]byte, error) {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return nil, usageError{errors.New("needs the NAME of a function")}
	}
	if args[0] == "-h" || args[0] == "--help" {
		return nil, flag.ErrHelp
	}
	return s.call(ctx, scope, args[0], args[1:], nil)
}

func (s *Service) renderCommand(ctx context.Context, scope Scope, args []string) ([]byte, error) {
	path, err := parseOne(newFlags(), args, "FILE")
	if err != nil {
		return nil, err
	}
	if path != "-" {
		return s.Render(ctx, scope, path)
	}
	if scope.Stdin == nil {
		return nil, usageError{errors.New("stdin is a terminal; give the template in a pipe or a here-document")}
	}
	content, err := io.ReadAll(scope.Stdin)
	if err != nil {
		return nil, fmt.Errorf("cannot read the template: %w", err)
	}
	t, err := templates.Parse("stdin", content)
	if err != nil {
		return nil, err
	}
	return s.fill(ctx, scope, t)
}
