package booted

import "testing"

func TestBadConfigurationIsPutBack(t *testing.T) {
	s := boot(t)
	s.Sh("apt-get -qqy install nginx; echo '# old' >/etc/nginx/conf.d/old.conf")
	s.Write("types/__vhost/manifest", `echo nonsense | __file "/etc/nginx/conf.d/$__object_id.conf" --source -`)
	const (
		service = "__service nginx --state running --validate 'nginx -t' --retries 1 --retry-delay 0.1s"
		state   = "cd /etc/nginx/conf.d; grep '' *; systemctl show -P MainPID nginx"
	)
	for _, verb := range []string{"start", "stop"} {
		s.Sh("rm -f /srv/other; systemctl " + verb + " nginx")
		before := s.Sh(state)
		s.Apply("__file /srv/other", "__vhost new --notify __service/nginx",
			"__line bad --file /etc/nginx/conf.d/old.conf --line bad --notify __service/nginx", service).
			Exits(1).Contains("--validate", "unexpected end of file", "/etc/nginx/conf.d/new.conf", "/etc/nginx/conf.d/old.conf")
		s.Prints(state, before)
		s.Sh("[ -e /srv/other ]")
		// A change that was put back owes no refresh, and its undo repeats none.
		s.Check("__service nginx").Exits(0)
		s.undoes()
		s.Prints(state, before)
	}
	s.Converge("echo '# good' | __file /etc/nginx/conf.d/new.conf --source - --notify __service/nginx", service)
	s.Prints("systemctl is-active nginx", "active\n")
}

func TestValidateGuardsOnlyStartsAndRefreshes(t *testing.T) {
	s := boot(t)
	s.ship("app", sleeps, installs)
	s.Apply("__service app --state running --validate 'echo broken >&2; exit 3'").Exits(1).Contains("broken", "nothing to put back")
	s.started("")
	s.Converge("__service app --state running --validate 'true # a comment'")
	s.Apply("__service app --action restart --validate false").Exits(1)
	s.undoes()
	s.started("app")
	s.Converge("__service app --state running --enable --validate false")
	s.Converge("__file /tmp/f --notify __service/app", "__service app --state stopped --validate false")
}
