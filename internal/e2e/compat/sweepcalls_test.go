package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/e2e"
)

// sweepCall is how the sweep declares one of the oracle's types.
type sweepCall struct {
	kind, code string
	// system holds NAME=value for global explorers that are to feign another system.
	system  []string
	install bool
}

func sweepCalls(t *testing.T) []sweepCall {
	t.Helper()
	written := writtenCalls(t)
	dirs, err := filepath.Glob(oracleConf + "/type/__*")
	e2e.Must(t, err)
	var calls []sweepCall
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || filepath.Base(dir) == "__pycache__" {
			continue
		}
		call, ok := written[filepath.Base(dir)]
		if !ok {
			call = madeUpCall(dir)
		}
		delete(written, call.kind)
		call.install = exists(dir + "/install")
		calls = append(calls, call)
	}
	for kind := range written {
		t.Errorf("testdata/sweep.txt names %s, which the oracle does not have", kind)
	}
	return calls
}

func writtenCalls(t *testing.T) map[string]sweepCall {
	t.Helper()
	table, err := os.ReadFile("testdata/sweep.txt")
	e2e.Must(t, err)
	calls := map[string]sweepCall{}
	for line := range strings.Lines(string(table)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		start := strings.Index(line, "__")
		call := sweepCall{code: strings.TrimSpace(line[start:]), system: strings.Fields(line[:start])}
		call.kind = strings.Fields(call.code)[0]
		calls[call.kind] = call
	}
	return calls
}

// madeUpCall gives the id and every required parameter the same value.
func madeUpCall(dir string) sweepCall {
	call := sweepCall{kind: filepath.Base(dir), code: filepath.Base(dir)}
	if !exists(dir + "/singleton") {
		call.code += " sample"
	}
	for _, list := range []string{"required", "required_multiple"} {
		names, _ := os.ReadFile(dir + "/parameter/" + list) // most types have neither
		for name := range strings.FieldsSeq(string(names)) {
			call.code += " --" + name + " sample"
		}
	}
	return call
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
