# shellcheck shell=sh disable=SC2154
# Prints the code that gives all below $destination the --owner, --group and --mode. It needs the library.
cat "$__type/../__git/files/recurse.sh"
given group
group=$value
if filled owner; then
	emit recurse chown "$value${group:+:$group}"
elif [ -n "$group" ]; then
	emit recurse chgrp "$group"
fi
if filled mode; then emit recurse chmod "$value"; fi
