package main

import (
	"runtime"
	"testing"

	"cdist/conf"
)

func TestOnlyBareJobsBecomeTheCPUCount(t *testing.T) {
	for given, want := range map[int]int{0: 0, 5: 5, automatic: runtime.NumCPU()} {
		if got := jobsOf(conf.Settings{Jobs: given}); got != want {
			t.Errorf("jobs = %d gives %d, want %d", given, got, want)
		}
	}
}
