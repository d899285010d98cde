package servers

import (
	"testing"

	"cdist/internal/e2e"
)

func TestUFW(t *testing.T) {
	s := boot(t)
	firewall := []string{
		"__ufw --default_incoming reject --logging off",
		"require=__ufw __ufw_rule 22/tcp",
		"__ufw_rule OpenSSH",
	}
	s.Check(firewall...).Exits(driftStatus)
	s.Check("__ufw --state absent", "__ufw_rule 22 --state absent").Exits(0)
	s.Apply("__ufw_rule 22").Exits(1).Contains("ufw is not installed")

	s.Manifest(append(firewall, "__ufw_rule 99999")...)
	s.Config("--keep-going").Exits(1).Contains("Bad port")
	s.Prints("ufw status", "Status: inactive\n")
	// A lab's logins come over the loopback, which ufw would let pass.
	s.Sh("ufw --force reset; sed -i '/-i lo -j ACCEPT/d' /etc/ufw/before.rules")
	s.Apply(firewall...).Exits(0).Matches(`(?s)__ufw_rule/22/tcp.*__ufw_rule/OpenSSH.*__ufw_policy/`)
	s.Config("--check").Exits(0)
	s.PrintsWords("ufw status verbose | head -3; systemctl is-enabled ufw",
		"Status: active Logging: off Default: reject (incoming), allow (outgoing), disabled (routed) enabled")

	s.step("undo", func(s site) {
		s.undo().Exits(0)
		s.PrintsWords("ufw status; ufw show added | sed 1d; grep -h -e ^LOGLEVEL -e ^DEFAULT_INPUT /etc/ufw/ufw.conf /etc/default/ufw",
			`Status: inactive (None) LOGLEVEL=low DEFAULT_INPUT_POLICY="DROP"`)
	})
	s.step("lock-out by the switch", func(s site) {
		s.Manifest("__ufw")
		s.Config("--rollback-after=3s").Exits(1).Contains("rolled back")
		s.Prints("ufw status", "Status: inactive\n")
	})
	s.Converge(firewall...)
	s.step("lock-out by a rule", func(s site) {
		s.Manifest("__ufw_rule ssh --rule 'prepend reject proto tcp to any port 21:23'")
		s.Config("--rollback-after=3s").Exits(1).Contains("rolled back")
		s.Check(firewall...).Exits(0)
	})
	s.step("rules", ufwRules)
	s.step("drift", func(s site) {
		for _, change := range []string{"ufw disable", "iptables -P INPUT ACCEPT", "sed -i s/^ENABLED=yes/ENABLED=no/ /etc/ufw/ufw.conf", "ufw logging high"} {
			s.Sh(change)
			s.mends(firewall...)
		}
	})

	s.mends("__ufw --state present")
	s.Prints("ufw status", "Status: inactive\n")
	s.mends("__ufw --state running")
	s.mends("__ufw --state absent")
	s.Prints("! command -v ufw; iptables -S INPUT | head -1", "-P INPUT ACCEPT\n")
}

func (s site) undo() *e2e.Run { return s.Cdist("undo", s.Name) }

func ufwRules(s site) {
	const (
		added  = "ufw show added | sed 1d"
		loaded = "iptables -S ufw-user-input; ip6tables -S ufw6-user-input"
		office = `__ufw_rule office --rule "allow from 10.0.0.0/24 comment 'the \$HOME; office'"`
		first  = "__ufw_rule first --rule 'prepend deny from 192.0.2.7'"
		routed = "__ufw_rule routed --rule 'route allow in on eth0 to 10.1.0.0/16'"
	)
	s.Converge(office, first, routed)
	want := "ufw deny from 192.0.2.7\nufw allow 22/tcp\nufw allow OpenSSH\nufw allow from 10.0.0.0/24 comment 'the $HOME; office'\nufw route allow in on eth0 to 10.1.0.0/16\n"
	s.Prints(added, want)
	s.Check("__ufw_rule ssh --rule 'allow in proto tcp to any port 22'", "__ufw_rule Unknown --state absent").Exits(0)

	before := s.Sh(loaded)
	s.mends(first+" --state absent", routed+" --state absent", office+" --state absent", "__ufw_rule OpenSSH --state absent", "__ufw_rule ssh --rule 'limit 22/tcp'")
	s.Prints(added, "ufw limit 22/tcp\n")
	s.undo().Exits(0)
	s.Prints(added, want)
	s.Prints(loaded, before)

	const limit6 = "__ufw_rule six --rule 'limit from 2001:db8::1'"
	s.mends(limit6)
	s.mends(limit6 + " --state absent")

	s.Converge("__ufw_rule 80")
	s.Sh("ufw allow 81")
	s.undo().Exits(1).Contains("changed since")
	s.Prints(added+" | tail -2", "ufw allow 80\nufw allow 81\n")
	s.Apply("__ufw_rule off --rule disable").Exits(1).Contains("--rule")
}
