package shell

import (
	"slices"
	"testing"
)

func TestInEndlessLoop(t *testing.T) {
	for code, want := range map[string]bool{
		"while :; do __file $(date; exit); done":                         true,
		"until false; do i=$((i + 1)); __file x || :; done":              true,
		"while true; do for i in 1 2; do export a=b; __file; done; done": true,
		"while :; do __file; [ $i = 9 ] && break; done":                  false,
		"while :; do __file; exit; done":                                 false,
		"f() { while :; do __file || return; done; }":                    false,
		"while :; do __file; helper; done":                               false,
		"while :; do __file; $command; done":                             false,
		"while :; do __file; . ./next; done":                             false,
		"while :; do __file; kill $$; done":                              false,
		"while :; do __file; [ $i -lt 9 ]; done | cat":                   false,
		"(while :; do __file; [ $i -lt 9 ]; done)":                       false,
		"while read -r x; do __file; done":                               false,
		"while :; false; do __file; done":                                false,
		"while ! :; do __file; done":                                     false,
		"until :; do __file; done":                                       false,
		"__file\nwhile :; do __file; done":                               false,
		"while :; do __file":                                             false,
	} {
		if got := InEndlessLoop([]byte(code), 1, func(name string) bool { return slices.Contains([]string{"__file", "true", "false", "[", "kill"}, name) }); got != want {
			t.Errorf("%s: got %v", code, got)
		}
	}
}
