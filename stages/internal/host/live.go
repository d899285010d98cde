package host

import (
	"bytes"
	"cmp"

	"cdist/internal/report"
)

// Doing tells the status line what the host is busy with.
func (h *Host) Doing(activity string) {
	if h.Reporter != nil {
		h.Reporter.Doing(h.Name, h.Secrets.Mask(activity))
	}
}

// Streams reports whether the user wants to see output as it comes.
func (h *Host) Streams() bool { return cmp.Or(h.LogLevel, report.Warning) <= report.Info }

// LiveOutput shows one stream of running code, in masked lines.
type LiveOutput struct {
	host          *Host
	label, stream string
	held          []byte
	// skipping is set within a line that is left out.
	skipping bool
}

// Live returns the writer for a stream, "stdout" or "stderr". The label is the name of
// the object whose code it is, if there is just one. Flush it when the code has ended.
func (h *Host) Live(label, stream string) *LiveOutput {
	return &LiveOutput{host: h, label: label, stream: stream}
}

// Write holds back an unfinished line, and lines that a secret may go on from.
func (o *LiveOutput) Write(data []byte) (int, error) {
	start := len(o.held)
	o.held = append(o.held, data...)
	if last := bytes.LastIndexByte(data, '\n'); last >= 0 {
		if end := start + last + 1; !o.host.Secrets.values.MayGoOn(string(o.held[:end])) {
			o.show(end)
		}
	}
	// Cut elsewhere, a line could split a secret, so an endless one is left out.
	if len(o.held) > largestLog {
		o.host.Reporter.Stream(o.host.Name, o.host.Secrets.Mask(o.label), o.stream, "[1 MiB of a very long line is left out]")
		o.held, o.skipping = nil, true
	}
	return len(data), nil
}

// Flush shows what has been held back.
func (o *LiveOutput) Flush() { o.show(len(o.held)) }

func (o *LiveOutput) show(end int) {
	lines, h := o.held[:end], o.host
	if o.skipping {
		_, lines, _ = bytes.Cut(lines, []byte("\n"))
	}
	if len(lines) > 0 {
		h.Reporter.Stream(h.Name, h.Secrets.Mask(o.label), o.stream, h.Secrets.MaskOutput(o.label, string(lines)))
	}
	o.held, o.skipping = o.held[end:], false
}
