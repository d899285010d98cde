package record

import (
	"reflect"
	"strings"
	"testing"

	"cdist/cconfig"
)

func TestParse(t *testing.T) {
	got, err := Parse("parse", []byte("\nid=a\nx=1=2\nx=\\\\n\\n\n\n\nid=b"))
	want := []Record{{"a", cconfig.Parameters{"x": {"1=2", "\\n\n"}}}, {"b", cconfig.Parameters{}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestMalformedRecords(t *testing.T) {
	for text, want := range map[string]string{
		"x=secret":         "line 1 of its output starts a record with x=",
		"id=a\nsecret":     "line 2 of its output is not name=value",
		"id=a\nid=b":       "blank line between records",
		"id=":              "empty id",
		"id=a\nx = secret": "a space",
		"id=a\nx=secret\\": "backslash",
		"id=a\r\n\r\n":     "carriage return",
	} {
		_, err := Parse("mapper/parse", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), "mapper/parse ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzTextForm(f *testing.F) {
	f.Add("a\nb", "\\n\x00\xfc\r\n\nid=c")
	f.Fuzz(func(t *testing.T, id, value string) {
		want := []Record{{"x" + id, cconfig.Parameters{"a": {value, ""}, "b": {id}}}, {"y", cconfig.Parameters{}}}
		if got, err := Parse("parse", Format(want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}
