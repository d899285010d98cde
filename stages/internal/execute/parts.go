package execute

import (
	"fmt"
	"slices"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/script"
	"cdist/stages/internal/host"
	"cdist/stages/internal/queue"
)

const (
	fewestInShortcut = 3
	// mostFailedShortcuts ends the attempts, since after each the rest of the script is sent again.
	mostFailedShortcuts = 3
)

// part is one step's share of a script, or that of a shortcut for several.
type part struct {
	script.Part
	steps    []*queue.Step
	code     *plan.Code
	shortcut plan.Shortcut
	// uploaded counts the code's uploads that are on the target. A single step keeps that count.
	uploaded *int
}

// divide lets runs of simple steps share their processes on the target.
func (e *Executor) divide(steps []*queue.Step) (parts []*part) {
	for len(steps) > 0 {
		p := e.shortcutPart(steps)
		if p == nil {
			p = e.singlePart(steps[0])
		}
		parts, steps = append(parts, p), steps[len(p.steps):]
	}
	return parts
}

func (e *Executor) singlePart(s *queue.Step) *part {
	p := &part{Part: s.Part, steps: []*queue.Step{s}, code: s.Code, uploaded: &s.Uploaded}
	p.Code, p.Libraries, p.MayStartDaemons, p.Sensitive = s.Code.Shell, []string{s.Code.Library}, !s.Planned.Predicted(), e.isSensitive(s)
	p.Live = e.host.Streams() && p.MayStartDaemons && !s.Part.Sensitive && s.Purpose != queue.Bookkeeping
	if s.Code.Foreign {
		p.Code = e.host.Target.CodeRemote(s.Context, s.Code.Shell)
	}
	p.Code = e.journalCode(s) + p.Code
	return p
}

func (e *Executor) isSensitive(s *queue.Step) bool {
	return s.Part.Sensitive || e.host.Secrets.Mask(s.Code.Shell) != s.Code.Shell
}

// shortcutPart takes as many of the first steps as fit; nil if those are too few.
func (e *Executor) shortcutPart(steps []*queue.Step) *part {
	first := steps[0]
	if !e.isSimple(first) || e.failedShortcuts >= mostFailedShortcuts {
		return nil
	}
	p := &part{steps: steps[:1], shortcut: first.Code.Simple.NewShortcut(), uploaded: new(int)}
	members := map[int]plan.Simple{first.Number: first.Code.Simple}
	for _, s := range steps[1:] {
		// A debt is taken back, and a time limit set, for a whole part. So those need one owner.
		sameOwner := s.Part.Heading == first.Part.Heading
		if !e.isSimple(s) || !sameOwner && (first.Owes || s.Owes || e.host.Timeout > 0) {
			break
		}
		var after []plan.Simple
		for _, number := range s.After {
			if member := members[number]; member != nil {
				after = append(after, member)
			}
		}
		if !p.shortcut.Add(s.Code.Simple, after, sameOwner) {
			break
		}
		members[s.Number], p.steps = s.Code.Simple, steps[:len(p.steps)+1]
	}
	if len(p.steps) < fewestInShortcut {
		return nil
	}
	// The steps of one owner have the same notes.
	owners := slices.CompactFunc(slices.Clone(p.steps), func(a, b *queue.Step) bool { return a.Part.Heading == b.Part.Heading })
	var notes, headings []string
	for _, s := range owners {
		notes, headings = append(notes, s.Part.Before), append(headings, s.Part.Heading)
	}
	code, err := p.shortcut.Render(strings.Join(notes, ""), e.authors(p.steps))
	if err != nil {
		return nil // The step that is the cause meets it again.
	}
	p.code, p.Code, p.Libraries = &code, code.Shell, []string{first.Code.Library, code.Library}
	p.Heading, p.Sensitive = strings.Join(headings, ", "), slices.ContainsFunc(p.steps, e.isSensitive)
	if takeBack := owners[len(owners)-1].Part.OnFailure; takeBack != "" {
		p.OnFailure = fmt.Sprintf("[ $part_status -ne %d ] || %s", plan.UndoneStatus, takeBack)
	}
	return p
}

func (e *Executor) isSimple(s *queue.Step) bool {
	return s.Code.Simple != nil && s.Part.OnSuccess == "" && s.Undo == nil && !e.alone[s]
}

// settleShortcut leaves the steps that a shortcut has not done queued, to run alone.
func (e *Executor) settleShortcut(p *part, result script.Result) {
	if result.Status != 0 {
		e.failedShortcuts++
		e.host.Log(report.Debug, fmt.Sprintf("a shortcut has failed, so its %d steps run one by one: %s", len(p.steps), result.Stderr))
	}
	for _, s := range p.steps {
		if s.Stderr = nil; result.Status == 0 || p.shortcut.Done(s.Code.Simple, result.Stderr) {
			s.State = queue.Succeeded
		} else {
			e.alone[s] = true
		}
	}
}

func (p *part) learnSecrets(h *host.Host) {
	for _, s := range p.steps {
		for _, payload := range s.Code.Uploads {
			if payload.Sensitive {
				h.Secrets.LearnContent(payload)
			}
		}
	}
}

func (p *part) markUnknown() {
	for _, s := range p.steps {
		s.State = queue.Unknown
	}
}
