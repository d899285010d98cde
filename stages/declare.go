package stages

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/report"
)

// declare is stage 1: it runs the initial manifest.
func (r *run) declare(scripts []string) error {
	defer r.timer.phase("declare")()
	if scripts == nil {
		scripts = []string{r.stdinManifest()}
		if err := os.WriteFile(scripts[0], r.manifestText, 0o600); err != nil {
			return err
		}
	}
	manifest := &manifestRun{run: r}
	messages, err := manifest.execute(scripts)
	r.messages.add("initialmanifest", messages)
	return err
}

func (r *run) stdinManifest() string { return filepath.Join(r.dir.Scratch, "stdin") }

// manifestRun is one run of the initial manifest or of an object's.
type manifestRun struct {
	*run
	// declarer is nil for the initial manifest.
	declarer *node
	view     *plan.Object
	// turn, if set, is closed when the manifests before this one have ended.
	turn <-chan struct{}
	// speculative is set while the findings that it sees may still change.
	speculative bool

	// previous is the last object in the CDIST_ORDER_DEPENDENCY chain.
	previous *cconfig.Name
	rejected []*report.Failure
}

func (m *manifestRun) execute(scripts []string) (messages []string, err error) {
	for _, path := range scripts {
		source := m.pathInGlobal(path)
		script := localScript{
			Script: localrun.Script{Path: path, Manifest: true, Env: m.manifestEnv(source)}, object: m.view,
			declare: func(call localrun.Call) int { return m.serveCall(source, call) },
		}
		name := "init"
		if m.declarer == nil {
			script.Stdin = m.Stdin
			script.Env = append(script.Env, "__explorer="+m.dir.Global+"/explorer")
		} else {
			name = "manifest"
			script.Env = append(script.Env, m.objectEnv(m.view)...)
		}
		result, lines, err := m.runWithMessages(script, m.declarer == nil || m.view.Type.WritesMessages)
		m.awaitTurn()
		if err = m.explainExit(err); err != nil {
			if !m.speculative {
				// The failure holds stderr, and matters more than an error in keeping this.
				_ = m.keepOutput(m.declarer, name, output{stdout: result.stdout})
			}
			return nil, err
		}
		messages = append(messages, lines...)
		if err := m.keepOutput(m.declarer, name, result); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// pathInGlobal names a manifest as cdist 7 does, so that the directory of
// $__cdist_manifest holds the files of all conf dirs.
func (m *manifestRun) pathInGlobal(script string) string {
	switch {
	case m.declarer != nil && script == m.view.Type.Dir+"/manifest":
		return m.dir.Global + "/conf/type/" + m.view.Type.Name + "/manifest"
	case m.declarer == nil && m.InitialManifest == "" && script == m.conf.Entries("manifest")["init"]:
		return m.dir.Global + "/conf/manifest/init"
	}
	return script
}

// explainExit puts a refused call in the place of the exit that it caused. As in
// cdist 7, a manifest that goes on after one has not failed.
func (m *manifestRun) explainExit(err error) error {
	rejected := m.rejected
	m.rejected = nil
	switch {
	case err == nil:
		for _, failure := range rejected {
			m.log(report.Warning, "a call failed and its manifest went on: "+failure.Error())
		}
		return nil
	case len(rejected) > 0 && !errors.As(err, new(*unheededFailure)):
		return &rejection{rejected[len(rejected)-1]}
	}
	failure := asFailure(err)
	failure.Stage, failure.Position = "manifest", strings.Replace(failure.Position, m.stdinManifest(), "stdin", 1)
	return failure
}

// rejection is a mistake in the declarations. It ends the run even under
// --keep-going, since the rest of the tree may mean something else without them.
type rejection struct{ *report.Failure }

func (r *rejection) Unwrap() error { return r.Failure }

func (m *manifestRun) awaitTurn() {
	if m.turn != nil {
		<-m.turn
	}
}
