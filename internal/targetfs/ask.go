package targetfs

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cdist/internal/plan"
	"cdist/internal/shell"
	"cdist/internal/writepath"
	"cdist/remote"
)

//go:embed probe.sh
var probeScript string

var probeLibrary = sync.OnceValue(func() string { return writepath.ForProbes() + shell.Compact(probeScript) })

const (
	// maxAnswer bounds all that one request brings back.
	maxAnswer = 256 << 20
	// maxArguments keeps a command line below the smallest limit in use.
	maxArguments = 100 << 10
	// maxRequests ends the chase after a file system that keeps changing.
	maxRequests = 2 * maxLinks
)

// questions are what the next request will ask.
type questions struct {
	paths    map[string]Need
	links    map[string]bool
	globs    map[[2]string]bool
	outputs  map[string]bool
	accounts map[account]bool
}

func note[K comparable, V any](set *map[K]V, key K, value V) {
	if *set == nil {
		*set = map[K]V{}
	}
	(*set)[key] = value
}

func (q *questions) path(name string, need Need) { note(&q.paths, name, q.paths[name]|need) }
func (q *questions) link(name string)            { note(&q.links, name, true); q.path(name, 0) }
func (q *questions) glob(dir, pattern string)    { note(&q.globs, [2]string{dir, pattern}, true) }
func (q *questions) output(code string)          { note(&q.outputs, code, true) }
func (q *questions) account(a account)           { note(&q.accounts, a, true) }

// request is one set of questions on its way.
type request struct {
	questions
	// mark starts each record of the answer. No content can hold it by design.
	mark string
	// detour is a random way to spell the root directory, for the same purpose.
	detour string
	// all holds the paths and their ancestors, parents first.
	all      []string
	commands []string
	script   strings.Builder
}

// Ask adds the noted questions to a batch, and returns the function that takes
// in the answers after the batch has run; nil if there is nothing to ask.
func (fs *FS) Ask(batch *remote.Batch) (answered func() error) {
	q := fs.wanted
	fs.wanted = questions{}
	recovering := !fs.recovered
	fs.recovered = true
	r := &request{questions: q, mark: "@" + rand.Text()[:16], detour: newDetour()}
	r.script.WriteString("set +ef\ncdist_mark=" + r.mark + " cdist_detour=" + r.detour + "\n")
	if fs.stateDir != "" {
		r.script.WriteString("cdist_state=" + shell.Quote(fs.stateDir) + "\n")
	}
	if recovering {
		r.script.WriteString("cdist_recover || exit\n")
		r.script.WriteString(`[ -z "$cdist_repaired" ] || printf '%srepaired %s' "$cdist_mark" "$cdist_repaired"` + "\n")
	}
	if len(q.paths)+len(q.outputs)+len(q.accounts) > 0 {
		r.compose(fs.system)
	} else if !recovering {
		return nil
	}
	r.script.WriteString(`printf '%sfinished ' "$cdist_mark"` + "\n")
	batch.Define(probeLibrary())
	reply := batch.Run(remote.Command{Code: r.script.String(), Label: "exploring files", Limit: maxAnswer})
	return func() error {
		if !reply.Done || reply.Status != 0 {
			return fmt.Errorf("exploring files failed with status %d: %s", reply.Status, strings.TrimSpace(string(reply.Stderr)))
		}
		return fs.take(r, reply.Stdout)
	}
}

func newDetour() string {
	detour := "/."
	for _, c := range rand.Text() {
		detour += [...]string{"/.", "//.", "///.", "////."}[c%4]
	}
	return detour
}

// Explore calls try, and asks the target, until try lacks no more facts.
func (fs *FS) Explore(ctx context.Context, session *remote.Session, try func() error) error {
	for range maxRequests {
		if err := try(); !errors.Is(err, plan.ErrUnexplored) {
			return err
		}
		var batch remote.Batch
		if answered := fs.Ask(&batch); answered != nil {
			if err := session.Do(ctx, &batch); err != nil {
				return err
			}
			if err := answered(); err != nil {
				return err
			}
		}
	}
	return errors.New("the target's files keep changing while they are explored")
}

func (r *request) compose(known *system) {
	if known == nil {
		r.script.WriteString("cdist_identify\n")
	} else {
		r.script.WriteString(known.assignments())
	}
	passed := map[string]bool{"/": true}
	var digests, oddDigests, reads, followedReads, lists []string
	for _, name := range slices.Sorted(maps.Keys(r.paths)) {
		for end := strings.LastIndexByte(name, '/'); end > 0 && !passed[name[:end]]; end = strings.LastIndexByte(name[:end], '/') {
			passed[name[:end]] = true
		}
		switch need := r.paths[name]; {
		case need&Bytes != 0 && need&Follow != 0:
			followedReads = append(followedReads, name)
		case need&Bytes != 0:
			reads = append(reads, name)
		case need&Digest != 0 && (need&Follow != 0 || strings.ContainsFunc(name, isEscapedInSums)):
			oddDigests = append(oddDigests, name)
		case need&Digest != 0:
			digests = append(digests, name)
		}
		if r.paths[name]&Names != 0 {
			lists = append(lists, name)
		}
	}
	followed := maps.Clone(passed)
	for name, need := range r.paths {
		passed[name] = true
		if need&Follow != 0 {
			followed[name] = true
		}
	}
	r.all = slices.Sorted(maps.Keys(passed))
	r.call("cdist_status", r.all)
	r.call("cdist_pass", slices.Sorted(maps.Keys(followed)))
	r.call("cdist_readlinks", slices.Sorted(maps.Keys(r.links)))
	r.call("cdist_digests", digests)
	r.call("cdist_single_digests", oddDigests)
	r.call("cdist_read stay", reads)
	r.call("cdist_read follow", followedReads)
	r.call("cdist_list", lists)
	for glob := range r.globs {
		r.call("cdist_match", glob[:])
	}
	r.commands = slices.Sorted(maps.Keys(r.outputs))
	for i, code := range r.commands {
		fmt.Fprintf(&r.script, "cdist_output %d %s\n", i, shell.Quote(code))
	}
	names := map[Database][]string{}
	for a := range r.accounts {
		names[a.database] = append(names[a.database], a.name)
	}
	r.call("cdist_accounts passwd", names[Users])
	r.call("cdist_accounts group", names[Groups])
}

func isEscapedInSums(r rune) bool { return r < ' ' || r == '\\' }

// call passes words to a function, in as many calls as their length demands.
func (r *request) call(function string, words []string) {
	for len(words) > 0 {
		r.script.WriteString(function)
		for size := 0; len(words) > 0 && size < maxArguments; words = words[1:] {
			r.script.WriteString(" " + shell.Quote(words[0]))
			size += len(words[0]) + 64
		}
		r.script.WriteByte('\n')
	}
}
