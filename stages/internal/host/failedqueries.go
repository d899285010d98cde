package host

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"

	"cdist/internal/localrun"
	"cdist/internal/report"
)

// UnheededFailure is a failed query whose output was used. It is the cause of
// whatever else goes wrong in its script.
type UnheededFailure struct{ *report.Failure }

func (u *UnheededFailure) Unwrap() error { return u.Failure }

func isQuery(call localrun.Call) bool {
	return call.Command == "cdist" && len(call.Args) > 0 && call.Args[0] != "collect" && call.Args[0] != "each"
}

// failedQueries follows one script, since a shell often drops a command's status.
type failedQueries struct {
	mutex      sync.Mutex
	unreadable *report.Failure
	unheeded   *localrun.Call
	untested   []complaint
}

type complaint struct{ position, text string }

func (f *failedQueries) watch(serve func(localrun.Call) int) func(localrun.Call) int {
	return func(call localrun.Call) int {
		if call.Command != "cdist" {
			return serve(call)
		}
		var said strings.Builder
		call.Stderr = io.MultiWriter(&said, call.Stderr)
		status := serve(call)
		if status == 0 {
			return 0
		}
		f.mutex.Lock()
		defer f.mutex.Unlock()
		switch c := (complaint{call.Position.String(), said.String()}); {
		case f.unheeded != nil || slices.Contains(f.untested, c):
		case call.Unheeded():
			f.unheeded = &call
		case isQuery(call) && c.text != "" && !call.Tested():
			f.untested = append(f.untested, c)
		}
		return status
	}
}

// noteUnreadable fails the script even if it tests the call, since it would take a
// value that cannot be read for one that is not set.
func (f *failedQueries) noteUnreadable(call localrun.Call, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.unreadable == nil {
		f.unreadable = &report.Failure{Position: call.Position.String(), Message: err.Error()}
	}
}

// judge follows the script's end. It adds a warning for each complaint that the script
// has neither expected nor discarded.
func (f *failedQueries) judge(output *Output) *UnheededFailure {
	if f.unreadable != nil {
		return &UnheededFailure{f.unreadable}
	}
	if f.unheeded != nil {
		return &UnheededFailure{&report.Failure{
			Position: f.unheeded.Position.String(), Stderr: string(output.Stderr),
			Message: "a cdist command failed, and the script went on with its empty output",
			Hint:    "if that is meant, give it --default VALUE, or follow it with || true",
		}}
	}
	for _, c := range f.untested {
		if bytes.Contains(output.Stderr, []byte(c.text)) {
			output.Warnings = append(output.Warnings, c.position+": "+strings.TrimSpace(c.text))
		}
	}
	return nil
}
