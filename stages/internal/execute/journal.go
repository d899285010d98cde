package execute

import (
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/journal"
	"cdist/internal/plan"
	"cdist/internal/script"
	"cdist/stages/internal/queue"
)

// journalCode precedes a step's code. The write path notes its own entries; this
// notes those for an author's code, and names the step's objects.
func (e *Executor) journalCode(s *queue.Step) (code string) {
	if e.host.Target.Journal == nil || !s.Acts() {
		return ""
	}
	for i, o := range s.Owners {
		if entry := e.entryCode(s, o, entryID(s, i)); entry != "" && !slices.Contains(s.Owners[:i], o) {
			code += e.author(s, o).Code() + entry
		}
	}
	return code + e.author(s, s.Owners...).Code()
}

func entryID(s *queue.Step, owner int) string { return fmt.Sprintf("s%d_%d", s.Number, owner) }

func (e *Executor) entryCode(s *queue.Step, o *plan.Object, id string) string {
	kept := journal.Script{Verb: journal.Undo, Shell: e.host.TargetShell(), Type: o.Type.Name, ObjectID: o.Name.ID, Text: s.Undo[o.Name]}
	switch {
	case s.RebootLimit != nil:
		return journal.Entry{Verb: journal.Lasting, ID: id, Args: []string{"a reboot is not repeated; reboot the host if what is taken back needs that"}}.Code()
	case s.Purpose == queue.Refresh || s.Purpose == queue.OnChange:
		kept.Verb, kept.Text = journal.Refresh, s.Code.Shell
	case s.IsLasting(o.Name):
		return journal.Entry{Verb: journal.Lasting, ID: id, Args: []string{"its type has no undo code for this"}}.Code()
	case kept.Text == "":
		return ""
	}
	// Secrets stay on the target only where the code needs them.
	if s.Part.Sensitive && !strings.Contains(kept.Text, "__object") {
		return kept.Code(id)
	}
	kept.Parameters = map[string][]byte{}
	for name, values := range o.Parameters {
		kept.Parameters[name] = cconfig.EncodeParameter(values, plan.Schema{Type: o.Type}.Multiple(name))
	}
	return kept.Code(id)
}

// author hides the path too if a secret stands in a name, or in the write path's
// code, which never holds secret content.
func (e *Executor) author(s *queue.Step, owners ...*plan.Object) journal.Author {
	secrets, author := &e.host.Secrets, journal.Author{Secrecy: journal.Open}
	inCode := secrets.Mask(s.Code.Shell) != s.Code.Shell
	if inCode && !s.Code.Foreign {
		author.Secrecy = journal.SecretPath
	} else if inCode || s.Part.Sensitive {
		author.Secrecy = journal.SecretContent
	}
	for _, o := range owners {
		name := secrets.Mask(o.Name.String())
		if author.Objects = append(author.Objects, name); name != o.Name.String() {
			author.Secrecy = journal.SecretPath
		}
	}
	return author
}

// authors gives the code that names the objects of each of a shortcut's steps.
func (e *Executor) authors(steps []*queue.Step) func(plan.Simple) string {
	codes := map[plan.Simple]string{}
	for _, s := range steps {
		codes[s.Code.Simple] = e.journalCode(s)
	}
	return func(member plan.Simple) string { return codes[member] }
}

// localJournalCode is journalCode for a step that no script surrounds.
func (e *Executor) localJournalCode(s *queue.Step) string {
	return e.host.Target.Journal.Library() + e.journalCode(s)
}

// learnOfJournal follows a part's end. Every change that succeeds has noted an entry.
func (e *Executor) learnOfJournal(p *part, result script.Result) {
	s := p.steps[0]
	if result.Status == 0 && s.Purpose == queue.Change && (s.Code.Library != "" || len(s.Owners) > 0 && s.IsLasting(s.Owners[0].Name)) {
		e.host.Target.Journal.Exists = true
	}
}
