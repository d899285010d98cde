package host

import (
	"slices"

	"cdist/internal/report"
)

// Diff is one file's part of an object's report.
type Diff struct {
	Text string
	// Paths are the file's names.
	Paths []string
}

// heldReport waits until it is known whether its diffs may be shown.
type heldReport struct {
	object report.Object
	diffs  []Diff
}

// Report shows an object's result. A diff shows lines that the object does not own,
// and which a later one may make secret, so it waits for ReleaseReports. The
// reports after it wait too, to keep their order.
func (h *Host) Report(object report.Object, diffs []Diff) {
	if h.held = append(h.held, heldReport{object, diffs}); len(h.held) == 1 && len(diffs) == 0 {
		h.ReleaseReports()
	}
}

// HasSecrets reports whether the run has met a secret or a sensitive file so far.
func (h *Host) HasSecrets() bool { return h.Secrets.Any() || len(h.SecretFiles.Now) > 0 }

// ReleaseReports shows those that wait.
func (h *Host) ReleaseReports() {
	for _, held := range h.held {
		for _, diff := range held.diffs {
			held.object.Diff += h.shownDiff(diff)
		}
		h.Reporter.Object(h.Name, h.Secrets.maskObject(held.object))
	}
	h.held = nil
}

func (h *Host) shownDiff(diff Diff) string {
	switch {
	case h.Secrets.Holds(diff.Text) || slices.ContainsFunc(diff.Paths, func(path string) bool { return h.SecretFiles.Now[path] }):
		return ""
	case slices.ContainsFunc(diff.Paths, h.SecretFiles.WasSecret):
		return "No diff is shown for " + diff.Paths[0] + ", since the last run left a secret in it\n"
	}
	return diff.Text
}
