package remote

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// The seed is fixed; -rapid.seed=0 tries new cases.
func init() { _ = flag.Set("rapid.seed", "1") }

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

func TestFramesSurviveAnySplit(t *testing.T) {
	const marker = "@MARKER"
	piece := rapid.SampledFrom([]string{"@", "@M", "@MARKE", "\n", "\x00", " 0\n", strings.Repeat("x", 9000)})
	rapid.Check(t, func(t *rapid.T) {
		var stream bytes.Buffer
		var bodies []string
		for status, pieces := range rapid.SliceOfN(rapid.SliceOfN(piece, 0, 5), 0, 5).Draw(t, "bodies") {
			bodies = append(bodies, strings.Join(pieces, ""))
			fmt.Fprintf(&stream, "%s%s %d\n", bodies[status], marker, status)
		}
		split := rapid.SampledFrom([]func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader}).Draw(t, "split")
		frames := newFrameReader(split(&stream), marker)
		for status, want := range bodies {
			var got strings.Builder
			if f, err := frames.next(&got); err != nil || f.status != status || got.String() != want {
				t.Fatalf("frame %d: %q, %+v, %v", status, got.String(), f, err)
			}
		}
	})
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte("a@M 0\nb@M 1 put\n@M x\n@"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var first bytes.Buffer
		_, _ = newFrameReader(iotest.OneByteReader(bytes.NewReader(stream)), "@M").next(&first)
		if before, _, _ := bytes.Cut(stream, []byte("@M")); !bytes.HasPrefix(first.Bytes(), before) {
			t.Errorf("got %q", first.Bytes())
		}
	})
}
