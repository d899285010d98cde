package facts

import (
	"bytes"
	"cmp"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/shell"
	"cdist/internal/textfile"
	"cdist/remote"
)

//go:embed run.sh
var runFunctions string

const (
	factDir = `"$cdist_work"/conf/facts`
	// defaultTimeout is in seconds.
	defaultTimeout = 30
	// outputLimit must agree with run.sh.
	outputLimit = 1 << 20
)

// program is an external or custom fact that runs on the target.
type program struct {
	path    string
	content []byte
	header
	// id names it on the target and in reports.
	id string
}

// readScript undoes what a Windows editor does to a script, as no shell or
// kernel on the target would.
func readScript(path string) ([]byte, error) {
	content, err := textfile.Read(path)
	if err != nil || binary(content) {
		return content, err
	}
	if first, _, _ := bytes.Cut(content, []byte("\n")); bytes.Contains(first, []byte("\r")) {
		content = []byte(textfile.UnixLines(string(content)))
	}
	return content, nil
}

func binary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

func (c *Catalog) loadProgram(path, id string) (*program, error) {
	content, err := readScript(path)
	if err != nil {
		return nil, err
	}
	if shell.IsScript(content) {
		if err := shell.CheckTyping(path, content); err != nil {
			c.warn(err.Error()) // A broken fact does not stop a run.
		}
	}
	p := &program{path: path, content: content, id: id}
	p.header, err = parseHeader(path, content, c.warn)
	return p, err
}

func (p *program) word() string { return factDir + "/program/" + p.id }

// invocation gives the arguments of run.sh's cdist_run.
func (p *program) invocation(remoteShell string) string {
	interpreter := remoteShell + " -e "
	if binary(p.content) {
		interpreter = ""
	} else if rest, named := bytes.CutPrefix(p.content, []byte("#!")); named {
		// What the kernel would do, but also where the work directory is noexec.
		line, _, _ := strings.Cut(string(rest), "\n")
		if words := strings.Fields(line); len(words) > 0 {
			interpreter = shell.Join(words...) + " "
		}
	}
	return fmt.Sprintf("%s %d %s%s", p.id, p.timeout, interpreter, p.word())
}

func sendPrograms(batch *remote.Batch, programs []*program) {
	batch.Setup("mkdir -p " + factDir + "/program " + factDir + "/bin")
	for _, p := range programs {
		batch.Put(p.word(), p.content)
	}
}

// quoteData quotes text that came from a target, where it may have held a NUL.
func quoteData(text string) string { return shell.Quote(strings.ReplaceAll(text, "\x00", "")) }

// outcome is what run.sh reports of one program or file.
type outcome struct {
	id string
	// status is an exit status, or a word that says why there is none.
	status         string
	stdout, stderr string
}

// newMarker returns the frame of a report: text that no output holds by chance.
func newMarker() string { return "cdist-" + rand.Text() }

// parseReport reads parts of the form "\nMARKER STATUS ID\nOUTPUT". A part with
// the status "stderr" belongs to the one before it.
func parseReport(report []byte, marker string) []outcome {
	var outcomes []outcome
	for _, part := range strings.Split(string(report), "\n"+marker+" ")[1:] {
		heading, output, _ := strings.Cut(part, "\n")
		status, id, _ := strings.Cut(heading, " ")
		if status != "stderr" {
			outcomes = append(outcomes, outcome{id: id, status: status, stdout: output})
		} else if len(outcomes) > 0 {
			outcomes[len(outcomes)-1].stderr = output
		}
	}
	return outcomes
}

// failure says why the output cannot be used, or is empty.
func (o outcome) failure(timeout int) string {
	reason := ""
	switch {
	case len(o.stdout) > outputLimit:
		reason = "is over the limit of 1 MiB"
	case o.status == "0":
		return ""
	case o.status == "timeout":
		reason = "timed out after " + strconv.Itoa(timeout) + " s and was killed"
	case o.status == "unreadable":
		reason = "cannot be read"
	default:
		reason = "failed with exit status " + cmp.Or(o.status, "unknown")
	}
	if stderr := strings.TrimSpace(o.stderr); stderr != "" {
		reason += ": " + stderr
	}
	return reason
}

// header is what the comments at the top of a program say.
type header struct {
	confines []confine
	weight   int
	timeout  int // seconds; 0 for none
	chunk    bool
}

// confine admits hosts where a fact has one of some values.
type confine struct {
	fact   string
	values []string
}

func (c confine) String() string { return c.fact + "=" + strings.Join(c.values, ",") }

// objection says why the host is not admitted, or is empty. A list is admitted
// if any of its items is.
func (c confine) objection(facts *Facts) string {
	actual, ok := facts.Get(c.fact)
	if !ok {
		actual, ok = facts.Get(strings.ToLower(c.fact))
	}
	if !ok {
		return fmt.Sprintf("confined to %s, but there is no such fact", c)
	}
	texts, _ := actual.Texts()
	for _, text := range texts {
		if slices.ContainsFunc(c.values, func(wanted string) bool { return strings.EqualFold(wanted, text) }) {
			return ""
		}
	}
	return fmt.Sprintf("confined to %s, but it is %s", c, actual.JSON())
}

func parseHeader(path string, content []byte, warn func(string)) (header, error) {
	const unset = math.MinInt
	h := header{weight: unset, timeout: defaultTimeout}
	inCode := binary(content)
	for index, line := range strings.Split(string(content), "\n") {
		line = strings.TrimSpace(line)
		comment, isComment := strings.CutPrefix(line, "#")
		inCode = inCode || !isComment && line != ""
		key, text, hasKey := strings.Cut(strings.TrimLeft(comment, "#"), ":")
		key, text = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(text)
		switch {
		case !isComment || !hasKey || !slices.Contains([]string{"confine", "weight", "timeout", "chunk"}, key):
		case inCode:
			if new(header).set(key, text) == nil {
				warn(fmt.Sprintf("%s:%d: %q has no effect here: move it above the first line of code", path, index+1, line))
			}
		default:
			if err := h.set(key, text); err != nil {
				return h, fmt.Errorf("%s:%d: %q: %w", path, index+1, line, err)
			}
		}
	}
	if h.weight == unset {
		h.weight = len(h.confines)
	}
	return h, nil
}

func (h *header) set(key, text string) error {
	switch key {
	case "confine":
		fact, list, _ := strings.Cut(text, "=")
		c := confine{fact: strings.TrimSpace(fact)}
		for item := range strings.SplitSeq(list, ",") {
			if item = strings.Trim(strings.TrimSpace(item), `"'`); item != "" {
				c.values = append(c.values, item)
			}
		}
		if c.fact == "" || strings.ContainsAny(c.fact, " \t!<>~") || c.values == nil || strings.Contains(list, "=") {
			return errors.New("write one FACT=VALUE,VALUE a line, such as os.family=Debian,Suse")
		}
		h.confines = append(h.confines, c)
	case "weight":
		weight, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return errors.New("the weight must be a whole number")
		}
		h.weight = int(weight)
	case "timeout":
		seconds, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "s")), 64)
		if inRange := seconds >= 0 && seconds <= math.MaxInt32; err != nil || !inRange {
			return errors.New("the timeout must be a number of seconds, or 0 for none")
		}
		// POSIX sleep takes no fractions.
		h.timeout = int(math.Ceil(seconds))
	case "chunk":
		var known bool
		h.chunk, known = map[string]bool{"yes": true, "true": true, "no": false, "false": false}[strings.ToLower(text)]
		if !known {
			return errors.New("write yes or no")
		}
	}
	return nil
}
