package script

import (
	"bytes"
	"strconv"
	"strings"
)

// largestOutput bounds what is kept of one stream of one part: its end.
const largestOutput = 64 << 10

// Result is what became of one part.
type Result struct {
	Started, Ended bool
	Status         int
	// Stderr holds both streams of a part that cannot start daemons.
	Stdout, Stderr []byte
	// Streamed is set if all of the output has been given to OnLive.
	Streamed bool
}

// Progress takes a running script's output. Read Results once it has ended.
type Progress struct {
	Results []Result
	// OnLive gets what a Live part prints on "stdout" or "stderr", in any pieces.
	OnLive func(part int, stream string, output []byte)

	marker  []byte
	onBegin func(part, pid int)
	unread  []byte
	stream  *[]byte
	// live, if set, takes the output in place of stream.
	live func([]byte)
}

// Follow returns the writer for the script's stdout. It calls onBegin as each
// part starts, with the script's process id on the target.
func (s *Script) Follow(onBegin func(part, pid int)) *Progress {
	return &Progress{Results: make([]Result, len(s.Parts)), marker: []byte("\n" + s.marker() + " "), onBegin: onBegin}
}

func (p *Progress) Write(data []byte) (int, error) {
	const longestEvent = 64
	p.unread = append(p.unread, data...)
	for {
		before, after, found := bytes.Cut(p.unread, p.marker)
		if !found {
			// The end may be the start of a marker.
			certain := max(len(p.unread)-len(p.marker), 0)
			p.keep(p.unread[:certain])
			p.unread = p.unread[certain:]
			return len(data), nil
		}
		event, rest, complete := bytes.Cut(after, []byte("\n"))
		if !complete && len(event) < longestEvent {
			return len(data), nil
		}
		p.keep(before)
		p.handle(strings.Fields(string(event)))
		p.unread = rest
	}
}

func (p *Progress) keep(output []byte) {
	if p.live != nil {
		p.live(output)
	} else if p.stream != nil {
		*p.stream = append(*p.stream, output...)
		*p.stream = (*p.stream)[max(len(*p.stream)-largestOutput, 0):]
	}
}

func (p *Progress) handle(event []string) {
	if len(event) < 2 {
		return
	}
	part, err := strconv.Atoi(event[1])
	if err != nil || part < 0 || part >= len(p.Results) {
		return
	}
	result := &p.Results[part]
	switch p.live = nil; event[0] {
	case "live-stdout", "live-stderr":
		p.live = func(output []byte) {
			if p.OnLive != nil && len(output) > 0 {
				p.OnLive(part, strings.TrimPrefix(event[0], "live-"), output)
			}
		}
	case "live-pause":
		result.Streamed = len(event) == 3
	case "begin":
		result.Started, p.stream = true, &result.Stderr
		pid, _ := strconv.Atoi(event[len(event)-1]) // 0 names no process
		p.onBegin(part, pid)
	case "stdout":
		p.stream = &result.Stdout
	case "stderr":
		p.stream = &result.Stderr
	case "end":
		result.Status, err = strconv.Atoi(event[len(event)-1])
		result.Ended, p.stream = err == nil && len(event) == 3, nil
	}
}
