package compat

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/e2e"
)

// sweepSetup gives the types something to find. Programs that a few explorers
// insist on are there, and know of nothing.
const sweepSetup = `
	mkdir -p /srv/data /etc/consul/conf.d
	for program in dog host mysql postconf; do ln -sf true /usr/bin/$program; done
	touch /etc/default/slapd /etc/lsb-release
	echo colour=red >/srv/data/file
	tar -C /srv/data --mtime=@0 -cf /srv/data/archive.tar file
	echo sample >/srv/source
`

// dryRun is the outcome of one type's dry run.
type dryRun struct {
	Status int
	Output string
	Facts  facts
}

// replayDir is a conf dir whose global explorers print what the oracle's have
// found once. Running those for each type would double the sweep's time.
const replayDir = "/sweep/replay"

func (s site) recordGlobalExplorers() {
	s.Sh(`export __explorer=` + oracleConf + `/explorer
		mkdir -p ` + replayDir + `/explorer ` + replayDir + `/found
		cd ` + replayDir + `
		for name in $(ls $__explorer); do
			sh -e $__explorer/$name >found/$name
			printf '#!/bin/sh\nexec cat %s\n' $PWD/found/$name >explorer/$name
		done`)
}

func (c sweepCall) dir() string { return "/sweep/" + c.kind }

func (s site) prepareSweep(t *testing.T, call sweepCall) {
	t.Helper()
	s.install(t, call.dir()+"/site/manifest/init", "file=/srv/source\n"+call.code+"\n", 0o644)
	if len(call.system) == 0 {
		return
	}
	// The other explorers would look for what the feigned system has.
	explorers, err := os.ReadDir(oracleConf + "/explorer")
	e2e.Must(t, err)
	for _, explorer := range explorers {
		s.install(t, call.dir()+"/site/explorer/"+explorer.Name(), "#!/bin/sh\n", 0o755)
	}
	for _, finding := range call.system {
		name, value, _ := strings.Cut(finding, "=")
		s.install(t, call.dir()+"/site/explorer/"+name, "#!/bin/sh\necho "+value+"\n", 0o755)
	}
}

// dryRun gives each type its own directories, so that several can run at once.
func (s site) dryRun(t *testing.T, call sweepCall, command string) dryRun {
	t.Helper()
	status, output := s.shell(t, fmt.Sprintf(
		"cd %s && mkdir -p home && HOME=$PWD/home exec %s -n -c $PWD/site -o $PWD/out -r $PWD/work %s %s",
		call.dir(), command, transportFlags, targetName))
	return dryRun{Status: status, Output: output, Facts: s.readRun(t, call.dir())}
}

func (s site) oracleDryRun(t *testing.T, call sweepCall) (result dryRun) {
	t.Helper()
	cache := os.Getenv("CDIST_SWEEP_CACHE")
	if cache == "" {
		return s.dryRun(t, call, oracleProgram+" config -c "+replayDir)
	}
	path := filepath.Join(cache, fmt.Sprintf("%s-%.4x.json", call.kind, sha256.Sum256(fmt.Append(nil, sweepSetup, call.system, call.code))))
	if kept, err := os.ReadFile(path); err == nil && json.Unmarshal(kept, &result) == nil {
		return result
	}
	result = s.dryRun(t, call, oracleProgram+" config -c "+replayDir)
	encoded, err := json.MarshalIndent(result, "", "\t")
	e2e.Must(t, err)
	e2e.Must(t, os.MkdirAll(cache, 0o700))
	e2e.Must(t, os.WriteFile(path, encoded, 0o600))
	return result
}
