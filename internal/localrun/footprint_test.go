package localrun

import "testing"

func TestSelfContained(t *testing.T) {
	for text, want := range map[string]bool{
		"for n in $(seq 3); do echo $n | __file /$n --source -; done": true,
		"#!/bin/sh -e\nf() { __file \"$(cdist fact home)\"; }\nf":     true,
		`cat "$__global/explorer/os"`:                                 false,
		`cat "$__object/../../x"`:                                     false,
		`. "$__manifest/common"`:                                      false,
		`"$__manifest/common"`:                                        false,
		`x=$(./describe-host)`:                                        false,
		"cat <<END\n$(describe-host)\nEND":                            false,
		`eval "$code"`:                                                false,
		"#!/usr/bin/perl\nexit":                                       false,
		"if":                                                          false,
	} {
		if got := footprintOf([]byte(text)).SelfContained; got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestIndependent(t *testing.T) {
	for text, want := range map[string]bool{
		`[ "$(cat "$__object/explorer/x")" = yes ] || echo "touch /x" 2>/dev/null`: true,
		`cat "$__global/explorer/os" >"$__object/os"; echo no >&2`:                 true,
		`__file /a --source - <<END` + "\n$(cdist fact os.name)\nEND":              true,
		`echo 1 >>"$HOME/counter"`:                                                 false,
		`echo 1 >"$__object_id"`:                                                   false,
		`cat "$__global/object/__a/b/x"`:                                           false,
		`cdist call next_port`:                                                     false,
		`mkdir "$HOME/keys"`:                                                       false,
	} {
		if got := footprintOf([]byte(text)).Independent; got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
