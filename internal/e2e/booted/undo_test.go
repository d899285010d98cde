package booted

import (
	"strings"
	"testing"
)

func (s site) undoes() {
	s.T.Helper()
	if output := s.Cdist("undo", s.Name).Exits(0).Output(); strings.Contains(output, "cannot be undone") {
		s.T.Error(output)
	}
}

const appState = "systemctl is-active app || :; systemctl is-enabled app || :"

func TestUndoRevivesWhatTheRefreshHasKilled(t *testing.T) {
	forEachKeeper(t, func(s site, object, call string) {
		s.ship("app", "EnvironmentFile=/etc/app", "ExecStart=/bin/sh -c 'test $A = good && exec sleep infinity'")
		s.Sh("echo A=good >/etc/app; systemctl start app")
		s.Apply("echo A=bad | __file /etc/app --source - --notify "+object, call).Exits(1)
		s.Prints("systemctl is-active app || :", "failed\n")
		s.undoes()
		s.runsWith("app", "A=good")
	})
}

func TestUndoOfStartsAndStops(t *testing.T) {
	s := boot(t)
	s.ship("app", "EnvironmentFile=/etc/app", sleeps, installs)
	s.Sh("echo A=old >/etc/app")
	const edit = "echo A=new | __file /etc/app --source -"
	for _, calls := range []string{"__service app --state running --enable", "__systemd_service app; __start_on_boot app",
		"__systemd_unit app.service --restart --enablement-state enabled"} {
		s.Converge(calls)
		s.PrintsWords(appState, "active enabled")
		s.undoes()
		s.PrintsWords(appState, "inactive disabled")
	}
	s.Sh("systemctl enable --now app")
	for _, calls := range []string{"__service app --state stopped --disable", "__systemd_service app --state stopped; __start_on_boot app --state absent",
		"__systemd_unit app.service --restart --enablement-state masked"} {
		s.Converge(edit, calls)
		s.undoes()
		s.PrintsWords(appState, "active enabled")
		s.runsWith("app", "A=old")
	}
}

func TestUndoOfAUnitFile(t *testing.T) {
	s := boot(t)
	const call = `__systemd_unit app.service --source "$__files/app" --enablement-state enabled --restart`
	for _, variable := range []string{"A=first", "A=second"} {
		s.Write("files/app", unitText("Environment="+variable, sleeps, installs))
		s.Converge(call)
	}
	s.undoes()
	s.runsWith("app", "A=first")
	s.undoes()
	s.Prints("systemctl show -P LoadState app; find /etc/systemd -name app.service; pgrep -x sleep || :", "not-found\n")
}

func TestUndoOfARemovedUnit(t *testing.T) {
	s := boot(t)
	s.Host.WriteFile("/srv/app.service", unitText(sleeps, installs))
	const state = appState + "; cd /etc/systemd/system; find . -name app.service -printf '%p %m %U %l\\n' | sort; cat app.service"
	for _, setup := range []string{
		"install -m 640 /srv/app.service /etc/systemd/system; systemctl enable --now app",
		"systemctl enable --now /srv/app.service",
		"systemctl mask app",
	} {
		s.Sh(setup)
		before := s.Sh(state)
		s.Converge("__systemd_unit app.service --state absent")
		s.undoes()
		s.Prints(state, before)
		s.Config().Exits(0)
		s.Prints("find /etc/systemd -name app.service", "")
	}
}
