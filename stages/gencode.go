package stages

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/report"
)

// mostInFlight does not depend on --jobs, so that the order of messages does not.
const mostInFlight = 64

func (o Options) jobs() int { return cmp.Or(o.Jobs, runtime.NumCPU()) }

// sideBySide reports whether scripts may run beside others. As in cdist 7, those
// of a site may count on running alone, unless the user has given --jobs.
func (r *run) sideBySide(scripts ...[]string) bool {
	return r.jobs() > 1 && (r.Jobs > 1 || !slices.ContainsFunc(slices.Concat(scripts...), func(path string) bool {
		return !r.runner.Footprint(path).Independent
	}))
}

func (n *node) hasGencode() bool {
	return len(n.kind.GencodeLocal)+len(n.kind.GencodeRemote)+len(n.kind.GencodeRefresh) > 0
}

func (r *run) generatesAlone(n *node) bool {
	return n.kind.GencodeReadsMessages || !r.sideBySide(n.kind.GencodeLocal, n.kind.GencodeRemote, n.kind.GencodeRefresh)
}

// gencodeJob runs an object's gencode scripts, maybe beside other objects'.
type gencodeJob struct {
	n     *node
	view  *plan.Object
	ended chan struct{}
	// scripts and code are by kind: local, remote, refresh.
	scripts [3][]string
	code    [3][]byte
	// refreshAsks is the number of requests that the refresh answers.
	refreshAsks int

	messages []string
	stage    string
	err      error
}

const (
	localCode = iota
	remoteCode
	refreshCode
)

var gencodeNames = [3]string{"gencode-local", "gencode-remote", "gencode-refresh"}

// launch starts the object's gencode, and reports whether it had none.
func (w *walker) launch(n *node) (bool, error) {
	job := &gencodeJob{n: n, view: n.view, ended: make(chan struct{})}
	if !n.refreshOnly {
		job.scripts[localCode], job.scripts[remoteCode] = n.kind.GencodeLocal, n.kind.GencodeRemote
	}
	if w.owesRefresh(n) {
		job.scripts[refreshCode], job.refreshAsks = n.kind.GencodeRefresh, w.refreshAsks(n)
	}
	if n.doubt != "" || len(slices.Concat(job.scripts[:]...)) == 0 {
		return true, w.conclude(n)
	}
	if n.kind.GencodeReadsMessages {
		if err := w.publishMessages(); err != nil {
			return false, err
		}
	}
	w.inFlight = append(w.inFlight, job)
	w.slots <- struct{}{}
	go func() {
		defer func() { close(job.ended); <-w.slots }()
		w.runGencode(job)
	}()
	if w.generatesAlone(n) {
		return false, w.landOldest()
	}
	return false, nil
}

func (r *run) runGencode(job *gencodeJob) {
	for kind, scripts := range job.scripts {
		for _, path := range scripts {
			job.stage = gencodeNames[kind]
			result, messages, err := r.runWithMessages(localScript{
				Script: localrun.Script{Path: path, Env: r.objectEnv(job.view)}, object: job.view, printsCode: true,
			}, job.view.Type.WritesMessages)
			job.code[kind] = append(job.code[kind], cconfig.EndLine(result.stdout)...)
			job.messages = append(job.messages, messages...)
			// A job that reads messages runs alone, so it may add to them.
			if err == nil && job.view.Type.GencodeReadsMessages {
				r.messages.add(job.view.Name.String(), job.messages)
				job.messages, err = nil, r.messages.flush()
			}
			if job.err = firstError(err, r.keepOutput(job.n, job.stage, output{stderr: result.stderr})); job.err != nil {
				return
			}
		}
		// As in cdist 7, the object's gencode-remote can read it.
		if kind == localCode && !isBlank(job.code[kind]) {
			if job.err = job.n.dir.Write("code-local", job.code[kind]); job.err != nil {
				return
			}
		}
	}
}

func isBlank(code []byte) bool { return len(bytes.Trim(code, "\n")) == 0 }

// landOldest waits for the job that started first and queues its code.
func (w *walker) landOldest() error {
	job := w.inFlight[0]
	w.inFlight = w.inFlight[1:]
	<-job.ended
	n := job.n
	if job.err == nil {
		if err := w.queueCode(job); err != nil {
			return err
		}
	} else if w.aborted || !w.trouble(n, job.stage, job.err) {
		return nil
	}
	w.Done(n.at(finishing))
	return w.conclude(n)
}

func (r *run) queueCode(job *gencodeJob) error {
	n := job.n
	r.messages.add(n.Name.String(), job.messages)
	queue := r.queueFor(n, n.effects)
	for kind, code := range job.code {
		if kind == refreshCode && job.refreshAsks > 0 {
			n.refreshesServed = job.refreshAsks
			queue.effects = gather(queue.effects, r.refreshCauses(n))
		}
		if isBlank(code) {
			continue
		}
		s := queue.add(plan.Foreign(string(code)), kind == localCode)
		if kind == refreshCode {
			n.refreshStep, s.refresh = s, true
		}
		if n.kind.Nonparallel {
			r.typeLatest[n.kind] = r.round
		}
	}
	n.effects = queue.effects
	return nil
}

// storeCode writes $__object/code-remote from the steps that are rendered. Other
// types read it to learn whether the object changes.
func (r *run) storeCode(n *node) error {
	var code []byte
	for _, s := range n.steps {
		switch {
		case s.local || s.chore:
		case s.code == nil || !s.code.Foreign && (len(s.owners) > 1 || len(s.code.Shell) > 4<<10):
			code = append(code, ": 'see the combined script'\n"...)
		default:
			code = append(code, cconfig.EndLine([]byte(s.code.Shell))...)
		}
	}
	if len(code) == 0 {
		return nil
	}
	return n.dir.Write("code-remote", code)
}

// publishMessages precedes a script that reads $__messages_in.
func (r *run) publishMessages() error {
	for _, s := range r.queue.batched {
		if err := r.render(s); err != nil {
			return s.owners[0].failure("generate", err)
		}
	}
	r.queue.batched = nil
	return r.messages.flush()
}

func (r *run) warn(n *node, text string) { r.log(report.Warning, n.Name.String()+": "+text) }
