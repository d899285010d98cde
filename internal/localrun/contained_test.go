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
		if got := isSelfContained([]byte(text)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
