package localrun

import (
	"strings"
	"testing"
)

func TestCodeGetsArgumentsInputAndCalls(t *testing.T) {
	o := run(t, startRunner(t, Options{}), Script{Code: `umask; echo "$1"; __a x; cdist fact y; cdist config h`, Args: []string{"one"}, Stdin: strings.NewReader("in")})
	expect(t, "error", o.err, nil)
	expect(t, "stdout", o.stdout.String(), "0077\none\nfact y\nnot intercepted: config h\n")
	expect(t, "calls", strings.Join(o.calls, ";"), "__a x <in;cdist fact|y")
}
