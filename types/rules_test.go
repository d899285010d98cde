package types

import (
	"fmt"
	"strings"
	"testing"

	"cdist/cconfig"
)

func typeWithRules(text string) (*Type, error) {
	t := &Type{Name: "__a", Attributes: []*Attribute{{Name: "on"}, {Name: "state"}}}
	for _, rule := range SplitRules(text) {
		if err := t.rules.add(t, rule.Name, rule.Words); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func TestCommonRules(t *testing.T) {
	for text, want := range map[string]string{
		"claims boot yes on state=up\r\nSuffix .x # why": "map[boot of a:yes]",
		"claims boot yes\nclaims boot no state=up":       "map[boot of a.x:no]",
		"claims boot yes state=down\nsomething else":     "map[]",
		"claims boot":           "claims takes a thing",
		"claims boot yes off=1": `no parameter "off"`,
		"exclusive on off":      `no parameter "off"`,
		"suffix":                "one suffix",
	} {
		kind, err := typeWithRules(text)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(kind.Claims("a.x", cconfig.Parameters{"on": nil, "state": {"up"}}))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzCommonRules(f *testing.F) {
	f.Add("claims boot yes on\nexclusive on state\nsuffix .x")
	f.Fuzz(func(t *testing.T, text string) {
		if kind, err := typeWithRules(text); err == nil && kind.CheckExclusive(nil) != nil {
			t.Error("an object without parameters is refused")
		}
	})
}
