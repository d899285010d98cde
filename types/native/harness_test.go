package native

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/cconfig"
	"cdist/conf"
	"cdist/internal/plan"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/types"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// bench is a small engine that applies calls to a temporary directory on @local.
type bench struct {
	testing.TB
	root, site string
	session    *remote.Session
	host       plan.Host
	library    *types.Library
	claimed    map[string]bool
	// meddle runs between exploring and the script; separate forbids joining.
	meddle     func()
	separate   bool
	incomplete bool
	// drop, if set, picks steps that do not run, as after a failure of their requirements.
	drop func(index int) bool
}

// result is what one run did.
type result struct {
	changed, messages, warnings []string
	script, diff                string
	requests, steps             int
	err                         error
}

// noSecrets is a site without data.
type noSecrets struct{}

func (noSecrets) Any() bool                       { return false }
func (noSecrets) Holds(string) bool               { return false }
func (noSecrets) Mark(cconfig.Name)               {}
func (noSecrets) Covers(object *plan.Object) bool { return object.HoldsSecret() }

func newBench(t testing.TB, options remote.Options) *bench {
	dialer := remote.NewDialer()
	b := &bench{TB: t, root: must(filepath.EvalSymlinks(t.TempDir())), site: t.TempDir()}
	b.session = must(dialer.Open(t.Context(), must(remote.ParseTarget("@local")), options))
	t.Cleanup(func() { b.session.Close(); dialer.Close() })
	b.host = plan.Host{
		StateDir: t.TempDir(), ScratchDir: t.TempDir(),
		Secrets: noSecrets{}, SecretFiles: map[string]bool{}, WasSecret: func(string) bool { return false },
		Fact:   func(string) (string, bool) { return "", false },
		OfType: func(string) []*plan.Object { return nil },
		Render: func(_ *plan.Object, path string) ([]byte, error) { return []byte("rendered " + path), nil },
		Run: func(s plan.Script) ([]byte, error) {
			command := exec.Command("/bin/sh", append([]string{"-e", s.Path}, s.Args...)...)
			command.Env, command.Stdin = append(os.Environ(), s.Env...), strings.NewReader(string(s.Stdin))
			return command.Output()
		},
	}
	b.setup("umask 022")
	return b
}

func local(t testing.TB) *bench { return newBench(t, remote.Options{}) }

func (b *bench) setup(code string) {
	var batch remote.Batch
	batch.Setup(code)
	check(b.session.Do(b.Context(), &batch))
}

// sh runs shell code in the root and returns its output.
func (b *bench) sh(code string) string {
	b.Helper()
	command := exec.Command("/bin/sh", "-ec", "umask 022; "+code)
	command.Dir = b.root
	output, err := command.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", code, err, output)
	}
	return strings.TrimSpace(string(output))
}

func put(name, content string) {
	check(os.MkdirAll(filepath.Dir(name), 0o755))
	check(os.WriteFile(name, []byte(content), 0o644))
}

func (b *bench) put(name, content string) { put(b.root+"/"+name, content) }

func (b *bench) has(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(b.root + "/" + name); err != nil || string(got) != want {
		b.Errorf("%s holds %.200q (%v), want %.200q", name, got, err, want)
	}
}

func (b *bench) is(got, want any) {
	b.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		b.Errorf("got  %v\nwant %v", got, want)
	}
}

// objects parses calls whose words are separated by spaces, or else by "|". In a
// word, "@" stands for the root, and a leading "<" makes the rest the input.
func (b *bench) objects(calls []string) (objects []*plan.Object) {
	b.library = types.NewLibrary(must(conf.Open(conf.Search{Dirs: []string{"../..", b.site}})))
	dir := b.TempDir()
	for i, line := range calls {
		words := strings.Split(line, " ")
		if strings.Contains(line, "|") {
			words = strings.Split(line, "|")
		}
		object := &plan.Object{Type: must(b.library.Load(words[0])), Dir: fmt.Sprint(dir, "/", i), Order: []int{i}}
		var args []string
		for _, word := range words[1:] {
			if input, ok := strings.CutPrefix(word, "<"); ok {
				put(object.Dir+"/stdin", input)
				args = append(args, "--source", "-")
			} else {
				args = append(args, strings.ReplaceAll(word, "@", b.root))
			}
		}
		call := must(object.Type.ParseCall(args))
		object.Name = cconfig.Name{Type: words[0], ID: must(cconfig.CleanID(call.ID))}
		object.Parameters, object.Sensitive = must(object.Type.Normalize(call.Given, nil)), call.Meta.Sensitive
		for name, values := range must(object.Type.Defaults(object.Name.ID, object.Parameters, nil)) {
			object.Parameters[name] = values
		}
		object.Identity = object.Type.Identity(object.Name.ID, object.Parameters)
		objects = append(objects, object)
	}
	return objects
}

type queue struct {
	bench  *bench
	steps  []plan.Step
	queued bool
}

func (q *queue) Add(step plan.Step, _ ...plan.Step)   { q.steps, q.queued = append(q.steps, step), true }
func (q *queue) CanJoin(plan.Step, ...plan.Step) bool { return !q.bench.separate }
func (q *queue) Join(plan.Step, ...plan.Step)         { q.queued = true }
func (q *queue) TreeKnown() bool                      { return !q.bench.incomplete }
func (q *queue) Await(plan.Pending) error             { return nil }

func (q *queue) AwaitTree() error {
	if q.bench.incomplete {
		return plan.ErrNeedsWholeTree
	}
	return nil
}

func (b *bench) newDriver() plan.Driver {
	b.host.WorkDir = b.TempDir()
	check(os.Mkdir(b.host.WorkDir+"/payload", 0o700))
	var d plan.Driver
	b.host.Load = func(name string) (*types.Type, plan.Driver, error) {
		kind, err := b.library.Load(name)
		return kind, d, err
	}
	b.host.Claimed = func(key string) bool { return b.claimed[key] }
	d = NewDriver(b.host)
	return d
}

// explore asks until try lacks nothing.
func (b *bench) explore(d plan.Driver, r *result, try func() error) error {
	for {
		if err := try(); !errors.Is(err, plan.ErrUnexplored) {
			return err
		}
		var batch remote.Batch
		if answered := d.Ask(&batch); answered != nil {
			if r.requests++; r.requests > 100 {
				b.Fatal("the driver keeps asking")
			}
			check(b.session.Do(b.Context(), &batch))
			check(answered())
		}
	}
}

func (b *bench) run(calls ...string) result {
	objects := b.objects(calls)
	return b.runObjects(b.newDriver(), objects, objects)
}

func (b *bench) runObjects(d plan.Driver, declared, generated []*plan.Object) (r result) {
	b.claimed = map[string]bool{}
	for _, object := range declared {
		var relations plan.Relations
		if relations, r.err = d.Declare(object); r.err != nil {
			return r
		}
		for _, claim := range relations.Claims {
			b.claimed[claim.Key] = true
		}
	}
	for _, object := range generated {
		d.Prefetch(object)
	}
	q := &queue{bench: b}
	for _, object := range generated {
		var outcome plan.Outcome
		q.queued = false
		if r.err = b.explore(d, &r, func() (err error) { outcome, err = d.Generate(object, q); return err }); r.err != nil {
			return r
		}
		if q.queued {
			r.changed = append(r.changed, object.Name.String())
		}
		r.messages, r.warnings = append(r.messages, outcome.Messages...), append(r.warnings, outcome.Warnings...)
	}
	codes := make([]plan.Code, len(q.steps))
	for i, step := range q.steps {
		if codes[i], r.err = step.Render(); r.err != nil {
			return r
		}
		r.script, r.diff, r.steps = r.script+codes[i].Shell, r.diff+codes[i].Diff, i+1
	}
	if b.meddle != nil {
		b.meddle()
	}
	for i := 0; i < len(codes) && r.err == nil && !b.host.DryRun; i++ {
		if b.drop != nil && b.drop(i) {
			q.steps[i].(plan.Failer).Failed()
		} else {
			r.err = b.execute(q.steps[i], codes[i])
		}
	}
	d.Forget()
	return r
}

func (b *bench) execute(step plan.Step, code plan.Code) (err error) {
	for attempt := 0; ; attempt++ {
		for _, upload := range code.Uploads {
			content := must(upload.Open())
			check(b.session.Upload(b.Context(), upload.Path, content, upload.Size))
			content.Close()
		}
		var batch remote.Batch
		reply := batch.Run(remote.Command{Code: fmt.Sprintf("cdist_work=%s cdist_state=%s\n%s\nset -e\n%s",
			shell.Quote(b.host.WorkDir), shell.Quote(b.host.StateDir), code.Library, code.Shell)})
		if err := b.session.Do(b.Context(), &batch); err != nil || reply.Status == 0 {
			return err
		}
		if reply.Status != plan.StaleStatus || attempt == 3 {
			return fmt.Errorf("status %d: %s", reply.Status, reply.Stderr)
		}
		if err := step.(plan.Rereader).Reread(b.Context(), b.session); err != nil {
			return err
		}
		if code, err = step.Render(); err != nil {
			return err
		}
	}
}

// apply runs the calls, and checks that a second run finds nothing to do.
func (b *bench) apply(calls ...string) result {
	b.Helper()
	first := b.run(calls...)
	if first.err != nil {
		b.Fatal(first.err)
	}
	b.meddle = nil
	if second := b.run(calls...); second.err != nil || second.steps > 0 {
		b.Fatalf("the second run changes %v (%v)\n%s", second.changed, second.err, second.script)
	}
	b.is(b.sh("find . -name '.cdist-*'"), "")
	return first
}

func (b *bench) refuse(cause string, calls ...string) result {
	b.Helper()
	r := b.run(calls...)
	if r.err == nil || !strings.Contains(r.err.Error(), cause) {
		b.Errorf("got the error %v, want one about %q", r.err, cause)
	}
	b.is(b.sh("find . -name '.cdist-*'"), "")
	return r
}

// listing gives "name mode" for the entries below the root.
func (b *bench) listing() string {
	var lines []string
	check(filepath.Walk(b.root, func(name string, info os.FileInfo, err error) error {
		if name != b.root && err == nil {
			mode := info.Mode().String()
			if target, err := os.Readlink(name); err == nil {
				mode = "-> " + target
			}
			lines = append(lines, name[len(b.root)+1:]+" "+mode)
		}
		return err
	}))
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

// backups gives the contents in the bucket, sorted.
func (b *bench) backups() (contents []string) {
	for _, name := range must(filepath.Glob(b.host.StateDir + "/bucket/*/*[0-9]")) {
		contents = append(contents, string(must(os.ReadFile(name))))
	}
	slices.Sort(contents)
	return contents
}
