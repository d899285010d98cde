package types

import (
	"testing"

	"cdist/conf"
)

// An impure one would make every object of its type wait for the code before it.
func TestBuiltInUndoCodeCostsNoRoundTrip(t *testing.T) {
	builtin, err := Unpack(t.TempDir())
	wantEqual(t, err, nil)
	site, err := conf.Open(conf.Search{Builtin: builtin})
	wantEqual(t, err, nil)
	library := NewLibrary(site)
	for _, name := range []string{"__apt_key", "__apt_source", "__config_file", "__download", "__service", "__start_on_boot", "__sysctl", "__systemd_service", "__systemd_unit"} {
		kind := mustLoad(t, library, name)
		if verdict := kind.Purity(kind.GencodeUndo...); len(kind.GencodeUndo) == 0 || !verdict.Pure {
			t.Errorf("%s has no pure gencode-undo: %s", name, verdict.Reason)
		}
	}
}
