package address

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]Target{
		"web":                 {Host: "web"},
		"ann@Web.example:222": {User: "ann", Host: "Web.example", Port: 222},
		"ann@corp@web":        {User: "ann@corp", Host: "web"},
		"::1":                 {Host: "::1"},
		"[fe80::1%eth0]:22":   {Host: "fe80::1%eth0", Port: 22},
		"ann@[::1]":           {User: "ann", Host: "::1"},
		"@local":              {Host: "localhost", Local: true},
	} {
		if got, err := ParseTarget(text); got != want || err != nil {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-oProxyCommand=x", "-l@web", "a/b", "..", ".", "a..b", "a b", "a;b", "$(x)", "web\r", "@web",
		"ann@", "web:", "web:0", "web:65536", "web:+1", "[::1", "[::1]x", "a:b:c", "::1%$(x)", "[]:22"} {
		if got, err := ParseTarget(text); err == nil {
			t.Errorf("%q was accepted as %+v", text, got)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	for _, seed := range []string{"web", "ann@web:22", "[::1]:22", "fe80::1%eth0", "@local"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, err := ParseTarget(text)
		if err != nil {
			return
		}
		if again, err := ParseTarget(target.String()); again != target || err != nil {
			t.Errorf("%+v came back as %+v, %v", target, again, err)
		}
		if !filepath.IsLocal(target.Host) || target.Host[0] == '-' || strings.ContainsAny(target.User+target.Host, "/ \n'\"`$;&|<>()*?\\") {
			t.Errorf("%+v is not harmless", target)
		}
	})
}
