package faults

import (
	"testing"

	"cdist/internal/testhost"
)

func TestKeepGoingSkipsOnlyDependants(t *testing.T) {
	t.Parallel()
	const failure = "[ -e $C/mended ] || { echo broken on purpose >&2; exit 3; }"
	for name, define := range map[string]func(*site){
		"manifest":    func(s *site) { s.Write("type/__bad/manifest", failure) },
		"explorer":    func(s *site) { s.Write("type/__bad/explorer/state", failure) },
		"gencode":     func(s *site) { s.Write("type/__bad/gencode-remote", failure) },
		"code-local":  func(s *site) { s.Write("type/__bad/gencode-local", "echo '"+failure+"'") },
		"code-remote": func(s *site) { s.code("__bad", failure) },
		"child":       func(s *site) { s.code("__child", failure); s.Write("type/__bad/manifest", "__child one") },
		"provider": func(s *site) {
			s.Write("type/__bad/provider/plain/instances", failure, "echo id=one")
			s.Write("type/__bad/provider/plain/create", ":")
			s.Write("type/__bad/provider/plain/destroy", ":")
		},
		"validate": func(s *site) {
			s.Write("type/__bad/manifest", "echo x | __file $C/checked --source - --validate '"+failure+"; : %s'")
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "explorer" && name != "code-remote" {
				testhost.OnlyInCI(t)
			}
			s := onServer(t, testhost.ServerOptions{})
			define(s)
			s.code("__touch", `: >"$T/$__object_id"`)
			s.Write("type/__wrapper/manifest", "__file $T/wrapped")
			s.put("$T/shared", "# kept\n")
			s.Manifest(
				"__key_value before --file $T/shared --delimiter = --value 1",
				"__bad one",
				"require=__bad/one __file $T/direct",
				"require=__file$T/direct __touch indirect",
				"require=__bad/one __wrapper one",
				"require=__bad/one __key_value held --file $T/shared --delimiter = --value 2",
				"__key_value after --file $T/shared --delimiter = --value 3",
				"__touch free",
				"require=__touch/free __line last --file $T/shared --line last",
				"require=__touch/free __file $T/later")
			r := s.Config("--keep-going", "--json").Exits(1).Says("broken on purpose", `depends on __(bad|child|file)/\S+, which failed`)
			s.reports(r, "__file$T/direct", "skipped", "__touch/indirect", "skipped", "__wrapper/one", "skipped", "__key_value/held", "skipped",
				"__key_value/before", "changed", "__key_value/after", "changed", "__line/last", "changed", "__file$T/later", "changed")
			s.holds("$T", "shared", "free", "later")
			s.has("$T/shared", "# kept\nbefore=1\nafter=3\nlast\n")
			s.Config("--keep-going").Exits(1).Says("direct", "indirect", "held")

			s.put("$C/mended", "")
			s.Config().Exits(0)
			s.tidy()
			s.holds("$T", "shared", "free", "later", "direct", "indirect", "wrapped")
			s.has("$T/shared", "# kept\nbefore=1\nafter=3\nlast\nheld=2\n")
		})
	}
}

func TestWithoutKeepGoingTheFirstFailureEndsTheRun(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.code("__bad", "exit 3")
	s.Manifest("__file $T/before", "__bad one", "__file $T/after")
	r := s.Config("--json").Exits(1).Says("status 3")
	s.reports(r, "__file$T/before", "changed", "__bad/one", "failed", "__file$T/after", "skipped")
	s.holds("$T", "before")
	s.tidy()
}

func TestKeepGoingPastAFileThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Write("type/__daemon/gencode-refresh", "echo ': >$T/refreshed'")
	s.put("$T/shared", "old\n")
	s.Manifest(
		"echo new | __file $T/shared --source - --validate 'false %s'",
		"__line edit --file $T/shared --line edit --notify __daemon/one", "__daemon one",
		"__file $T/unreadable --source $S/none",
		"__line other --file $T/other --line other")
	s.Config("--keep-going").Exits(1).Says("validation", "none", "__daemon/one")
	s.has("$T/shared", "old\n")
	s.holds("$T", "shared", "other")
}
