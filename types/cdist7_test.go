package types

import (
	"testing"

	"cdist/internal/testhost"
)

func TestEveryTypeOfCdist7Loads(t *testing.T) {
	const dir = "/usr/lib/python3/dist-packages/cdist/conf"
	testhost.Need(t, dir+"/type/__file/gencode-remote")
	library := libraryOf(t, dir)
	if len(library.Names()) == 0 {
		t.Fatal("no types in " + dir)
	}
	for _, name := range library.Names() {
		if _, err := mustLoad(t, library, name).Defaults("id", nil, nil); err != nil {
			t.Error(err)
		}
	}
}
