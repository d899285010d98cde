package shell_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"cdist/internal/shell"
	"cdist/internal/testhost"
)

func TestPrintedBytesAreExactInEveryShell(t *testing.T) {
	var all []byte
	for b := 1; b < 256; b++ {
		all = append(all, byte(b))
	}
	samples := [][]byte{
		nil, []byte("plain"), []byte("-n"), []byte("%s\\n'\n\n"), []byte("\xff1\x012"), all, append([]byte{0}, all...),
		bytes.Repeat([]byte{0xc3}, shell.PrintChunk),
	}
	for _, name := range []string{"dash", "bash", "mksh", "yash", "busybox sh"} {
		t.Run(name, func(t *testing.T) {
			words := strings.Fields(name)
			testhost.Need(t, words[0])
			for _, sample := range samples {
				cmd := exec.Command(words[0], words[1:]...)
				cmd.Env = append(cmd.Environ(), "LC_ALL=C.UTF-8")
				cmd.Stdin = strings.NewReader(shell.PrintFunctions + "cdist_bytes " + shell.PrintFormat(sample) + "\n")
				if got, err := cmd.CombinedOutput(); err != nil || !bytes.Equal(got, sample) {
					t.Errorf("%.40q is printed as %.40q: %v", sample, got, err)
				}
			}
		})
	}
}
