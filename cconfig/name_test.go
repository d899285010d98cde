package cconfig

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestParseName(t *testing.T) {
	for text, want := range map[string]string{
		"__file/etc/motd": "__file/etc/motd",
		"__file//a/":      "__file/a",
		"__file/x/../y":   "__file/y",
		"__file/./z":      "__file/z",
		"__single":        "__single/",
		"__single/":       "__single/",
	} {
		if name, err := ParseName(text); err != nil || name.String() != want {
			t.Errorf("ParseName(%q) = %q, %v; want %q", text, name, err, want)
		}
	}
	for _, text := range []string{"file/a", "__file/a//b", "__file/.", "__file/../a", "__file/a/" + Marker, "__file/" + strings.Repeat("x", 256)} {
		if name, err := ParseName(text); err == nil {
			t.Errorf("ParseName(%q) = %q, want an error", text, name)
		}
	}
}

func FuzzCleanID(f *testing.F) {
	for _, id := range []string{"/etc/motd/", "a/../../b", "..", "a/./b", "/", "a b$", "x/" + Marker + "/y"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		clean, err := CleanID(id)
		if err != nil {
			return
		}
		if again, err := CleanID(clean); err != nil || again != clean {
			t.Fatalf("%q became %q, and then %q, %v", id, clean, again, err)
		}
		if dir := string(DirOf("/tree", Name{"__t", clean})); !strings.HasPrefix(filepath.Dir(dir), "/tree/__t/") {
			t.Fatalf("%q leads to %s", id, dir)
		}
	})
}
