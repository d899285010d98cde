package host

import "testing"

func TestSentKnowsWholeNames(t *testing.T) {
	var m Messages
	m.Add("__line/a", []string{"added"})
	m.Add("__line/silent", nil)
	m.Add("", []string{"__package/libc6:i386:installed"})
	for name, want := range map[string]bool{"__line/a": true, "__package/libc6:i386": true, "__line/silent": false, "__line": false, "__package/libc": false} {
		if m.Sent(name) != want {
			t.Errorf("Sent(%q) is not %v", name, want)
		}
	}
}
