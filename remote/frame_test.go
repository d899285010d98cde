package remote

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// The seed is fixed; -rapid.seed=0 tries new cases.
func init() { _ = flag.Set("rapid.seed", "1") }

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
