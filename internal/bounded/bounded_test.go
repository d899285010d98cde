package bounded

import (
	"io"
	"testing"
)

func TestPolicies(t *testing.T) {
	for policy, want := range map[Policy]string{KeepLast: "ijkl", KeepFirst: "abcd", Refuse: "abc"} {
		b := &Buffer{Limit: 4, Policy: policy}
		for i, text := range []string{"abc", "de", "f", "ghijkl"} {
			n, err := io.WriteString(b, text)
			refuses := policy == Refuse && i > 0
			if (err != nil) != refuses || b.Refused() != refuses || (n == len(text)) == refuses {
				t.Errorf("policy %d, write %d: %d, %v", policy, i, n, err)
			}
		}
		if b.String() != want {
			t.Errorf("policy %d kept %q, want %q", policy, b, want)
		}
	}
}
