package host

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/internal/report"
	"cdist/types"
)

// TranscriptDir, in $__global, has a directory for each type that has transcripts.
const TranscriptDir = "transcript"

// Transcripts holds what providers and mappers have seen, for their authors. It
// shows none of it before the run's end, since any later object may make it secret.
type Transcripts struct {
	host *Host
	tree Tree
	runs []plan.Transcript
	// latest finds a script's last run by its path.
	latest     map[string]int
	provisions map[cconfig.Name]plan.Provision
	// choices holds what was last logged for each type.
	choices map[*types.Type][]string
}

func newTranscripts(h *Host, tree Tree) Transcripts {
	return Transcripts{
		host: h, tree: tree, latest: map[string]int{},
		provisions: map[cconfig.Name]plan.Provision{}, choices: map[*types.Type][]string{},
	}
}

func pathOf(run plan.Transcript) string { return path.Join(run.Types[0].Name, run.Name) }

// keep forgets the script's earlier run, unless the user wants to see each.
func (t *Transcripts) keep(run plan.Transcript) {
	name := pathOf(run)
	if i, known := t.latest[name]; known && !t.host.ShowOutput && t.host.LogLevel > report.Trace {
		t.runs[i] = run
		return
	}
	t.latest[name], t.runs = len(t.runs), append(t.runs, run)
}

func (t *Transcripts) provided(object *plan.Object, provision plan.Provision) {
	t.provisions[object.Name] = provision
	if !slices.Equal(t.choices[object.Type], provision.Choice) {
		t.choices[object.Type] = provision.Choice
		for _, line := range provision.Choice {
			t.host.Log(report.Debug, object.Type.Name+": provider "+line)
		}
	}
}

// Provision tells which provider has served an object, and the lines that it found.
func (t *Transcripts) Provision(object *plan.Object) (choice, found []string) {
	provision := t.provisions[object.Name]
	if len(provision.Found) == 0 {
		return provision.Choice, nil
	}
	c := censor{kinds: []*types.Type{object.Type}, all: t.host.Secrets.CoversValues(object)}
	text := t.host.Secrets.Mask(c.records(string(record.Format(provision.Found))))
	return provision.Choice, strings.Split(strings.TrimSuffix(text, "\n\n"), "\n")
}

// Release ends a run. It writes each script's last run to $__global, and shows the
// stderr of all with -S, and everything at the highest log level.
func (t *Transcripts) Release() (err error) {
	h := t.host
	for i, run := range t.runs {
		name, streams := pathOf(run), t.masked(run)
		for j, stream := range []string{"stdin", "stdout", "stderr"} {
			text := streams[j][:min(len(streams[j]), largestLog)]
			if text == "" {
				continue
			}
			if h.LogLevel == report.Trace || h.ShowOutput && stream == "stderr" {
				h.Reporter.Output(h.Name, name, stream, text)
			}
			if t.latest[name] == i {
				err = cmp.Or(err, h.Global.Write(path.Join(TranscriptDir, name+"."+stream), []byte(text)))
			}
		}
	}
	t.runs = nil
	return err
}

// masked gives a run's stdin, stdout and stderr.
func (t *Transcripts) masked(run plan.Transcript) [3]string {
	h, c := t.host, censor{kinds: run.Types}
	content, records := string(run.Stdin), string(run.Stdout)
	if run.ReadsRecords {
		content, records = records, content
	}
	c.all = slices.ContainsFunc(run.Types, func(kind *types.Type) bool {
		return slices.ContainsFunc(t.tree.OfType(kind.Name), h.Secrets.CoversValues)
	})
	secretFile := slices.ContainsFunc(run.Files, func(file string) bool { return h.SecretFiles.Now[file] || h.SecretFiles.WasSecret(file) })
	// Unless the type says which properties are secret, any part of such a file may be.
	c.all = c.all || secretFile && !c.knowsSecrets()
	if content != "" && (c.all || c.knowsSecrets()) {
		c.hidden, content = append(c.hidden, content), Hidden+"\n"
	}
	stdin, stdout := h.Secrets.Mask(content), h.Secrets.Mask(c.records(records))
	if run.ReadsRecords {
		stdin, stdout = stdout, stdin
	}
	return [3]string{stdin, stdout, h.Secrets.values.Mask(string(run.Stderr), c.hidden...)}
}

// censor takes out of records the secrets that only the target knows.
type censor struct {
	kinds []*types.Type
	// all is set if any value may be one.
	all bool
	// hidden collects what it has taken out, which a script may repeat on stderr.
	hidden []string
}

func (c *censor) knowsSecrets() bool {
	return slices.ContainsFunc(c.kinds, func(kind *types.Type) bool {
		return slices.ContainsFunc(kind.Attributes, func(a *types.Attribute) bool { return a.Sensitive })
	})
}

// records also takes malformed text. Where there are secrets, it shows only the
// lines that are known to hold none.
func (c *censor) records(text string) string {
	if !c.all && !c.knowsSecrets() {
		return text
	}
	var shown strings.Builder
	for line := range strings.Lines(text) {
		name, value, isProperty := strings.Cut(line, "=")
		declared, sensitive := name == "id", c.all
		for _, kind := range c.kinds {
			if a := kind.Attribute(name); a != nil {
				declared, sensitive = true, sensitive || a.Sensitive
			}
		}
		switch {
		case line == "\n" || isProperty && declared && !sensitive:
			shown.WriteString(line)
		case isProperty && declared:
			shown.WriteString(name + "=" + Hidden + "\n")
			c.hidden = append(c.hidden, value)
		default:
			shown.WriteString(Hidden + "\n")
			c.hidden = append(c.hidden, line, value)
		}
	}
	return shown.String()
}
