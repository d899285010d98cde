package report

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
)

func renderJSON(t *testing.T, run func(Printer)) string {
	t.Helper()
	var out strings.Builder
	printer := NewJSON(&out, Warning)
	run(printer)
	if err := printer.Close(); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(out.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("no JSON: %s", line)
		}
	}
	return regexp.MustCompile(`"time":"[^"]*",|,"elapsed_ms":[\d.]+`).ReplaceAllString(out.String(), "")
}

func TestJSONSchema(t *testing.T) {
	same(t, renderJSON(t, eventful("")), `{"schema":1,"event":"begin","hosts":["web"],"dry_run":false}
{"schema":1,"event":"start","host":"web"}
{"schema":1,"event":"log","host":"web","level":"warning","message":"old"}
{"schema":1,"event":"object","host":"web","object":"__file/a","status":"changed","actions":["upload","chmod"],"differences":[{"property":"mode","old":["0644"],"new":["0600"]},{"property":"alias","old":null,"new":["a,b",""]}],"diff":"--- a\n+++ a\n@@ -1 +1 @@\n-old\n+new\n","code":"true","stdout":"said"}
{"schema":1,"event":"object","host":"web","object":"__x/b","status":"skipped","actions":[],"differences":[],"reason":"needs __bad/x"}
{"schema":1,"event":"host","host":"web","status":"failed","objects":3,"changed":1,"pending":0,"skipped":1,"failures":[{"object":"__bad/x","stage":"code-remote","position":"init:3","message":"exit status 1\nmore","stderr":"no water\n","hint":"add water"}],"round_trips":3,"scripts":1,"timings":[{"phase":"explore","round_trips":1}]}
{"schema":1,"event":"summary","status":"failed","dry_run":false,"counts":{"changed":0,"failed":1,"interrupted":0,"not_started":0,"unchanged":0},"groups":[{"status":"failed","hosts":["web"]}]}
`)
}

func TestJSONEndsInASummaryAfterAnError(t *testing.T) {
	got := renderJSON(t, func(p Printer) { p.Abort(errors.New("no site")) })
	if strings.Count(got, "\n") != 1 || !strings.Contains(got, `"event":"summary","status":"failed"`) || !strings.Contains(got, `"error":{"message":"no site"}`) {
		t.Error(got)
	}
}

func TestJSONEscapesWhatSteersATerminal(t *testing.T) {
	got := renderJSON(t, eventful(hostile))
	same(t, got, Printable(got))
}

func TestEveryJSONFieldIsDocumented(t *testing.T) {
	source, sourceErr := os.ReadFile("schema.go")
	events, eventsErr := os.ReadFile("event.go")
	records, recordsErr := os.ReadFile("../record/record.go")
	manual, manualErr := os.ReadFile("../../docs/json.md")
	if err := errors.Join(sourceErr, eventsErr, recordsErr, manualErr); err != nil {
		t.Fatal(err)
	}
	for _, field := range regexp.MustCompile(`json:"(\w+)`).FindAllStringSubmatch(string(source)+string(events)+string(records), -1) {
		if !strings.Contains(string(manual), "`"+field[1]+"`") {
			t.Errorf("docs/json.md lacks %s", field[1])
		}
	}
}
