package stages

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
)

func hasTemplate(object *plan.Object) bool {
	return object.Parameters.Has("template") && object.Type.Attribute("source") != nil
}

// templateContext is the object whose parameters a declaration's template reads:
// its declarer, as for `cdist render` in the same manifest, or else itself.
func (r *run) templateContext(d *cconfig.Declaration, object *plan.Object) *plan.Object {
	if declarer := r.nodeOf(d.Declarer); declarer != nil {
		return declarer.view
	}
	return object
}

// templateContexts gives the context of each declaration that names the object's template.
func (r *run) templateContexts(object *plan.Object) (contexts []*plan.Object) {
	if n := r.nodes[object.Name]; n != nil {
		for _, d := range n.Declarations {
			if d.Values().Parameters.Get("template") != object.Parameters.Get("template") {
				continue
			}
			if d.Override {
				contexts = nil
			}
			contexts = append(contexts, r.templateContext(d, object))
		}
	}
	if contexts == nil {
		return []*plan.Object{object}
	}
	return contexts
}

// renderTemplate gives an object's content, on which all its declarers must agree.
func (r *run) renderTemplate(object *plan.Object, path string) (content []byte, err error) {
	contexts := r.templateContexts(object)
	for i, asker := range contexts {
		if i > 0 && asker == contexts[i-1] {
			continue
		}
		rendered, err := r.renderFor(asker, path)
		if err != nil {
			return nil, err
		}
		if i > 0 && !bytes.Equal(rendered, content) {
			return nil, fmt.Errorf("conflict: the template gives other content for %s than for %s; give each a file of its own, or join them with --conflicthandler concat",
				asker.Name, contexts[0].Name)
		}
		content = rendered
	}
	return content, nil
}

// renderDeclared renders the template of a declaration that is no object yet.
func (r *run) renderDeclared(d *cconfig.Declaration, object *plan.Object) ([]byte, error) {
	path := object.Parameters.Get("template")
	if path == "-" {
		text, err := d.Stdin.Bytes()
		if err != nil {
			return nil, err
		}
		file, err := os.CreateTemp(r.dir.Scratch, "template")
		if err != nil {
			return nil, err
		}
		_, err = file.Write(text)
		if path, err = file.Name(), firstError(err, file.Close()); err != nil {
			return nil, err
		}
	}
	return r.renderFor(r.templateContext(d, object), path)
}

func (r *run) renderFor(asker *plan.Object, path string) ([]byte, error) {
	if err := r.reach(); err != nil {
		return nil, err
	}
	return r.data.Render(r.ctx, r.scope(asker, 0), path)
}

// checkTemplate finds a mistake in the template of an object that waits for a
// later round, before anything is changed. It goes no further than the first
// function, and skips a file outside the site: pending code may affect either.
func (r *run) checkTemplate(n *node) error {
	path := n.view.Parameters.Get("template")
	if path == "-" {
		path = n.dir.Path("stdin")
	} else if !strings.HasPrefix(path, r.dir.Global+"/conf/") {
		return nil
	}
	if _, err := os.Stat(path); err != nil || n.compared || n.kind.Native == "" || n.view.Parameters.Get("state") == "absent" {
		return nil //nolint:nilerr // Pending code may make the file.
	}
	scope, needsFunction := r.scope(r.templateContexts(n.view)[0], 0), false
	scope.Exec = func(context.Context, string, []string, []byte, int) ([]byte, error) {
		needsFunction = true
		return nil, errors.ErrUnsupported
	}
	if _, err := r.data.Render(r.ctx, scope, path); !needsFunction {
		return err
	}
	return nil
}
