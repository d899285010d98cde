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

# set_lock: print the code that locks or unlocks the password, as $value says.
set_lock() {
	if [ "$value" = true ]; then
		emit usermod -L "$name"
	else
		emit_export name "$name"
		cat "$__provider/unlock.sh"
	fi
}
