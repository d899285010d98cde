package faults

import (
	"testing"

	"cdist/internal/testhost"
)

func TestKeepGoingSkipsOnlyDependants(t *testing.T) {
	t.Parallel()
	const failure = "[ -e $C/mended ] || { echo broken on purpose >&2; exit 3; }"
	for name, define := range map[string]func(*scene){
		"manifest":    func(s *scene) { s.site("type/__bad/manifest", failure) },
		"explorer":    func(s *scene) { s.site("type/__bad/explorer/state", failure) },
		"gencode":     func(s *scene) { s.site("type/__bad/gencode-remote", failure) },
		"code-local":  func(s *scene) { s.site("type/__bad/gencode-local", "echo '"+failure+"'") },
		"code-remote": func(s *scene) { s.code("__bad", failure) },
		"child":       func(s *scene) { s.code("__child", failure); s.site("type/__bad/manifest", "__child one") },
		"provider": func(s *scene) {
			s.site("type/__bad/provider/plain/instances", failure, "echo id=one")
			s.site("type/__bad/provider/plain/create", ":")
			s.site("type/__bad/provider/plain/destroy", ":")
		},
		"validate": func(s *scene) {
			s.site("type/__bad/manifest", "echo x | __file $C/checked --source - --validate '"+failure+"; : %s'")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := onServer(t, testhost.ServerOptions{})
			define(s)
			s.code("__touch", `: >"$T/$__object_id"`)
			s.site("type/__wrapper/manifest", "__file $T/wrapped")
			s.put("$T/shared", "# kept\n")
			s.manifest(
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
			r := s.refuse("--keep-going", "--json").says("broken on purpose", `depends on __(bad|child|file)/\S+, which failed`)
			s.reports(r, "__file$T/direct", "skipped", "__touch/indirect", "skipped", "__wrapper/one", "skipped", "__key_value/held", "skipped",
				"__key_value/before", "changed", "__key_value/after", "changed", "__line/last", "changed", "__file$T/later", "changed")
			s.holds("$T", "shared", "free", "later")
			s.has("$T/shared", "# kept\nbefore=1\nafter=3\nlast\n")
			s.refuse("--keep-going").says("direct", "indirect", "held")

			s.put("$C/mended", "")
			s.apply()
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
	s.manifest("__file $T/before", "__bad one", "__file $T/after")
	r := s.refuse("--json").says("status 3")
	s.reports(r, "__file$T/before", "changed", "__bad/one", "failed", "__file$T/after", "skipped")
	s.holds("$T", "before")
	s.tidy()
}

func TestKeepGoingPastAFileThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.site("type/__daemon/gencode-refresh", "echo ': >$T/refreshed'")
	s.put("$T/shared", "old\n")
	s.manifest(
		"echo new | __file $T/shared --source - --validate 'false %s'",
		"__line edit --file $T/shared --line edit --notify __daemon/one", "__daemon one",
		"__file $T/unreadable --source $S/none",
		"__line other --file $T/other --line other")
	s.refuse("--keep-going").says("validation", "none", "__daemon/one")
	s.has("$T/shared", "old\n")
	s.holds("$T", "shared", "other")
}
