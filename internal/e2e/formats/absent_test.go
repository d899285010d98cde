package formats

import "testing"

// Each call has only what names its thing, and none of the things or their users exists.
func TestAbsentNeedsAndCreatesNothing(t *testing.T) {
	s := debian(t)
	const snapshot = "find /etc /srv /home /root /var/spool -printf '%p %T@\\n'"
	before := s.Sh(snapshot)
	s.Converge(absent(
		"__apt_key k", "__apt_source s", "__block b --file /srv/no/block", "__config_file /srv/no/config",
		"__cron job --user gone", "__cron own --user root", "__cron other --user gone --file /etc/cron.d/no",
		"__directory /srv/no/directory", "__file /srv/no/file", "__fstab /srv/no/fstab", "__git /srv/no/git", "__group gone",
		"__hosts gone.example.org", "__ini k --file /srv/no/ini", "__key_value k --file /srv/no/pairs --delimiter =",
		"__line l --file /srv/no/lines --line l", "__link /srv/no/link", "__locale_system LC_PAPER", "__localedef de_CH.UTF-8",
		"__mount /srv/no/mount", "__network_interface eth9", "__package no-such-package", "__process no-such-process",
		"__shellvar K --file /srv/no/variables", "__sshd_config Banner --file /srv/no/sshd", "__staged_file /srv/no/staged",
		"__ssh_authorized_key k --file /srv/no/keys --key '"+keyOne+"'", "__ssh_authorized_keys gone --key '"+keyOne+"'",
		"__ssh_authorized_keys daemon --file /srv/keys --key '"+keyOne+"'", "__ssh_dot_ssh gone", "__sysctl vm.no_such_key",
		"__systemd_unit no-such.service", "__tree /srv/no/tree", "__user gone --remove-home", "__user_groups gone --group adm --group gone",
	)...)
	s.Prints(snapshot, before)
	s.Apply("__git /srv/git").Exits(1).Contains("--source is missing")
}
