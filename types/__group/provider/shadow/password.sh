# shellcheck shell=sh disable=SC2154
# set_password: print the code that gives the group the hash in $value. Small
# installations have no chgpasswd.
set_password() {
	echo 'if command -v chgpasswd >/dev/null; then'
	emit_secret "$name:$value" chgpasswd -e
	echo "else"
	emit groupmod -p "$value" "$name"
	echo "fi"
}
