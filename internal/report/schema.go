package report

// schemaVersion changes when a field of --json goes away or changes its meaning.
// docs/json.md describes every field here and in Failure, and a test holds it to that.
const schemaVersion = 1

type jsonHeader struct {
	Schema int    `json:"schema"`
	Event  string `json:"event"`
	Time   string `json:"time"`
	Host   string `json:"host,omitempty"`
}

type jsonBegin struct {
	jsonHeader
	Hosts  []string `json:"hosts"`
	DryRun bool     `json:"dry_run"`
}

type jsonLog struct {
	jsonHeader
	Level   string `json:"level"`
	Message string `json:"message"`
}

type jsonObject struct {
	jsonHeader
	Object
}

type jsonHost struct {
	jsonHeader
	Status      Outcome      `json:"status"`
	Objects     int          `json:"objects"`
	Changed     int          `json:"changed"`
	Pending     int          `json:"pending"`
	Skipped     int          `json:"skipped"`
	UndoneRun   int          `json:"undone_run,omitempty"`
	Rollback    Rollback     `json:"rollback,omitempty"`
	Command     *Command     `json:"command,omitempty"`
	Unreachable bool         `json:"unreachable,omitempty"`
	Failures    []*Failure   `json:"failures"`
	Elapsed     float64      `json:"elapsed_ms"`
	RoundTrips  int          `json:"round_trips"`
	Scripts     int          `json:"scripts"`
	Timings     []jsonTiming `json:"timings"`
}

type jsonTiming struct {
	Phase      string  `json:"phase"`
	Elapsed    float64 `json:"elapsed_ms"`
	RoundTrips int     `json:"round_trips"`
}

type jsonSummary struct {
	jsonHeader
	Status  Outcome         `json:"status"`
	DryRun  bool            `json:"dry_run"`
	Counts  map[Outcome]int `json:"counts"`
	Groups  []jsonGroup     `json:"groups"`
	Error   *Failure        `json:"error,omitempty"`
	Elapsed float64         `json:"elapsed_ms"`
}

type jsonGroup struct {
	Status Outcome  `json:"status"`
	Hosts  []string `json:"hosts"`
}
