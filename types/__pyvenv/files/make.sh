# shellcheck shell=sh disable=SC2154
# Runs $command with $options in the directory, as its owner: making an environment
# runs the Python in it, with whatever that user has put there.
cdist_resolve "$destination"
if [ ! -d "$cdist_real" ]; then
	cdist_enter "$cdist_real"
	mkdir -p "$cdist_here"
	cdist_resolve "$destination"
fi
cdist_owner_of "$cdist_real"
if [ "$cdist_uid" = "$(id -u)" ] || [ "$(id -u)" != 0 ]; then
	set -- /bin/sh -e
else
	user=$(id -un "$cdist_uid" 2>/dev/null) || cdist_fail "the owner $cdist_uid of $destination has no account to run Python; create one"
	if [ "$(uname -s)" = Linux ]; then set -- su -s /bin/sh -c '/bin/sh -e' "$user"; else set -- su -m "$user" -c '/bin/sh -e'; fi
fi
export command options destination
"$@" <<'END'
cd /
set -f
if [ -x "$command" ]; then set -- "$command"; else set -- $command; fi
command -v "$1" >/dev/null || { echo "the target has no $1; install it, or give --pyvenv" >&2 && exit 1; }
# Python neither mends a link that leads nowhere, nor replaces one with a copy.
if [ -f "$destination/pyvenv.cfg" ] && [ -d "$destination/bin" ]; then
	find "$destination/bin" -name 'python*' -type l -exec rm -f {} +
fi
"$@" $options "$destination" </dev/null >&2
[ -f "$destination/pyvenv.cfg" ] || { echo "$command has made no pyvenv.cfg in $destination; use venv, or virtualenv 20 or later" >&2 && exit 1; }
END
