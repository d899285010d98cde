package catalog

import (
	"errors"
	"strings"
	"testing"

	"cdist/cconfig"
	"cdist/internal/lazydir"
	"cdist/internal/plan"
	"cdist/types"
)

// tree is a catalog whose objects are given as words. "a<b" requires b, "a>b" is
// required by it, and "a~b" comes after it automatically. Objects with a capital
// letter have manifests.
type tree struct {
	*Catalog
	t         *testing.T
	manifests map[string]string
}

func name(id string) cconfig.Name { return cconfig.Name{Type: "__t", ID: id} }

func newTree(t *testing.T, manifests map[string]string) tree {
	c := tree{New(Config{Tree: lazydir.New(t.TempDir(), ""), Warn: func(string) {}, Retract: func(*plan.Object) {}}), t, manifests}
	c.declare(nil, manifests[""])
	return c
}

func (c tree) declare(declarer *Object, words string) {
	for _, word := range strings.Fields(words) {
		kind, d := &types.Type{Name: "__t"}, &cconfig.Declaration{Name: name(word[:1])}
		if word[0] < 'a' {
			kind.Manifest = []string{"manifest"}
		}
		if declarer != nil {
			d.Declarer = declarer.Object
		}
		var relations plan.Relations
		for edges := word[1:]; edges != ""; edges = edges[2:] {
			switch other := name(edges[1:2]); edges[0] {
			case '<':
				d.Require = append(d.Require, other)
			case '>':
				d.Meta.RequiredBy = append(d.Meta.RequiredBy, other)
			default:
				relations.After = append(relations.After, other.String())
			}
		}
		o, err := c.Add(declarer, d, kind)
		if err != nil {
			c.t.Fatal(err)
		} else if o.State() == Declared {
			c.Admit(o, relations, nil, nil)
		}
	}
}

// order gives every object its turns, and fails those in failing.
func (c tree) order(failing string) (ids string) {
	for {
		o := c.Schedule.Next()
		switch {
		case o == nil && c.Schedule.DropSoftWait():
		case o == nil:
			return ids
		case o.State() != Opened:
			c.declare(o, c.manifests[o.Name.ID])
			c.Move(o, Opened)
			c.Schedule.Again(o)
		case strings.Contains(failing, o.Name.ID):
			c.Move(o, Failed)
		default:
			ids += o.Name.ID
			c.Move(o, Generated)
		}
	}
}

func TestOrder(t *testing.T) {
	for _, test := range []struct {
		about         string
		manifests     map[string]string
		failing, want string
	}{
		{"top to bottom", map[string]string{"": "a b<a c"}, "", "abc"},
		{"later ones go first meanwhile", map[string]string{"": "a<c b c d"}, "", "bcad"},
		{"required-by", map[string]string{"": "a b c>a"}, "", "bca"},
		{"children before their declarer", map[string]string{"": "a P b", "P": "c Q", "Q": "d"}, "", "acdQPb"},
		{"a shared child at its first place", map[string]string{"": "P a c", "P": "c"}, "", "cPa"},
		{"a shared child with the declarer that starts", map[string]string{"": "P<z Q z", "P": "c", "Q": "b c"}, "", "bcQzP"},
		{"a child that requires its declarer", map[string]string{"": "P z", "P": "a<P b"}, "", "bPaz"},
		{"a name that a manifest declares", map[string]string{"": "a<c P", "P": "c"}, "", "caP"},
		{"an automatic edge", map[string]string{"": "a~c b c"}, "", "bca"},
		{"an automatic edge into a cycle", map[string]string{"": "a~c b c<a"}, "", "abc"},
		{"an automatic edge into a cycle that comes late", map[string]string{"": "a~P P", "P": "c<a"}, "", "acP"},
		{"a failure skips only dependants", map[string]string{"": "P a<P b", "P": "x y z<x"}, "x", "yb"},
	} {
		if got := newTree(t, test.manifests).order(test.failing); got != test.want {
			t.Errorf("%s: got %s, want %s", test.about, got, test.want)
		}
	}
}

func TestCheckWaitsForWhatAManifestCouldMend(t *testing.T) {
	for words, want := range map[string]string{
		"a<b b<a P": "dependency cycle", "a<x": "not declared", "a<x P<a": "not declared", "a<x P": "", "a~b b<a": "",
	} {
		err := newTree(t, map[string]string{"": words}).Check(false)
		if want == "" && err != nil || want != "" && (!errors.As(err, new(*Rejection)) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", words, err, want)
		}
	}
}

func TestWithdrawalLeavesWhatOthersDeclare(t *testing.T) {
	c := newTree(t, map[string]string{"": "P s"})
	declarer := c.objects[name("P")]
	c.declare(declarer, "o s<P")
	own := c.objects[name("o")]
	if c.Move(declarer, Expanded); !c.Known() || c.Settled() || !c.Provisional(own) || c.Provisional(c.objects[name("s")]) {
		t.Error("an expansion that was made ahead is not told from a final one")
	}
	if err := c.Withdraw(declarer); err != nil || own.State() != Withdrawn || c.Known() {
		t.Errorf("%v: the child is %s", err, own.State())
	}
	if got := c.order(""); got != "Ps" {
		t.Errorf("what is left runs as %s", got)
	}
}

func TestOnlyListedMovesAreMade(t *testing.T) {
	c := newTree(t, map[string]string{"": "a"})
	defer func() {
		if recover() == nil {
			t.Error("an object was generated before it was opened")
		}
	}()
	c.Move(c.objects[name("a")], Generated)
}
