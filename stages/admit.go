package stages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
)

// admission is what an object's type says about it once its values are known.
type admission struct {
	admitted bool
	// known is the view that the driver has been told of.
	known     *plan.Object
	relations plan.Relations
	// autoNotify and autoSubscribe are soft, like relations.After and Before.
	autoNotify, autoSubscribe []string
	// context is what meta/path and meta/tags hold.
	context string
}

// incomplete reports whether the object's values need declarations that may
// still come: those for its conflict handler, or the one that an heir overrides.
func (n *node) incomplete() bool {
	if n.Handler() != "" {
		return n.merged == nil
	}
	declarer := n.Declarations[0].Declarer
	return !n.insisted && declarer != nil && declarer.Inherited != nil && n.kind.CheckRequired(n.Parameters) != nil
}

// admit checks the new and changed objects as wholes, and learns their claims
// and automatic edges.
func (r *run) admit() error {
	for len(r.unadmitted) > 0 {
		n := r.unadmitted[0]
		if r.nodes[n.Name] == n && !n.admitted && !n.incomplete() {
			if err := r.admitOne(n); err != nil {
				r.retract(n)
				return &rejection{n.failure("declare", err)}
			}
		}
		r.unadmitted = r.unadmitted[1:]
	}
	return nil
}

func (r *run) admitOne(n *node) (err error) {
	if err := firstError(n.kind.CheckRequired(n.Parameters), n.storeContext()); err != nil {
		return err
	}
	if n.kind.Validate != "" {
		if _, err := r.runHook(n, n.kind.Validate); err != nil {
			failure := asFailure(err)
			failure.Position, failure.Message = "", "the object was rejected by "+n.kind.Validate
			return failure
		}
	}
	if len(n.kind.Providers) > 0 || n.kind.Native == nativePurge {
		if err := r.reach(); err != nil {
			return err
		}
	}
	if n.kind.Native == nativePurge {
		if _, _, err := r.purgedType(n); err != nil {
			return err
		}
	}
	if driver := r.driverOf(n.kind); driver != nil && !n.kind.Install {
		if n.relations, err = driver.Declare(n.view); err != nil {
			return err
		}
		n.known = n.view
		if err := r.claim(n); err != nil {
			return err
		}
	}
	n.admitted, r.wanted = true, true
	return r.listAutomaticEdges(n)
}

func (r *run) listAutomaticEdges(n *node) error {
	for _, hook := range []struct {
		script string
		names  *[]string
	}{
		{n.kind.AutoRequire, &n.relations.After}, {n.kind.AutoBefore, &n.relations.Before},
		{n.kind.AutoNotify, &n.autoNotify}, {n.kind.AutoSubscribe, &n.autoSubscribe},
	} {
		if hook.script == "" {
			continue
		}
		printed, err := r.runHook(n, hook.script)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(printed)) {
			// A line may hold several names, or one with spaces in its id.
			texts := strings.Fields(line)
			if slices.ContainsFunc(texts, func(text string) bool { return !strings.HasPrefix(text, "__") }) {
				texts = []string{strings.TrimSpace(line)}
			}
			for _, text := range texts {
				name, err := cconfig.ParseName(text)
				if err != nil && !strings.HasPrefix(text, "__") {
					return &report.Failure{Position: hook.script, Message: err.Error()}
				} else if err == nil {
					*hook.names = append(*hook.names, name.String())
				}
			}
		}
	}
	return nil
}

func (r *run) claim(n *node) error {
	for _, claim := range n.relations.Claims {
		if owners := r.claims[claim.Key]; len(owners) > 0 && owners[0].want(claim.Key) != claim.Want {
			return &report.Failure{
				Message: (&cconfig.Conflict{Subject: claim.Key, Sides: [2]cconfig.Side{owners[0].side(claim.Key), n.side(claim.Key)}}).Error(),
				Hint:    "one thing has one owner: make the two agree, or remove one",
			}
		}
		r.claims[claim.Key] = append(r.claims[claim.Key], n)
	}
	return nil
}

func (n *node) want(key string) string {
	i := slices.IndexFunc(n.relations.Claims, func(claim plan.Claim) bool { return claim.Key == key })
	return n.relations.Claims[i].Want
}

func (n *node) side(key string) cconfig.Side {
	want := cmp.Or(n.want(key), "as it is")
	if n.view.HoldsSecret() {
		want = hidden
	}
	return cconfig.Side{Declaration: n.Declarations[0], Want: want}
}

// retract undoes the admission.
func (r *run) retract(n *node) {
	for _, claim := range n.relations.Claims {
		if r.claims[claim.Key] = slices.DeleteFunc(r.claims[claim.Key], func(owner *node) bool { return owner == n }); len(r.claims[claim.Key]) == 0 {
			delete(r.claims, claim.Key)
		}
	}
	if n.known != nil {
		r.driverOf(n.kind).Retract(n.known)
	}
	n.admission = admission{}
}

// storeContext writes the object's path and tags, if they have changed.
func (n *node) storeContext() error {
	var path strings.Builder
	for _, link := range n.Declarations[0].Path() {
		fmt.Fprintf(&path, "%s %s\n", link.Position, link.Object)
	}
	tags := strings.Join(n.Tags(), "\n") + "\n"
	if n.context == path.String()+tags {
		return nil
	}
	n.context = path.String() + tags
	return firstError(n.dir.Write("meta/path", []byte(path.String())), n.dir.Write("meta/tags", []byte(tags)))
}

// preRunChecks runs before each script, and shows all failures together.
func (r *run) preRunChecks() error {
	failed := false
	for _, n := range r.ordered {
		if n.checked || !n.admitted || n.kind.PreRunCheck == "" && !hasTemplate(n.view) || !n.selected || n.kind.Install || r.isSpeculative(n) {
			continue
		}
		n.checked = true
		var err error
		if n.kind.PreRunCheck != "" {
			_, err = r.runHook(n, n.kind.PreRunCheck)
		} else if !n.failed {
			err = r.checkTemplate(n)
		}
		if err != nil {
			r.fail(n, "pre-run-check", err)
			failed = true
		}
	}
	if failed {
		return errReported
	}
	return nil
}

func (r *run) warnOfDeprecation(n *node) {
	if n.kind.Deprecated != nil {
		r.log(report.Warning, strings.TrimSuffix(fmt.Sprintf("%s: type %s is deprecated: %s", n.Name, n.kind.Name, n.kind.Deprecated.Advice), ": "))
	}
	for _, attribute := range n.kind.Attributes {
		given := func(d *cconfig.Declaration) bool { return d.Given.Has(attribute.Name) }
		if attribute.Deprecated != nil && slices.ContainsFunc(n.Declarations, given) {
			r.log(report.Warning, strings.TrimSuffix(fmt.Sprintf("%s: parameter --%s is deprecated: %s", n.Name, attribute.Name, attribute.Deprecated.Advice), ": "))
		}
	}
}
