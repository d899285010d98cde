package shell_test

import (
	"strings"
	"testing"

	"cdist/internal/shell"
)

func TestDelimitersBeyondASCII(t *testing.T) {
	for end, other := range map[string]string{"КОНЕЦ": "НАЧАЛ", "É": "è", "\xc9": "\xe8", "\u0080": "\u0081"} {
		for _, quote := range []string{"", "'"} {
			open := "cat <<" + quote + end + quote + "\n" + other + "\na\u00a0b\n"
			if err := shell.CheckTyping("f", []byte(open+end+"\n")); err != nil {
				t.Errorf("%q: %v", open, err)
			}
			if err := shell.CheckTyping("f", []byte(open)); err == nil || !strings.Contains(err.Error(), "only "+end) {
				t.Errorf("%q without its end: %v", open, err)
			}
		}
	}
}
