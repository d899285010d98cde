# shellcheck shell=sh disable=SC2154
# The script goes through stdin, where ps cannot show it.
printf '%s\n' "$script" | if [ "$user" = "$(id -un)" ]; then
	/bin/sh -e
elif [ "$(uname -s)" = Linux ]; then
	su -s /bin/sh -c '/bin/sh -e' "$user"
else
	su -m "$user" -c '/bin/sh -e'
fi
