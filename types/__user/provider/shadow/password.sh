# shellcheck shell=sh disable=SC2154
# set_password: print the code that gives the user the hash in $value. The BSDs
# and small installations have no chpasswd.
set_password() {
	echo 'if command -v chpasswd >/dev/null; then'
	emit_secret "$name:$value" chpasswd -e
	echo "else"
	emit usermod -p "$value" "$name"
	echo "fi"
}
