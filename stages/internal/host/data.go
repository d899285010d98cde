package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/value"
	"cdist/stages/internal/query"
	"cdist/types"
)

// Data answers questions about the site's data, functions and templates, as they
// are for this host.
type Data struct {
	host *Host
	// failuresWithoutFacts counts the queries that failed before there were facts.
	failuresWithoutFacts atomic.Int64
}

func (d *Data) scope(object *plan.Object, depth int) query.Scope {
	h := d.host
	scope := query.Scope{Host: h.address.Host, Tags: h.Tags, Variables: h.Variables, Depth: depth}
	if found := h.Target.Facts(); found != nil {
		scope.Facts = found.Tree()
	}
	var name cconfig.Name
	if object != nil {
		name, scope.Type, scope.ObjectID, scope.Parameters = object.Name, object.Name.Type, object.Name.ID, object.Parameters
	}
	scope.OnSecrets = d.secretsFor(name)
	scope.Exec = func(ctx context.Context, path string, args []string, stdin []byte, depth int) ([]byte, error) {
		output, err := d.run(ctx, localrun.Script{Path: path, Args: args, Stdin: readerOf(stdin)}, object, depth)
		return output.Stdout, err
	}
	return scope
}

func (d *Data) secretsFor(owner cconfig.Name) func([]value.Value, value.Value) {
	return func(secrets []value.Value, answer value.Value) { d.host.Secrets.take(owner, secrets, answer) }
}

// templateScope has the asker's parameters, but its secrets go to the object that gets the content.
func (d *Data) templateScope(owner cconfig.Name, asker *plan.Object) query.Scope {
	scope := d.scope(asker, 0)
	scope.OnSecrets = d.secretsFor(owner)
	return scope
}

func (d *Data) run(ctx context.Context, script localrun.Script, object *plan.Object, depth int) (Output, error) {
	verdict := d.host.Purity(script)
	return d.host.Scripts.Run(ctx, Script{Script: script, Object: object, PrintsCode: true, Purity: &verdict, depth: depth})
}

// scopeWithoutFacts serves lookups before the connection. A back end that fails
// for want of facts has no data yet; it is asked again once they are there.
func (d *Data) scopeWithoutFacts() query.Scope {
	scope := d.scope(nil, 0)
	exec := scope.Exec
	scope.Exec = func(ctx context.Context, path string, args []string, stdin []byte, depth int) ([]byte, error) {
		before := d.failuresWithoutFacts.Load()
		output, err := exec(ctx, path, args, stdin, depth)
		if err != nil && d.failuresWithoutFacts.Load() > before {
			return nil, nil //nolint:nilerr // See above.
		}
		return output, err
	}
	return scope
}

func (d *Data) answer(script Script, call localrun.Call) int {
	scope := d.scope(script.Object, script.depth)
	scope.Dir, scope.Stdin = call.Dir, call.Stdin
	d.followRendering(&scope)
	if script.failed != nil {
		scope.OnUnreadable = func(err error) { script.failed.noteUnreadable(call, err) }
	}
	status := d.host.data.Command(call.Context, scope, call.Args, call.Stdout, call.Stderr)
	if status != 0 && d.host.Target.Facts() == nil {
		d.failuresWithoutFacts.Add(1)
	}
	return status
}

// followRendering makes a secret of what `cdist render` computes from one, since the
// object that will get it is not known.
func (d *Data) followRendering(scope *query.Scope) {
	take, hadSecret := scope.OnSecrets, false
	scope.OnSecrets = func(secrets []value.Value, answer value.Value) {
		take(secrets, answer)
		hadSecret = hadSecret || d.host.Secrets.inValue(answer)
	}
	scope.OnRendered = func(output []byte) {
		if hadSecret {
			d.host.Secrets.given.AddWhole(string(output))
			d.host.Secrets.values.AddWhole(string(output))
		}
	}
}

// Query answers `cdist fact`, `lookup`, `call` or `render` from the command line.
func (d *Data) Query(dir string, args []string, stdout, stderr io.Writer) int {
	return d.answer(Script{}, localrun.Call{Context: d.host.Ctx, Dir: dir, Args: args, Stdin: d.host.Stdin, Stdout: stdout, Stderr: stderr})
}

// Require looks up a key that must have a value, for the object's manifest or else the initial one.
func (d *Data) Require(ctx context.Context, object *plan.Object, key string) (value.Value, error) {
	scope := d.scope(object, 0)
	found, ok, err := d.host.data.Lookup(ctx, scope, key)
	if err == nil && !ok {
		err = errors.New(d.host.data.NoKey(scope, key))
	}
	return found, err
}

// Parameter looks up an omitted parameter of the object under the name of a type.
func (d *Data) Parameter(ctx context.Context, object *plan.Object, typeName, parameter string) (found value.Value, origin string, ok bool, err error) {
	if kind := object.Type; d.host.hasData || kind.HasData || kind.Parent != nil {
		if err := d.host.Target.Reach(); err != nil {
			return found, "", false, err
		}
	}
	return d.host.data.Parameter(ctx, d.scope(object, 0), typeName, parameter)
}

// Evaluator runs the shell code in a type's attributes.
func (d *Data) Evaluator(ctx context.Context, object *plan.Object) types.Evaluator {
	return func(code, stdin string) (string, error) {
		env := append(d.host.typeEnv(object.Type), "__object_id="+object.Name.ID, "__object_name="+object.Name.String())
		output, err := d.run(ctx, localrun.Script{Code: code, Env: env, Stdin: readerOf([]byte(stdin))}, object, 0)
		if reason := bytes.TrimSpace(output.Stderr); err != nil && len(reason) > 0 {
			err = errors.New(string(reason))
		}
		return string(output.Stdout), err
	}
}

// Render renders owner's template with the parameters of each of the objects that ask
// for it. They must all get the same.
func (d *Data) Render(ctx context.Context, owner cconfig.Name, askers []*plan.Object, path string) (content []byte, err error) {
	if err := d.host.Target.Reach(); err != nil {
		return nil, err
	}
	for i, asker := range askers {
		rendered, err := d.host.data.Render(ctx, d.templateScope(owner, asker), path)
		if err != nil {
			return nil, err
		}
		if i > 0 && !bytes.Equal(rendered, content) {
			return nil, fmt.Errorf("conflict: the template gives other content for %s than for %s; give each a file of its own, or join them with --conflicthandler concat",
				asker.Name, askers[0].Name)
		}
		content = rendered
	}
	return content, nil
}

// CheckTemplate renders up to the first function, which pending code may affect.
func (d *Data) CheckTemplate(owner cconfig.Name, asker *plan.Object, path string) error {
	scope, needsFunction := d.templateScope(owner, asker), false
	scope.Exec = func(context.Context, string, []string, []byte, int) ([]byte, error) {
		needsFunction = true
		return nil, errors.ErrUnsupported
	}
	if _, err := d.host.data.Render(d.host.Ctx, scope, path); !needsFunction {
		return err
	}
	return nil
}

// Content gives what a declaration has in the attributes of these roles, or else
// on stdin. A template is rendered for asker.
func (d *Data) Content(owner cconfig.Name, values cconfig.Values, roles types.Roles, asker *plan.Object) ([]byte, error) {
	template, file, text := values.Parameters.Get(roles.Template), values.Parameters.Get(roles.ContentFile), values.Parameters.Get(roles.Content)
	switch {
	case values.Parameters.Has(roles.Decrypt) && file != "":
		roles.Decrypt = ""
		ciphertext, err := d.Content(owner, values, roles, asker)
		if err != nil {
			return nil, err
		}
		return d.Decrypt(file, ciphertext)
	case template == "-":
		source, err := values.Stdin.Bytes()
		if err != nil {
			return nil, err
		}
		copied, err := d.host.ScratchFile("template", source)
		if err != nil {
			return nil, err
		}
		return d.Render(d.host.Ctx, owner, []*plan.Object{asker}, copied)
	case template != "":
		return d.Render(d.host.Ctx, owner, []*plan.Object{asker}, template)
	case file != "" && file != "-":
		return os.ReadFile(file)
	case text != "" && text != "-":
		return []byte(text), nil
	}
	return values.Stdin.Bytes()
}

// Decrypt opens the content of the file at path, and has the start of its text masked.
func (d *Data) Decrypt(path string, ciphertext []byte) ([]byte, error) {
	text, err := d.host.Keys.In(d.host.Ctx).File(ciphertext)
	if err != nil {
		return nil, fmt.Errorf("cannot decrypt the source %s: %w", strings.TrimPrefix(path, d.host.Dir.Global+"/conf/"), err)
	}
	const mostMasked = 1 << 20
	d.host.Secrets.values.AddLines(text[:min(len(text), mostMasked)])
	return []byte(text), nil
}

func readerOf(data []byte) io.Reader {
	if len(data) == 0 {
		return nil
	}
	return bytes.NewReader(data)
}
